package main

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// readRecord sets `read` of one record against go-sdk and GORM doing the same work on the same tables.
func readRecord(ctx context.Context, b *bench) error {
	s, err := b.newSite(ctx)
	if err != nil {
		return err
	}
	contacts, err := addContacts(ctx, s, b.scaled(10_000))
	if err != nil {
		return err
	}
	if err := b.settle(ctx, s); err != nil {
		return err
	}
	stock, err := b.start(ctx, launch{Program: "stock-read", DatabaseURL: s.Config.DatabaseURL})
	if err != nil {
		return err
	}

	var all []*side
	err = b.hold(ctx, contest{
		title: "Reading a record",
		note: fmt.Sprintf("`read` of one of %s contacts, with its company's and its author's names. "+
			"Both look the key up, read under row-level security, and commit an audit row before they answer.", humanize.Comma(int64(len(contacts)))),
		target: 0.5,
		sides: func(revision string) []*side {
			sides := []*side{
				contactReader("Postern", client{s.postern, s.key, revision}, contacts),
				contactReader("go-sdk and GORM", client{stock, s.key, revision}, contacts),
			}
			all = append(all, sides...)
			return sides
		},
	})
	if err != nil {
		return err
	}
	return checkAudited(ctx, s, "read", all)
}

// contact is what `read` must show of one.
type contact struct {
	Ref       ref.Ref       `json:"ref"`
	Object    string        `json:"object"`
	Values    record.Values `json:"values"`
	CreatedBy record.Link   `json:"created_by"`
}

func addContacts(ctx context.Context, s *site, n int) ([]contact, error) {
	companyName := func(i int) string { return fmt.Sprint("Company ", i) }
	companies, err := s.create(ctx, "companies", 1+n/10, func(i int) record.Values { return record.Values{"name": encode(companyName(i))} })
	if err != nil {
		return nil, err
	}
	values := func(i int, company jsontext.Value) record.Values {
		return record.Values{
			"name": encode(fmt.Sprint("Contact ", i)), "email": encode(fmt.Sprintf("contact%d@acme.example", i)),
			"phone": encode(fmt.Sprintf("+120255501%02d", i%100)), "company": company,
			"notes": encode("Met at the spring fair. Wants a quote for the second site, and prefers calls in the morning."),
		}
	}
	refs, err := s.create(ctx, "contacts", n, func(i int) record.Values { return values(i, encode(companies[i/10])) })
	contacts := make([]contact, len(refs))
	for i := range refs {
		contacts[i] = contact{
			Ref: refs[i], Object: "contacts", Values: values(i, encode(record.Link{ID: companies[i/10], Label: companyName(i / 10)})),
			CreatedBy: record.Link{ID: ref.ToUser(s.owner.Member.ID), Label: s.owner.Member.Name},
		}
	}
	return contacts, err
}

// contactReader reads up to a thousand contacts, from all over the table.
func contactReader(name string, c client, contacts []contact) *side {
	var requests []*request
	for i := 0; i < len(contacts); i += 1 + len(contacts)/1000 {
		want := contacts[i : i+1]
		requests = append(requests, c.call("read", fmt.Sprintf(`{"refs":[%q]}`, want[0].Ref), func(content jsontext.Value) error {
			var got struct {
				Results []contact `json:"results"`
			}
			if err := json.Unmarshal(content, &got); err != nil {
				return err
			}
			return equalTo(encode(want))(encode(got.Results))
		}))
	}
	return cycling(name, c.server, requests...)
}

// checkAudited fails unless each request of the sides left one audit row.
func checkAudited(ctx context.Context, s *site, tool string, sides []*side) error {
	var calls, rows int64
	for _, side := range sides {
		calls += side.requests.Load()
	}
	_, pool := s.DB.Drivers()
	if err := pool.QueryRow(ctx, `SELECT count(*) FROM audit_entries WHERE tool = $1`, tool).Scan(&rows); err != nil {
		return err
	}
	if rows != calls {
		return fmt.Errorf("%d calls of %s left %d audit rows", calls, tool, rows)
	}
	return nil
}
