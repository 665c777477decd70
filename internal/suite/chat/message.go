package chat

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Message is something said in a channel.
type Message struct {
	ID uuid.UUID `json:"id"`
	// Channel is set where messages of several channels are listed together.
	Channel Label `json:"channel,omitzero"`
	// ThreadID is the message that a reply is under.
	ThreadID uuid.UUID      `json:"threadId,omitzero"`
	Author   people.Mention `json:"author"`
	// Via names the key or app that posted for the author.
	Via       string    `json:"via,omitzero"`
	Text      string    `json:"text"`
	CreatedAt time.Time `json:"createdAt"`
	Edited    bool      `json:"edited,omitzero"`
	// Deleted marks the stub that stays above the replies to a deleted message.
	Deleted    bool `json:"deleted,omitzero"`
	ReplyCount int  `json:"replyCount,omitzero"`
	// Truncated marks an excerpt.
	Truncated bool `json:"truncated,omitzero"`

	// Editable and Deletable are the caller's rights.
	Editable  bool `json:"-"`
	Deletable bool `json:"-"`

	in Channel
}

var errNoMessage = fault.New(fault.NotFound, "There is no such message.").Then("chat_search_messages")

func (v *visit) timeOf(id uuid.UUID) time.Time {
	seconds, _ := id.Time().UnixTime()
	return time.Unix(seconds, 0).In(v.zone)
}

var selectMessages = `
SELECT id, channel_id, thread_id, author_id, text, edited, replies,
       coalesce((SELECT name FROM credentials c WHERE c.id = m.credential_id), ''), ` + people.Column(`ARRAY[m.author_id]`) + `
FROM chat_messages m WHERE `

// messages returns those that pass condition, in the channels that the caller may see.
func (v *visit) messages(condition string, args ...any) (messages []Message, err error) {
	err = v.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(selectMessages+condition, args...).Query(func(rows pgx.Rows) (err error) {
			messages, err = pgx.CollectRows(rows, v.scanMessage)
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("read messages: %w", err)
	}
	return slices.DeleteFunc(messages, func(m Message) bool { return m.in.ID == uuid.Nil }), nil
}

func (v *visit) scanMessage(row pgx.CollectableRow) (m Message, err error) {
	var channel, author uuid.UUID
	var thread uuid.NullUUID
	var named people.Named
	if err := row.Scan(&m.ID, &channel, &thread, &author, &m.Text, &m.Edited, &m.ReplyCount, &m.Via, &named); err != nil {
		return m, err
	}
	v.people.Learn(named)
	if i := slices.IndexFunc(v.channels, func(c Channel) bool { return c.ID == channel }); i >= 0 {
		m.in = v.channels[i]
	}
	m.ThreadID, m.Author, m.CreatedAt, m.Deleted = thread.UUID, v.people.Mention(author), v.timeOf(m.ID), m.Text == ""
	m.Via = v.people.Via(author, m.Via)
	open := v.p.Opens(access.MessagesWrite) && !m.Deleted
	m.Editable = open && author == v.p.Member.ID && !m.in.Archived
	m.Deletable = open && (author == v.p.Member.ID || v.p.May(access.ManageMembers))
	return m, nil
}

// message takes lock, which is "" or a locking clause.
func (v *visit) message(id uuid.UUID, lock string) (Message, error) {
	found, err := v.messages(`id = $1 `+lock, id)
	if err != nil {
		return Message{}, err
	}
	if len(found) == 0 {
		return Message{}, errNoMessage
	}
	return found[0], nil
}

// Thread returns the id of the thread that m starts or is in.
func (m Message) Thread() uuid.UUID {
	if m.ThreadID != uuid.Nil {
		return m.ThreadID
	}
	return m.ID
}
