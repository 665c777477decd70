package demo

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// addMishap gives a visitor something to undo, and a duplicate to merge.
func (s *seeder) addMishap(ctx context.Context) error {
	key, err := s.Credentials.CreateKey(ctx, s.member, credential.NewKey{Name: "Pipeline assistant", Scopes: []access.Scope{access.WorkspaceRead, access.WorkspaceWrite}})
	if err != nil {
		return err
	}
	assistant, err := s.Credentials.Authenticate(ctx, key.Token)
	if err != nil {
		return err
	}
	leads, err := s.Records.Query(ctx, assistant, record.Query{
		Object: "deals", Limit: 2, Filter: record.Filter{Rules: []record.Rule{{Attribute: "stage", Operator: record.Is, Value: jsontext.Value(`"lead"`)}}},
	})
	if err != nil {
		return err
	}
	promote := record.Write{Action: record.Update}
	for _, lead := range leads.Records {
		promote.Items = append(promote.Items, record.Item{Ref: lead.ID.String(), Data: record.Values{"stage": jsontext.Value(`"qualified"`)}})
	}
	if _, err := s.Records.Write(ctx, assistant, promote); err != nil {
		return err
	}
	customer := s.firm.customers[0]
	return create(ctx, s.Records, assistant, "contacts", []contact{{Name: customer.people[0].name, Company: customer.name, Notes: "Asked for a call about the renewal."}})
}
