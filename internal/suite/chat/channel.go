package chat

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

const mostCandidates = 15

// Channel is a place for messages.
type Channel struct {
	ID       uuid.UUID `json:"id"`
	Name     string    `json:"name"`
	Topic    string    `json:"topic,omitzero"`
	Private  bool      `json:"private"`
	Archived bool      `json:"archived,omitzero"`
	// MemberCount is that of a private channel.
	MemberCount   int       `json:"memberCount,omitzero"`
	LastMessageAt time.Time `json:"lastMessageAt,omitzero"`
	// Managed is whether the caller may rename and archive it, and choose its members.
	Managed bool `json:"-"`
}

// Label is a channel as a result names it beside its messages.
type Label struct {
	ID   uuid.UUID `json:"id"`
	Name string    `json:"name"`
}

func (c Channel) label() Label { return Label{ID: c.ID, Name: c.Name} }

const visibleChannels = `
SELECT c.id, c.name, c.topic, c.private, c.archived, c.created_by,
       CASE WHEN c.private THEN (SELECT count(*) FROM chat_members WHERE channel_id = c.id
           AND member_id <> ALL (ARRAY(SELECT id FROM members WHERE removed_at IS NOT NULL))) ELSE 0 END,
       (SELECT id FROM chat_messages WHERE channel_id = c.id ORDER BY id DESC LIMIT 1)
FROM chat_channels c
WHERE NOT c.private OR EXISTS (SELECT FROM chat_members WHERE channel_id = c.id AND member_id = $1)
ORDER BY c.archived, c.name, c.id`

func (v *visit) scanChannel(row pgx.CollectableRow) (c Channel, err error) {
	var creator, latest uuid.NullUUID
	if err := row.Scan(&c.ID, &c.Name, &c.Topic, &c.Private, &c.Archived, &creator, &c.MemberCount, &latest); err != nil {
		return c, err
	}
	if latest.Valid {
		c.LastMessageAt = v.timeOf(latest.UUID)
	}
	c.Managed = v.p.Opens(access.MessagesWrite) && (c.Private || creator.UUID == v.p.Member.ID || v.p.May(access.ManageMembers))
	return c, nil
}

// channel returns the one with the given id, or the only one with the given name.
func (v *visit) channel(name string) (Channel, error) {
	id, err := uuid.Parse(name)
	found := slices.DeleteFunc(slices.Clone(v.channels), func(c Channel) bool {
		return err == nil && c.ID != id || err != nil && c.Name != tidyName(name)
	})
	switch len(found) {
	case 1:
		return found[0], nil
	case 0:
		return Channel{}, v.withCandidates(fault.New(fault.NotFound, "channelId: there is no such channel."), v.channels)
	default:
		return Channel{}, v.withCandidates(fault.New(fault.ValueInvalid, "channelId: several channels have that name."), found)
	}
}

// withCandidates names none to a caller who may only write.
func (v *visit) withCandidates(refusal *fault.Error, candidates []Channel) error {
	if !v.p.Opens(access.MessagesRead) || len(candidates) == 0 {
		return refusal
	}
	var listed []string
	for _, c := range candidates[:min(len(candidates), mostCandidates)] {
		if c.Private {
			listed = append(listed, c.Name+" (private, "+c.ID.String()+")")
		} else {
			listed = append(listed, c.Name+" ("+c.ID.String()+")")
		}
	}
	return refusal.Expecting("the name or id of a channel, such as: %s.", strings.Join(listed, ", ")).Then("chat_list_channels")
}

// tidyName gives "#Sales Team" and "sales-team" the same name.
func tidyName(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(strings.TrimLeft(name, "# ")), "-"))
}

// Channels returns all that p may see, by name, with the archived ones last.
func (s *Service) Channels(ctx context.Context, p access.Principal) (channels []Channel, err error) {
	err = s.read(ctx, p, func(v *visit) error {
		channels = v.channels
		return nil
	})
	return channels, err
}

// Channel returns one channel and, if it is private, its present members by name.
func (s *Service) Channel(ctx context.Context, p access.Principal, id uuid.UUID) (channel Channel, members []people.Mention, err error) {
	err = s.read(ctx, p, func(v *visit) error {
		if channel, err = v.channel(id.String()); err != nil || !channel.Private {
			return err
		}
		members, err = v.people.Mentions(people.Group{SQL: `SELECT member_id FROM chat_members WHERE channel_id = $1`, Of: id})
		return err
	})
	return channel, members, err
}

// ChannelQuery asks for a page of channels.
type ChannelQuery struct {
	IncludeArchived bool
	Cursor          string
}

// ChannelPage is as many channels as fit in a result.
type ChannelPage struct {
	Channels   []Channel `json:"channels"`
	NextCursor string    `json:"next_cursor,omitzero"`
}

// ListChannels is Channels in pages.
func (s *Service) ListChannels(ctx context.Context, p access.Principal, q ChannelQuery) (page ChannelPage, err error) {
	skip, err := cursor.Decode[uint](q.IncludeArchived, q.Cursor)
	if err != nil {
		return page, err
	}
	channels, err := s.Channels(ctx, p)
	if err != nil {
		return page, err
	}
	channels = slices.DeleteFunc(channels, func(c Channel) bool { return c.Archived && !q.IncludeArchived })
	channels = channels[min(skip, uint(len(channels))):]
	if page.Channels = channels[:cursor.Fit(channels, len(channels), cursor.Budget)]; len(page.Channels) < len(channels) {
		page.NextCursor, err = cursor.Encode(q.IncludeArchived, skip+uint(len(page.Channels)))
	}
	return page, err
}
