package chat

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/suite/when"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// Span narrows messages by time. Both ends are optional, in ISO 8601.
type Span struct{ From, To string }

// bounds returns the ids that the messages of span lie from, and before.
func (v *visit) bounds(span Span, after uuid.UUID) (from, before uuid.UUID, err error) {
	start, end, err := when.Between(span.From, span.To, v.zone)
	if !start.IsZero() {
		from = audit.IDAt(start)
	}
	if before = uuid.Max; !end.IsZero() {
		before = audit.IDAt(end)
	}
	return from, cmp.Or(after, before), err
}

// Paging asks for one page of messages.
type Paging struct {
	Limit  int
	Cursor string
}

// Page is some messages, and the way to the rest.
type Page struct {
	Channel    Label     `json:"channel,omitzero"`
	Messages   []Message `json:"messages"`
	NextCursor string    `json:"next_cursor,omitzero"`
	// In is the whole of Channel, and Channels are all that the caller may see.
	In       Channel   `json:"-"`
	Channels []Channel `json:"-"`
}

// pageOf takes one message more than the limit, if there are that many.
func pageOf[Query any](v *visit, query Query, in Channel, messages []Message, limit int) (page Page, err error) {
	shown := min(len(messages), limit)
	if v.p.Credential != nil { // only an assistant's answer has a size to keep to
		shown = cursor.Fit(messages, limit, cursor.Budget-nearbyRoom)
	}
	if page = (Page{Channel: in.label(), In: in, Channels: v.channels, Messages: messages[:shown]}); shown < len(messages) {
		page.NextCursor, err = cursor.Encode(query, messages[shown-1].ID)
	}
	return page, err
}

// Query asks for a channel's messages.
type Query struct {
	Span

	// Channel is an id or a name.
	Channel        string
	IncludeReplies bool
}

// List returns a channel's messages, newest first.
func (s *Service) List(ctx context.Context, p access.Principal, q Query, paging Paging) (page Page, err error) {
	last, err := cursor.Decode[uuid.UUID](q, paging.Cursor)
	if err != nil {
		return page, err
	}
	err = s.read(ctx, p, func(v *visit) error {
		channel, err := v.channel(q.Channel)
		if err != nil {
			return err
		}
		from, before, err := v.bounds(q.Span, last)
		if err != nil {
			return err
		}
		condition := `channel_id = $1 AND id >= $2 AND id < $3`
		if !q.IncludeReplies {
			condition += ` AND thread_id IS NULL`
		}
		messages, err := v.messages(condition+` ORDER BY id DESC LIMIT $4`, channel.ID, from, before, paging.Limit+1)
		if err != nil {
			return err
		}
		page, err = pageOf(v, q, channel, messages, paging.Limit)
		return err
	})
	return page, err
}

// Search asks for the messages that have every word of Text. The rest is optional.
type Search struct {
	Span

	Text, Channel, Author string
}

// Search returns matching messages from the channels that p may see, newest first.
func (s *Service) Search(ctx context.Context, p access.Principal, q Search, paging Paging) (page Page, err error) {
	last, err := cursor.Decode[uuid.UUID](q, paging.Cursor)
	if err != nil {
		return page, err
	}
	err = s.read(ctx, p, func(v *visit) error {
		posts, err := v.postQuery(q)
		if err != nil {
			return err
		}
		var from uuid.UUID
		if from, posts.Before, err = v.bounds(q.Span, last); err != nil {
			return err
		}
		posts.Limit = paging.Limit + 1
		ids, err := search.FindPosts(v.tx, p.Workspace.ID, posts)
		if err != nil {
			return err
		}
		messages, err := v.messages(`id = ANY($1) AND id >= $2 ORDER BY id DESC`, ids, from)
		if err != nil {
			return err
		}
		for i := range messages {
			messages[i].Channel = messages[i].in.label()
		}
		page, err = pageOf(v, q, Channel{}, messages, paging.Limit)
		return err
	}, q.Author)
	return page, err
}

func (v *visit) postQuery(q Search) (posts search.PostQuery, err error) {
	posts.Text = q.Text
	if q.Author != "" {
		author, err := v.people.FindEver("authorId", q.Author)
		if err != nil {
			return posts, err
		}
		posts.Author = author.ID
	}
	if q.Channel != "" {
		channel, err := v.channel(q.Channel)
		posts.Containers = []uuid.UUID{channel.ID}
		return posts, err
	}
	for _, channel := range v.channels {
		posts.Containers = append(posts.Containers, channel.ID)
	}
	return posts, nil
}
