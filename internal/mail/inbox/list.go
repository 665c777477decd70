package inbox

import (
	"context"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Search asks for a page of a list. Its Query is in Gmail's syntax.
type Search struct {
	Query   string
	Limit   int
	Cursor  string
	Account string
}

// Listing is a page of messages, newest first.
type Listing struct {
	Origin

	Messages []Summary `json:"messages"`

	Rest
}

// List returns the messages in the inbox, or in the folder that the query names.
func (s *Service) List(ctx context.Context, p access.Principal, search Search) (Listing, error) {
	return s.list(ctx, p, search, InInbox(search.Query))
}

// Find returns the messages in any folder.
func (s *Service) Find(ctx context.Context, p access.Principal, search Search) (Listing, error) {
	return s.list(ctx, p, search, Anywhere(search.Query))
}

func (s *Service) list(ctx context.Context, p access.Principal, search Search, q backend.Query) (Listing, error) {
	box, err := s.mailboxes.Open(ctx, p, access.GmailRead, search.Account)
	if err != nil {
		return Listing{}, err
	}
	request := []any{box.ID, q}
	from, err := cursor.Decode[Place](request, search.Cursor)
	if err != nil {
		return Listing{}, err
	}
	stretch, err := Walk(q, from, search.Limit, func(m backend.Message) string { return m.ID },
		func(q backend.Query) (backend.Page[backend.Message], error) { return box.ListMessages(ctx, q) })
	if err != nil {
		return Listing{}, err
	}
	ids := make([]string, min(len(stretch.Items), search.Limit))
	for i := range ids {
		ids[i] = stretch.Items[i].ID
	}
	listing := Listing{Origin: ListOrigin(box)}
	var used int
	listing.Messages, used, err = Fill(ids, &listing.Rest, func(ids []string) ([]Got[Summary], error) { return s.Summaries(ctx, box, ids) })
	if next, more := stretch.After(used); more && err == nil {
		err = listing.Continue(request, next)
	}
	return listing, err
}
