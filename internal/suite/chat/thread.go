package chat

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

const (
	neighbours = 3 // on each side of a thread
	excerpt    = 200
	nearbyRoom = 4000
)

// Thread is a message and its replies, oldest first.
type Thread struct {
	Page `json:",embed"`

	// Nearby is the start of each message just before and after the thread in its channel. Only the first page has it.
	Nearby []Message `json:"nearby,omitzero"`
	// Top is the message that starts it.
	Top uuid.UUID `json:"-"`
}

// Thread returns the thread that a message starts or is in.
func (s *Service) Thread(ctx context.Context, p access.Principal, message uuid.UUID, paging Paging) (thread Thread, err error) {
	err = s.read(ctx, p, func(v *visit) error {
		m, err := v.message(message, "")
		if err != nil {
			return err
		}
		last, err := cursor.Decode[uuid.UUID](m.Thread(), paging.Cursor)
		if err != nil {
			return err
		}
		if thread, err = v.thread(m, last, paging.Limit); err == nil && paging.Cursor == "" {
			thread.Nearby, err = v.nearby(m)
		}
		return err
	})
	return thread, err
}

// ThreadAt returns a page of a thread that holds the message: the first, or else one that ends just after it.
func (s *Service) ThreadAt(ctx context.Context, p access.Principal, message uuid.UUID, limit int) (thread Thread, err error) {
	err = s.read(ctx, p, func(v *visit) error {
		m, err := v.message(message, "")
		if err != nil {
			return err
		}
		var last uuid.UUID
		err = v.tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`SELECT (SELECT id FROM chat_messages WHERE thread_id = $1 AND id < $2 ORDER BY id DESC OFFSET $3 LIMIT 1)`, m.Thread(), m.ID, limit-2).
				QueryRow(func(row pgx.Row) error { return row.Scan(&last) })
		})
		if err == nil {
			thread, err = v.thread(m, last, limit)
		}
		return err
	})
	return thread, err
}

// thread reads what follows last in the thread of m.
func (v *visit) thread(m Message, last uuid.UUID, limit int) (Thread, error) {
	messages, err := v.messages(`id IN (
		(SELECT id FROM chat_messages WHERE thread_id = $1 AND id > $2 ORDER BY id LIMIT $3) UNION ALL SELECT $1 WHERE $1 > $2
	) ORDER BY id`, m.Thread(), last, limit+1)
	if err != nil {
		return Thread{}, err
	}
	page, err := pageOf(v, m.Thread(), m.in, messages, limit)
	return Thread{Page: page, Top: m.Thread()}, err
}

func (v *visit) nearby(m Message) ([]Message, error) {
	const top = `SELECT id FROM chat_messages WHERE channel_id = $1 AND thread_id IS NULL AND id `
	nearby, err := v.messages(`id IN ((`+top+`< $2 ORDER BY id DESC LIMIT $3) UNION ALL (`+top+`> $2 ORDER BY id LIMIT $3)) ORDER BY id`,
		m.in.ID, m.Thread(), neighbours)
	for i := range nearby {
		start := label.Clip(nearby[i].Text, excerpt)
		nearby[i].Text, nearby[i].Truncated = start, start != nearby[i].Text
	}
	return nearby, err
}
