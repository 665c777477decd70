package demo

import (
	"context"
	"fmt"

	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// addMemory fills a page of each kind, and leaves two proposals for the owner to review.
func (s *seeder) addMemory(ctx context.Context) error {
	name := s.firm.customers[0].name
	hits, err := s.Records.Search(ctx, s.owner, record.Search{Text: name, Objects: []string{"companies"}, Limit: 1})
	if err != nil {
		return err
	}
	if len(hits) == 0 {
		return fmt.Errorf("the company %s is missing", name)
	}
	customer, pricing := hits[0].ID, memory.Page{Kind: memory.Topic, Topic: "Pricing"}
	for _, entry := range []struct {
		page memory.Page
		text string
	}{
		{memory.Page{Kind: memory.Workspace}, "Our financial year starts on 1 February."},
		{memory.Page{Kind: memory.Workspace}, "A deal is qualified only once we have spoken to whoever signs it."},
		{memory.Page{Kind: memory.Member}, "I like summaries as a few bullets, with amounts first."},
		{pricing, "Quotes are valid for 30 days."},
		{pricing, "A discount above 10% needs the approval of " + s.firm.owner + "."},
		{memory.RecordPage(customer.ID), "They freeze spending in the last two weeks of each quarter."},
	} {
		if err := s.Memory.Add(ctx, s.owner, entry.page, entry.text); err != nil {
			return err
		}
	}

	assistant, err := s.Credentials.Authenticate(ctx, s.made.Key)
	if err != nil {
		return err
	}
	for _, proposal := range []memory.NewProposal{
		{
			Learning: name + " pays on 45-day terms, not our usual 30.", Record: customer.String(),
			Evidence: "Please put 45 days on their next invoice. We agreed that at the last renewal, and it keeps getting missed.",
		},
		{Learning: s.firm.owner + " keeps Friday afternoons free of customer calls.", Evidence: "Not Friday after lunch, I never take calls then."},
	} {
		if _, err := s.Memory.Propose(ctx, assistant, proposal); err != nil {
			return err
		}
	}
	return nil
}
