package chat

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/idempotency"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// MaxText is the most characters in a message.
const MaxText = 10_000

// Draft is a message to send: to a channel, or in reply to any message of a thread.
type Draft struct {
	// Channel is an id or a name.
	Channel        string
	Text           string
	Thread         uuid.UUID
	IdempotencyKey string
}

// Sent says where a message went.
type Sent struct {
	ID        uuid.UUID `json:"id"`
	Channel   Label     `json:"channel"`
	ThreadID  uuid.UUID `json:"threadId,omitzero"`
	CreatedAt time.Time `json:"createdAt"`
}

// Send posts a message as p's member, marked with p's credential if it has one.
func (s *Service) Send(ctx context.Context, p access.Principal, draft Draft) (sent Sent, err error) {
	if draft.Text, err = cleanText(draft.Text); err != nil {
		return sent, err
	}
	if !p.Opens(access.MessagesWrite) {
		return sent, access.Denied(access.Create, "messages")
	}
	err = s.audited(ctx, p, "message.send", func(v *visit) error {
		sent, v.replayed, err = idempotency.Once(v.tx, p, draft.IdempotencyKey, draft, func() (Sent, error) { return v.send(draft) })
		if err == nil && v.replayed {
			_, err = v.channel(sent.Channel.ID.String())
		}
		return err
	})
	return sent, err
}

func (v *visit) send(draft Draft) (Sent, error) {
	channel, thread, err := v.destination(draft)
	if err != nil {
		return Sent{}, err
	}
	if channel.Archived {
		return Sent{}, fault.New(fault.Conflict, "This channel is archived, so it takes no new messages.")
	}
	id, p := db.NewID(), v.p
	err = v.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`INSERT INTO chat_messages (workspace_id, id, channel_id, thread_id, author_id, credential_id, text) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			p.Workspace.ID, id, channel.ID, db.NullID(thread), p.Member.ID, db.NullID(p.CredentialID()), draft.Text)
		batch.Queue(`UPDATE chat_messages SET replies = replies + 1 WHERE id = $1`, thread)
		search.PutPosts(batch, p.Workspace.ID, search.Post{ID: id, Container: channel.ID, Author: p.Member.ID, Text: draft.Text})
	})
	return Sent{ID: id, Channel: channel.label(), ThreadID: thread, CreatedAt: v.timeOf(id)}, err
}

func (v *visit) destination(draft Draft) (channel Channel, thread uuid.UUID, err error) {
	if draft.Channel == "" && draft.Thread == uuid.Nil {
		return channel, thread, fault.New(fault.ValueInvalid, "Give channelId, or threadId to reply.")
	}
	if draft.Channel != "" {
		if channel, err = v.channel(draft.Channel); err != nil || draft.Thread == uuid.Nil {
			return channel, thread, err
		}
	}
	_, top, err := v.lockThread(draft.Thread)
	if err == nil && draft.Channel != "" && top.in.ID != channel.ID {
		err = fault.New(fault.ValueInvalid, "threadId: that message is in another channel. Leave channelId out to reply there.")
	}
	return top.in, top.ID, err
}

// lockThread returns a message and the one that starts its thread. Changes to one thread take turns.
func (v *visit) lockThread(id uuid.UUID) (m, top Message, err error) {
	if m, err = v.message(id, ""); err != nil {
		return m, top, err
	}
	if top, err = v.message(m.Thread(), "FOR UPDATE"); err != nil || m.ID == top.ID {
		return top, top, err
	}
	m, err = v.message(id, "")
	return m, top, err
}

// Edit replaces the text of one of p's member's own messages.
func (s *Service) Edit(ctx context.Context, p access.Principal, id uuid.UUID, text string) (err error) {
	if text, err = cleanText(text); err != nil {
		return err
	}
	return s.change(ctx, p, "message.edit", func(v *visit) error {
		m, _, err := v.lockThread(id)
		if err != nil {
			return err
		}
		if !m.Editable {
			return fault.New(fault.AccessDenied, "Only its author can edit a message, while its channel is open.")
		}
		return v.tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`UPDATE chat_messages SET text = $2, edited = true WHERE id = $1 AND text <> $2`, id, text)
			search.PutPosts(batch, p.Workspace.ID, search.Post{ID: id, Container: m.in.ID, Author: m.Author.ID, Text: text})
		})
	})
}

// Delete erases a message, which is its author's to do, or that of whoever manages members. Its replies stay.
// It returns where the message was, with its thread if anything is left of that.
func (s *Service) Delete(ctx context.Context, p access.Principal, id uuid.UUID) (was Sent, err error) {
	err = s.change(ctx, p, "message.delete", func(v *visit) error {
		m, top, err := v.lockThread(id)
		if err != nil {
			return err
		}
		if !m.Deletable {
			return fault.New(fault.AccessDenied, "Only its author, or whoever manages members, can delete a message.")
		}
		if was.Channel = m.in.label(); !top.Deleted || top.ReplyCount > 1 {
			was.ThreadID = m.ThreadID
		}
		return v.tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`UPDATE chat_messages SET text = '', edited = false WHERE id = $1`, id)
			batch.Queue(`UPDATE chat_messages SET replies = replies - 1 WHERE id = $1`, m.ThreadID)
			batch.Queue(`DELETE FROM chat_messages WHERE id IN ($1, $2) AND text = '' AND replies = 0`, id, top.ID)
			search.Remove(batch, p.Workspace.ID, id)
		})
	})
	return was, err
}

func cleanText(text string) (string, error) {
	text, err := label.Text("content", text, MaxText)
	if err == nil && text == "" {
		return "", fault.New(fault.ValueInvalid, "Write a message.").On("content")
	}
	return text, err
}
