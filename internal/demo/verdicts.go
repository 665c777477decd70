package demo

import (
	"context"
	"errors"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/triage"
)

// mayasVerdicts are by a search for the message that was judged. Ingrid has written since hers, and the newest mail has none.
var mayasVerdicts = map[string]triage.Opinion{
	"subject:2041": {
		Bucket: "needs_reply", Importance: 0.85, Action: "reply",
		Summary: "Priya needs invoice 2041 again, with PO HL-77310 on it.", Reasoning: "It misses Friday's payment run otherwise.",
	},
	"subject:Capteurs": {
		Bucket: "needs_reply", Importance: 0.7, Action: "reply",
		Summary: "Étienne wants a rough price for a nine-door cross-dock, in Canadian dollars.", Reasoning: "A customer has waited almost a week.",
	},
	"subject:Tacoma in:sent": {
		Bucket: "waiting_on", Importance: 0.6, Action: "none",
		Summary: "Ingrid is to choose a morning for fitting three vans.", Reasoning: "An order for 18 vans depends on the trial.",
	},
	"subject:airport in:sent": {
		Bucket: "waiting_on", Importance: 0.4, Action: "reply",
		Summary: "Camila has not answered the $16,300 quote.", Reasoning: "Ten days is long enough to ask again.",
	},
	"subject:pilot":            {Bucket: "fyi", Importance: 0.2, Action: "mark_done", Summary: "The Kestrel pilot is going well, and Theo needs nothing."},
	"from:tradecircle.example": {Bucket: "noise", Action: "archive", Summary: "A notice of profile views."},
}

// addVerdicts fills the owner's ledger as her assistant's last triage left it.
func (s *seeder) addVerdicts(ctx context.Context, box *gmailsim.Account) error {
	assistant, err := s.Credentials.Authenticate(ctx, s.made.Key)
	if err != nil {
		return err
	}
	var judgments []triage.Judgment
	for search, opinion := range mayasVerdicts {
		m := box.Search(search)[0]
		judgments = append(judgments, triage.Judgment{Opinion: opinion, ThreadID: m.ThreadID, LastMessageID: m.ID})
	}
	saved, err := s.Triage.Save(ctx, assistant, "", judgments)
	if len(saved.Errors) > 0 {
		return errors.New(saved.Errors[0].Message)
	}
	return err
}
