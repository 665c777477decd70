package event

import (
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/base/db"
)

// Queue is the queue of every Job.
const Queue = "webhooks"

// Job sends whatever is due in a workspace. One too many does no harm.
type Job struct {
	Workspace uuid.UUID `json:"workspace"`
}

// Kind names the job for River.
func (Job) Kind() string { return "deliver_events" }

// InsertOpts allows few retries, because a delivery keeps its own schedule.
func (Job) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: Queue, MaxAttempts: 3} }

const fanOut = `
INSERT INTO webhook_deliveries (workspace_id, webhook_id, id, type, object, mailbox_id, data, due_at)
SELECT $1, w.id, e.id, e.type, e.object, nullif(e.mailbox, $2), e.data, now()
FROM webhooks w, unnest($3::uuid[], $4::text[], $5::text[], $6::uuid[], $7::uuid[], $8::bytea[]) e (id, type, object, member, mailbox, data)
WHERE w.workspace_id = $1 AND e.type = ANY (w.event_types)
  AND e.member IN ($2, w.member_id) AND (e.mailbox = $2 OR e.mailbox = ANY (w.mailbox_ids))`

// Emit writes the events of one workspace for each webhook that wants them. Whether
// a webhook may read an event is decided when it is sent. With no such webhook, it stores nothing.
func Emit(tx *db.Tx, events ...Event) error {
	if len(events) == 0 {
		return nil
	}
	return EmitWith(tx, func(*pgx.Batch) {}, events...)
}

// EmitWith is Emit in the round trip of the statements that queue adds.
func EmitWith(tx *db.Tx, queue func(*pgx.Batch), events ...Event) error {
	if len(events) == 0 {
		return tx.Batch(queue)
	}
	n, workspace := len(events), events[0].workspace
	ids, members, mailboxes := make([]uuid.UUID, n), make([]uuid.UUID, n), make([]uuid.UUID, n)
	kinds, objects, data := make([]string, n), make([]string, n), make([][]byte, n)
	for i, e := range events {
		ids[i], members[i], mailboxes[i] = e.id, e.member, e.mailbox
		kinds[i], objects[i], data[i] = string(e.kind), e.object, e.data
	}
	wanted := false
	err := tx.Batch(func(batch *pgx.Batch) {
		queue(batch)
		batch.Queue(fanOut, workspace, uuid.Nil, ids, kinds, objects, members, mailboxes, data).Exec(func(tag pgconn.CommandTag) error {
			wanted = tag.RowsAffected() > 0
			return nil
		})
	})
	if err != nil {
		return fmt.Errorf("emit %s: %w", events[0].kind, err)
	}
	if !wanted {
		return nil
	}
	return tx.Enqueue(Job{Workspace: workspace})
}
