package chat

import (
	"context"

	"github.com/google/uuid"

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
		messages, err := v.messages(`id IN (
			(SELECT id FROM chat_messages WHERE thread_id = $1 AND id > $2 ORDER BY id LIMIT $3) UNION ALL SELECT $1 WHERE $1 > $2
		) ORDER BY id`, m.Thread(), last, paging.Limit+1)
		if err != nil {
			return err
		}
		if thread.Page, err = pageOf(m.Thread(), m.in, messages, paging.Limit); err != nil || paging.Cursor != "" {
			return err
		}
		thread.Nearby, err = v.nearby(m)
		return err
	})
	return thread, err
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
