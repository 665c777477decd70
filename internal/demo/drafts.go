package demo

import (
	"context"

	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/workspace/document"
)

// addDrafts leaves the owner a draft of her own, and a reply of her assistant's that waits for approval.
func (s *seeder) addDrafts(ctx context.Context, box *gmailsim.Account) error {
	box.SaveDraft(email{To: theo, Subject: "Agenda for Friday", Text: "Theo,\n\n1. Probes for Alder Valley\n2. The Tacoma trial\n3."})
	assistant, err := s.Credentials.Authenticate(ctx, s.made.Key)
	if err != nil {
		return err
	}
	reply, err := s.Drafts.Reply(ctx, assistant, draft.Reply{ThreadID: box.Search("subject:2041")[0].ThreadID, Content: draft.Content{
		Cc: theo, Signature: true, Body: "Dear Priya,\n\nSorry about that. Invoice 2041 is attached again, now with HL-77310 on it.",
		Attachments: []document.Source{{Filename: "invoice-2041.csv", Text: "Invoice,PO,Item,Amount\r\n2041,HL-77310,Monitoring for January,1260.00\r\n"}},
	}})
	if err != nil {
		return err
	}
	_, err = s.Drafts.Send(ctx, assistant, draft.Ref{ID: reply.ID}, "")
	return err
}
