package demo

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Gmail says how to reach the first owner's simulated mailbox from outside. Scripts depend on its JSON.
type Gmail struct {
	URL     string `json:"url"`
	Address string `json:"address"`
	Token   string `json:"token"`
}

// arrival is one mail of a conversation, and how long ago it came.
type arrival struct {
	age time.Duration
	gmailsim.Mail
}

// conversation is a thread: each mail answers the one before.
type conversation []arrival

// morning is a mailbox as its owner finds it.
type morning struct {
	aliases       []gmailsim.Alias
	conversations []conversation
}

// AddMail gives everyone a mailbox in the simulator, and links those at acme. The people at globex
// are left to link theirs. The server must be listening, as a link returns to its address.
func AddMail(ctx context.Context, sim *gmailsim.Simulator, origin string, workspaces []Workspace) (Gmail, error) {
	for i, w := range workspaces {
		s := w.seeder
		for _, person := range []struct {
			name, address string
			as            access.Principal
		}{{s.firm.owner, w.Owner.Email, s.owner}, {s.firm.member, w.Member.Email, s.member}} {
			mornings[person.name].fill(sim.AddAccount(person.address, person.name))
			if i > 0 {
				continue
			}
			if err := LinkMailbox(ctx, s.Mailboxes, sim, person.as, person.address); err != nil {
				return Gmail{}, fmt.Errorf("link the sample mailbox %s: %w", person.address, err)
			}
		}
	}
	s, owner := workspaces[0].seeder, sim.Account(workspaces[0].Owner.Email)
	if err := s.addVerdicts(ctx, owner); err != nil {
		return Gmail{}, fmt.Errorf("save the sample verdicts: %w", err)
	}
	if err := s.addDrafts(ctx, owner); err != nil {
		return Gmail{}, fmt.Errorf("write the sample drafts: %w", err)
	}
	sim.ResetUsage()
	return Gmail{URL: origin, Address: owner.Address, Token: owner.Token()}, nil
}

func (m morning) fill(box *gmailsim.Account) {
	for _, alias := range m.aliases {
		box.AddAlias(alias)
	}
	now := time.Now()
	for _, c := range m.conversations {
		var last string
		for _, l := range c {
			l.Date, l.Answers = now.Add(-l.age), last
			last = box.Deliver(l.Mail).ID
		}
	}
}

// LinkMailbox takes a member through Google's consent in the simulator, as their browser would.
func LinkMailbox(ctx context.Context, mailboxes *mailbox.Service, sim *gmailsim.Simulator, p access.Principal, address string) error {
	const session = "no browser"
	offer, err := mailboxes.Connect(ctx, p, "")
	if err != nil {
		return err
	}
	page, err := mailboxes.Begin(ctx, p, offer.State, session)
	if err != nil {
		return err
	}
	callback, err := sim.Consent(page, address, gmailsim.Allow)
	if err != nil {
		return err
	}
	_, query, _ := strings.Cut(callback, "?")
	answer, err := url.ParseQuery(query)
	if err != nil {
		return err
	}
	_, err = mailboxes.Finish(ctx, p, answer.Get("state"), answer.Get("code"), session)
	return err
}
