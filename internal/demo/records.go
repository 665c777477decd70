package demo

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/unicode/norm"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// The rows of the objects that every workspace has, as their attributes name them.
type (
	company struct {
		Name   string `json:"name"`
		Domain string `json:"domain"`
		Notes  string `json:"notes"`
	}
	contact struct {
		Name    string `json:"name"`
		Email   string `json:"email"`
		Phone   string `json:"phone"`
		Company string `json:"company"`
		Notes   string `json:"notes"`
	}
	deal struct {
		Name      string `json:"name"`
		Amount    string `json:"amount"`
		Stage     string `json:"stage"`
		Company   string `json:"company"`
		CloseDate day    `json:"close_date"`
		Notes     string `json:"notes"`
	}
)

// day is a date as a number of days from today, so that the samples never go stale.
type day int

func (d day) MarshalText() ([]byte, error) {
	return time.Now().AddDate(0, 0, int(d)).AppendFormat(nil, time.DateOnly), nil
}

func (s *seeder) addCustomers(ctx context.Context) error {
	var (
		companies []company
		contacts  []contact
		deals     []deal
	)
	for _, c := range s.firm.customers {
		companies = append(companies, company{Name: c.name, Domain: c.domain, Notes: c.notes})
		for _, p := range c.people {
			contacts = append(contacts, contact{
				Name: p.name, Email: localPart(p.name) + "@" + c.domain, Phone: fmt.Sprintf(s.firm.phones, len(contacts)), Company: c.name, Notes: p.notes,
			})
		}
		for _, d := range c.sales {
			deals = append(deals, deal{Name: d.name, Amount: d.amount, Stage: d.stage, Company: c.name, CloseDate: d.closes, Notes: d.notes})
		}
	}
	if err := create(ctx, s.Records, s.owner, "companies", companies); err != nil {
		return err
	}
	if err := create(ctx, s.Records, s.member, "contacts", contacts); err != nil {
		return err
	}
	return create(ctx, s.Records, s.member, "deals", deals)
}

// create writes rows, whose JSON is their values, as one batch.
func create[Row any](ctx context.Context, records *record.Service, p access.Principal, object string, rows []Row) error {
	encoded, err := json.Marshal(rows)
	if err != nil {
		return err
	}
	var values []record.Values
	if err := json.Unmarshal(encoded, &values); err != nil {
		return err
	}
	batch := record.Write{Action: record.Create, Object: object}
	for _, data := range values {
		batch.Items = append(batch.Items, record.Item{Data: data})
	}
	written, err := records.Write(ctx, p, batch)
	if err == nil && len(written.Errors) > 0 {
		err = &written.Errors[0].Reason
	}
	if err != nil {
		return fmt.Errorf("%s: %w", object, err)
	}
	return nil
}

var notInMailboxes = regexp.MustCompile(`[^a-z.]`)

// localPart turns "Zoë O'Neill" into zoe.oneill.
func localPart(name string) string {
	return notInMailboxes.ReplaceAllString(norm.NFD.String(strings.ToLower(strings.ReplaceAll(name, " ", "."))), "")
}
