package draft

import (
	"context"
	"time"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/letter"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Summary is a draft in a list.
type Summary struct {
	ID          string    `json:"draft_id"`
	ThreadID    string    `json:"thread_id"`
	To          string    `json:"to"`
	Cc          string    `json:"cc,omitzero"`
	Bcc         string    `json:"bcc,omitzero"`
	Subject     string    `json:"subject"`
	BodyPreview string    `json:"body_preview"`
	Revision    string    `json:"revision"`
	SavedAt     time.Time `json:"saved_at"`
}

// Listing is a page of drafts, the last saved first.
type Listing struct {
	inbox.Origin

	Drafts []Summary `json:"drafts"`

	inbox.Rest
}

// List returns as many drafts as were asked for and the quota allows.
func (s *Service) List(ctx context.Context, p access.Principal, search inbox.Search) (Listing, error) {
	box, err := s.mailboxes.Open(ctx, p, access.GmailRead, search.Account)
	if err != nil {
		return Listing{}, err
	}
	request := []any{"drafts", box.ID, search.Query}
	from, err := cursor.Decode[inbox.Place](request, search.Cursor)
	if err != nil {
		return Listing{}, err
	}
	stretch, err := inbox.Walk(backend.Query{Search: search.Query}, from, search.Limit, func(d backend.Draft) string { return d.ID },
		func(q backend.Query) (backend.Page[backend.Draft], error) { return box.ListDrafts(ctx, q) })
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Origin: inbox.ListOrigin(box)}
	var used int
	listing.Drafts, used, err = inbox.Fill(stretch.Items[:min(len(stretch.Items), search.Limit)], &listing.Rest,
		func(drafts []backend.Draft) ([]inbox.Got[Summary], error) { return summaries(ctx, box, drafts) })
	if next, more := stretch.After(used); more && err == nil {
		err = listing.Continue(request, next)
	}
	return listing, err
}

func summaries(ctx context.Context, box *mailbox.Mailbox, drafts []backend.Draft) ([]inbox.Got[Summary], error) {
	affordable, err := box.Affords(ctx, mailbox.CostOfMessage(backend.Metadata))
	if err != nil {
		return nil, err
	}
	got := inbox.Together(drafts[:min(len(drafts), affordable)], func(listed backend.Draft) (Summary, error) {
		d, err := box.GetDraft(ctx, listed.ID, backend.Metadata)
		headers := d.Message.Payload.Headers
		names := func(field string) string { return letter.NamesWithin(headers.Get(field), quotedShown) }
		return Summary{
			ID: d.ID, ThreadID: d.Message.ThreadID, To: names("To"), Cc: names("Cc"), Bcc: names("Bcc"),
			Subject: cursor.Shorten(letter.Header(headers, "Subject"), quotedShown), BodyPreview: letter.Line(d.Message.Snippet),
			Revision: revisionOf(d), SavedAt: d.Message.Received.UTC().Truncate(time.Second),
		}, err
	})
	if len(got) < len(drafts) {
		got = append(got, inbox.Got[Summary]{Err: box.Exhausted()})
	}
	return got, nil
}
