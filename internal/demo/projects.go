package demo

import (
	"context"
	"time"

	"github.com/postern-mcp/postern/internal/workspace/record"
)

// projects is a custom object with an attribute of every type.
var projects = record.Object{Name: "projects", Folders: []string{"Brief", "Deliverables/Drafts", "Deliverables/Final"}, Attributes: []*record.Attribute{
	{Name: "name", Type: record.Text, Required: true},
	{Name: "status", Type: record.Status, Options: []string{"planned", "in progress", "on hold", "done"}},
	{Name: "company", Type: record.Relation, Target: "companies"},
	{Name: "lead", Type: record.User},
	{Name: "budget", Type: record.Currency},
	{Name: "due_date", Type: record.Date},
	{Name: "priority", Type: record.Select, Options: []string{"low", "normal", "high"}},
	{Name: "services", Type: record.Multiselect, Options: []string{"survey", "installation", "integration", "training"}},
	{Name: "contacts", Type: record.Relation, Target: "contacts", Many: true},
	{Name: "kickoff", Type: record.Datetime},
	{Name: "hours", Type: record.Number},
	{Name: "satisfaction", Type: record.Rating},
	{Name: "invoiced", Type: record.Checkbox},
	{Name: "site", Type: record.Location},
	{Name: "site_phone", Type: record.Phone},
	{Name: "summary", Type: record.Textarea},
	{Name: "plan", Type: record.Richtext},
}}

type project struct {
	Name         string       `json:"name"`
	Status       string       `json:"status"`
	Company      string       `json:"company"`
	Lead         string       `json:"lead"`
	Budget       string       `json:"budget"`
	DueDate      day          `json:"due_date"`
	Priority     string       `json:"priority"`
	Services     []string     `json:"services"`
	Contacts     []string     `json:"contacts"`
	Kickoff      afternoon    `json:"kickoff"`
	Hours        float64      `json:"hours,omitzero"`
	Satisfaction int          `json:"satisfaction,omitzero"`
	Invoiced     bool         `json:"invoiced"`
	Site         record.Place `json:"site"`
	SitePhone    string       `json:"site_phone"`
	Summary      string       `json:"summary"`
	Plan         string       `json:"plan"`
}

// afternoon is 15:00 UTC on a day.
type afternoon day

func (a afternoon) MarshalText() ([]byte, error) {
	return time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, int(a)).Add(15 * time.Hour).MarshalText()
}

func (s *seeder) addProjects(ctx context.Context) error {
	if len(s.firm.projects) == 0 {
		return nil
	}
	if err := s.Records.CreateObject(ctx, s.owner, projects); err != nil {
		return err
	}
	// A principal knows the schema as it was when it was read.
	owner, err := s.Accounts.Operator().As(ctx, s.firm.slug, s.made.Owner.Email)
	if err != nil {
		return err
	}
	return create(ctx, s.Records, owner, projects.Name, s.firm.projects)
}
