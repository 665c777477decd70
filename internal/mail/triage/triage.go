// Package triage sorts a member's inbox: it ranks threads by a plain score, labels them,
// and keeps a ledger of an assistant's verdicts, so that no thread is judged twice.
package triage

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
)

// DoneLabel keeps a thread out of triage. Gmail labels messages, so a new one brings the thread back.
const DoneLabel = "MCP/Done"

// Config is what a Service is made of.
type Config struct {
	DB        *db.DB
	Secret    secret.Ring
	Mailboxes *mailbox.Service
	Inbox     *inbox.Service
	// Now is db.Now if it is nil.
	Now func() time.Time
}

// Service triages. Every method authorises its principal.
type Service struct {
	db        *db.DB
	secret    secret.Ring
	mailboxes *mailbox.Service
	inbox     *inbox.Service
	now       func() time.Time
}

// New returns a Service.
func New(config Config) *Service {
	if config.Now == nil {
		config.Now = db.Now
	}
	return &Service{db: config.DB, secret: config.Secret, mailboxes: config.Mailboxes, inbox: config.Inbox, now: config.Now}
}

// open returns the query for what a search finds that is not done, unless it asks about that label itself.
func open(search string) backend.Query {
	q := inbox.InInbox(search)
	if !strings.Contains(strings.ReplaceAll(strings.ToUpper(search), "-", "/"), strings.ToUpper(DoneLabel)) {
		q.Search = strings.TrimSpace("-" + labelTerm(DoneLabel) + " " + q.Search)
	}
	return q
}

// labelTerm searches for one label. Gmail has no escape for a quotation mark, and takes a hyphen for one.
func labelTerm(name string) string { return `label:"` + strings.ReplaceAll(name, `"`, "-") + `"` }

// conversation is the messages of a thread that count: not drafts, nor what was thrown away unless all of it was.
func conversation(thread inbox.Outline) []inbox.Entry {
	sent := slices.DeleteFunc(slices.Clone(thread.Entries), func(e inbox.Entry) bool { return e.Has(backend.LabelDraft) })
	kept := slices.DeleteFunc(slices.Clone(sent), func(e inbox.Entry) bool { return e.Has(backend.LabelTrash) || e.Has(backend.LabelSpam) })
	if len(kept) == 0 {
		return sent
	}
	return kept
}

func anyHas(entries []inbox.Entry, labelID string) bool {
	return slices.ContainsFunc(entries, func(e inbox.Entry) bool { return e.Has(labelID) })
}

// Heading is how a thread shows in a list.
type Heading struct {
	ThreadID string `json:"thread_id"`
	Subject  string `json:"subject"`
	// From is the last to write, other than the owner.
	From          string    `json:"from"`
	Snippet       string    `json:"snippet"`
	LastMessageAt time.Time `json:"last_message_at"`
	LastMessageID string    `json:"last_message_id"`
}

// owner is what is known of a mailbox's owner for the length of one request.
type owner struct {
	identities mailbox.Identities
	labels     []backend.Label
	weights    map[string]int
	now        time.Time
}

// ownerOf starts to ask, so that the caller's own first call shares the round trip.
func ownerOf(ctx context.Context, box *mailbox.Mailbox, now time.Time) (wait func() (owner, error)) {
	o := owner{weights: box.LabelWeights, now: now}
	var calls errgroup.Group
	calls.Go(func() (err error) {
		o.identities, err = box.Identities(ctx)
		return err
	})
	calls.Go(func() (err error) {
		o.labels, err = box.ListLabels(ctx)
		return err
	})
	return func() (owner, error) {
		err := calls.Wait()
		return o, err
	}
}

func (o owner) wrote(e inbox.Entry) bool {
	return e.Has(backend.LabelSent) || o.identities.Owns(e.Sender)
}

// lastIncoming returns the newest of the messages that the owner did not write, or the newest of all and false.
func (o owner) lastIncoming(messages []inbox.Entry) (inbox.Entry, bool) {
	for _, e := range slices.Backward(messages) {
		if !o.wrote(e) {
			return e, true
		}
	}
	return messages[len(messages)-1], false
}

func (o owner) heading(messages []inbox.Entry) Heading {
	last := messages[len(messages)-1]
	incoming, _ := o.lastIncoming(messages)
	return Heading{
		ThreadID: last.ThreadID, Subject: messages[0].Subject, From: incoming.From, Snippet: last.Snippet, LastMessageAt: last.Date, LastMessageID: last.ID,
	}
}
