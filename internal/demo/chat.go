package demo

import (
	"context"

	"github.com/postern-mcp/postern/internal/suite/chat"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// addChat leaves a thread, an assistant's summary, and a channel that only the owner is in.
func (s *seeder) addChat(ctx context.Context) error {
	if _, err := s.Chat.CreateChannel(ctx, s.owner, chat.Settings{Name: "sales", Topic: "Quotes, renewals and who is calling whom"}, false); err != nil {
		return err
	}
	if _, err := s.Chat.CreateChannel(ctx, s.owner, chat.Settings{Name: "hiring", Topic: "Candidates and offers"}, true); err != nil {
		return err
	}
	assistant, err := s.Credentials.Authenticate(ctx, s.made.Key)
	if err != nil {
		return err
	}
	customer := s.firm.customers[0].name
	var last chat.Sent
	for _, said := range []struct {
		by access.Principal
		// An empty channel replies to the message before.
		channel, text string
	}{
		{s.owner, "hiring", "Two candidates for the support role are through to the second round."},
		{s.owner, "general", "The office is closed on Friday afternoon while the floor is redone."},
		{s.member, "sales", customer + " asked whether the renewal can start a month early. Any objection?"},
		{s.owner, "", "None, as long as the term stays twelve months."},
		{s.member, "", "Good. I will send the revised quote today."},
		{assistant, "sales", "**This week in sales**\n\n- The renewal with " + customer + " is waiting for a revised quote.\n- Quotes stay valid for 30 days."},
	} {
		draft := chat.Draft{Channel: said.channel, Text: said.text}
		if said.channel == "" {
			draft.Thread = last.ID
		}
		if last, err = s.Chat.Send(ctx, said.by, draft); err != nil {
			return err
		}
	}
	return nil
}
