package main

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

const (
	gmailLatency = 100 * time.Millisecond
	inboxSize    = 100
	listSize     = 25
)

// gmailSite is Postern on the simulator, which runs in this process with its limits on.
type gmailSite struct {
	*site

	sim       *gmailsim.Simulator
	simURL    string
	minutes   atomic.Int64 // that the simulator's clock is ahead
	mailboxes int
}

func (b *bench) newGmailSite(ctx context.Context, settings ...string) (*gmailSite, error) {
	g := &gmailSite{}
	g.sim = gmailsim.New(gmailsim.Options{Now: func() time.Time { return time.Now().Add(time.Duration(g.minutes.Load()) * time.Minute) }})
	origin, stop, err := g.sim.Listen(ctx)
	if err != nil {
		return nil, err
	}
	b.onClose(stop)
	g.simURL = origin
	g.site, err = b.newSiteWith(ctx, launch{Gmail: origin, Settings: settings})
	return g, err
}

func (g *gmailSite) newInbox() *gmailsim.Account {
	g.mailboxes++
	box := g.sim.AddAccount(fmt.Sprintf("person%d@acme.example", g.mailboxes), "Person")
	deliver(box, inboxSize)
	return box
}

// deliver adds mails, each in a thread of its own.
func deliver(box *gmailsim.Account, mails int) {
	have := len(box.Search(""))
	for n := have; n < have+mails; n++ {
		box.Deliver(gmailsim.Mail{
			From: fmt.Sprintf("Sender %d <sender%[1]d@example.org>", n%17), Subject: fmt.Sprint("About order ", n),
			Text: "Could you tell me when this will ship? We need it by the end of the month, and our buyer has asked twice. Many thanks.",
		})
	}
}

// mailUser is a member with a key and a linked mailbox.
type mailUser struct {
	client

	box *gmailsim.Account
}

// newMailUser returns one of whose mail Postern has seen none, though it holds an access token.
func (g *gmailSite) newMailUser(ctx context.Context) (mailUser, error) {
	box, operator := g.newInbox(), g.Accounts.Operator()
	user, err := operator.CreateUser(ctx, account.NewUser{Name: box.Address, Email: box.Address})
	if err != nil {
		return mailUser{}, err
	}
	member, err := operator.AddMember(ctx, g.owner.Workspace, user, access.MemberRole)
	if err != nil {
		return mailUser{}, err
	}
	key, err := g.Credentials.CreateKey(ctx, member, credential.NewKey{Name: "Bench", Scopes: []access.Scope{access.GmailRead, access.GmailWrite}})
	if err != nil {
		return mailUser{}, err
	}
	if err := demo.LinkMailbox(ctx, g.Mailboxes, g.sim, member, box.Address); err != nil {
		return mailUser{}, err
	}
	u := mailUser{client{g.postern, key.Token, modern}, box}
	err = u.listing(`{"query":"subject:nothing"}`, nil).send(ctx)
	box.SetLatency(gmailLatency)
	return u, err
}

type mailRow struct {
	ID      string `json:"message_id"`
	Subject string `json:"subject"`
}

func newestRows(box *gmailsim.Account) (rows []mailRow) {
	for _, m := range box.Search("in:inbox")[:listSize] {
		rows = append(rows, mailRow{m.ID, m.Header("Subject")})
	}
	return rows
}

func sameRows[T comparable](got, want []T) error {
	if !slices.Equal(got, want) {
		return fmt.Errorf("wrong answer:\n got %v\nwant %v", got, want)
	}
	return nil
}

// list prepares a list of the inbox as it is now.
func (u mailUser) list() *request {
	return u.listing(fmt.Sprintf(`{"limit":%d}`, listSize), newestRows(u.box))
}

func (u mailUser) listing(arguments string, want []mailRow) *request {
	return u.call("gmail_list_inbox", arguments, func(content jsontext.Value) error {
		var got struct {
			Messages []mailRow `json:"messages"`
		}
		if err := json.Unmarshal(content, &got); err != nil {
			return err
		}
		return sameRows(got.Messages, want)
	})
}
