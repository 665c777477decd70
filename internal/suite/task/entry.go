package task

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/idempotency"
)

// Comment is a remark on a task.
type Comment struct {
	ID     uuid.UUID      `json:"id"`
	Author people.Mention `json:"author,omitzero"`
	// Via names the key or connected app that acted, and is empty for the browser.
	Via       string    `json:"via,omitzero"`
	Content   string    `json:"content"`
	CreatedAt time.Time `json:"createdAt"`
}

// entry is a stored step of a task's story.
type entry struct {
	ID, Task, Member uuid.UUID
	At               time.Time
	Via, Comment     string
	Before, After    *state
	Named            people.Named
}

var selectEntries = `
SELECT e.id, e.task_id, e.member_id, e.at,
       coalesce((SELECT c.name FROM credentials c WHERE c.workspace_id = $1 AND c.id = e.credential_id), ''), coalesce(e.comment, ''), e.before, e.after,
       ` + people.Column(`ARRAY[e.member_id, (e.before->>'assignee')::uuid, (e.after->>'assignee')::uuid]`) + `
FROM task_entries e WHERE e.workspace_id = $1`

func (rd reader) queueEntries(batch *pgx.Batch, into *[]entry, query string, args ...any) {
	batch.Queue(query, args...).Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, pgx.RowToStructByPos[entry])
		for _, e := range *into {
			rd.people.Learn(e.Named)
		}
		return err
	})
}

// comment also serves a change, which has no content.
func (rd reader) comment(e entry) Comment {
	return Comment{ID: e.ID, Author: rd.people.Mention(e.Member), Via: rd.people.Via(e.Member, e.Via), Content: e.Comment, CreatedAt: rd.local(e.At)}
}

func (w *writer) queueEntry(batch *pgx.Batch, id uuid.UUID, comment *string, before, after []byte) {
	batch.Queue(`INSERT INTO task_entries VALUES ($1, $2, $3, now(), $4, $5, $6, $7, $8)`,
		w.p.Workspace.ID, w.row.ID, id, db.NullID(w.p.Member.ID), db.NullID(w.p.CredentialID()), comment, before, after)
}

// queueChange keeps the description, which may be long, only where it changed.
func (w *writer) queueChange(batch *pgx.Batch, before state, isNew bool) {
	after := w.row.State
	if isNew || before.Description == after.Description {
		before.Description, after.Description = "", ""
	}
	// A state holds only checked text and ids, so it always marshals.
	from, _ := json.Marshal(before)
	to, _ := json.Marshal(after)
	if isNew {
		from = nil
	}
	w.queueEntry(batch, db.NewID(), nil, from, to)
}

// AddComment adds a comment in Markdown, to an open task or a completed one.
func (s *Service) AddComment(ctx context.Context, p access.Principal, id uuid.UUID, content, idempotencyKey string) (added Comment, err error) {
	err = s.edit(ctx, p, id, nil, func(w *writer) error {
		content, err := label.Text(FieldComment, content, MaxComment)
		if err != nil {
			return err
		}
		if content == "" {
			return fault.New(fault.ValueInvalid, "A comment cannot be empty.").On(FieldComment)
		}
		added, _, err = idempotency.Once(w.tx, p, idempotencyKey, []string{refOf(id), content}, func() (Comment, error) {
			var stored []entry
			comment := db.NewID()
			err := w.commit("task.comment", func(batch *pgx.Batch) {
				w.queueEntry(batch, comment, &content, nil, nil)
				w.queueCommentCount(batch, +1)
				w.queueEntries(batch, &stored, selectEntries+thisEntry, p.Workspace.ID, id, comment)
			})
			if err != nil {
				return Comment{}, err
			}
			return w.comment(stored[0]), nil
		})
		return err
	})
	return added, err
}

const thisEntry = ` AND e.task_id = $2 AND e.id = $3`

func (w *writer) queueCommentCount(batch *pgx.Batch, by int) {
	batch.Queue(`UPDATE tasks SET comments = comments + $3 WHERE workspace_id = $1 AND id = $2`, w.p.Workspace.ID, w.row.ID, by)
}

// entry returns a step of the task's story, if it is of the kind wanted.
func (w *writer) entry(id uuid.UUID, wanted func(entry) bool) (entry, error) {
	var found []entry
	if err := w.tx.Batch(func(batch *pgx.Batch) {
		w.queueEntries(batch, &found, selectEntries+thisEntry, w.p.Workspace.ID, w.row.ID, id)
	}); err != nil {
		return entry{}, err
	}
	if !slices.ContainsFunc(found, wanted) {
		return entry{}, fault.New(fault.NotFound, "The task's history has no such entry.")
	}
	return found[0], nil
}

// DeleteComment erases a comment. See MayDelete.
func (s *Service) DeleteComment(ctx context.Context, p access.Principal, id, comment uuid.UUID) error {
	return s.edit(ctx, p, id, nil, func(w *writer) error {
		e, err := w.entry(comment, func(e entry) bool { return e.Comment != "" })
		if err != nil {
			return err
		}
		if !MayDelete(p, e.Member) {
			return denied(access.Delete)
		}
		return w.commit("task.delete_comment", func(batch *pgx.Batch) {
			batch.Queue(`DELETE FROM task_entries e WHERE e.workspace_id = $1`+thisEntry, p.Workspace.ID, id, comment)
			w.queueCommentCount(batch, -1)
		})
	})
}
