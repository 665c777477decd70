package storage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
)

// content is what members add and can delete, at its stored size and 100 bytes a row. It leaves out indexes, and what
// expires by itself, such as the audit log and mail caches. pg_column_size reads no large value.
const content = `
SELECT name, coalesce(sum(100 + size) FILTER (WHERE NOT trashed), 0)::bigint, coalesce(sum(100 + size) FILTER (WHERE trashed), 0)::bigint FROM (
    SELECT 'Records', pg_column_size(data), trashed_at IS NOT NULL FROM records
    UNION ALL SELECT 'Record history', pg_column_size(c.before), r.trashed_at IS NOT NULL
        FROM record_changes c JOIN records r ON r.id = c.record_id WHERE c.before IS NOT NULL
    UNION ALL SELECT 'Files', f.size + pg_column_size(f.content), f.trashed_at IS NOT NULL OR d.trashed_at IS NOT NULL OR d.hidden
        FROM files f JOIN documents d ON d.id = f.document_id
    UNION ALL SELECT 'Files', 0, trashed_at IS NOT NULL OR hidden FROM documents
    UNION ALL SELECT 'PDF forms', original_size + pg_column_size(appendix), false FROM pdf_sessions
    UNION ALL SELECT 'Memory', pg_column_size(text), false FROM memory_entries
    UNION ALL SELECT 'Tasks', pg_column_size(title) + pg_column_size(description), false FROM tasks
    UNION ALL SELECT 'Tasks', coalesce(pg_column_size(comment), pg_column_size(after) + coalesce(pg_column_size(before), 0)), false FROM task_entries
    UNION ALL SELECT 'Calendar and calls', pg_column_size(title) + coalesce(pg_column_size(description), 0), cancelled_at IS NOT NULL FROM events
    UNION ALL SELECT 'Calendar and calls', pg_column_size(title) + pg_column_size(notes), false FROM calls
    UNION ALL SELECT 'Chat', pg_column_size(text), false FROM chat_messages
) content (name, size, trashed) GROUP BY name ORDER BY 2 DESC, 1`

// The trash is free up to the size of the quota, so deleting makes room at once and still cannot hide any amount.
const addUp = `
UPDATE storage SET used = (
    SELECT coalesce(sum(live), 0) + greatest(sum(trashed) - nullif(coalesce(own_quota, default_quota), 0), 0)
    FROM jsonb_to_recordset(parts) part (live bigint, trashed bigint)
) WHERE workspace_id = $1`

// A workspace is due if it is full or has been used since it was measured, and has rested a hundred times as long as that took.
// One that cannot be full, as the whole database is smaller than its quota, is measured only to be shown, and rests ten times longer.
// Each use leaves an audit row, whose id may be a little older than its commit.
const findDue = `
SELECT workspace_id FROM storage s
WHERE measured_at + took * CASE WHEN coalesce(own_quota, default_quota) BETWEEN 1 AND (SELECT pg_database_size(current_database())) THEN 100 ELSE 1000 END < now()
    AND (is_full OR measured_at = 'epoch' OR
        (SELECT at FROM audit_entries a WHERE a.workspace_id = s.workspace_id ORDER BY id DESC LIMIT 1) > measured_at - interval '5 minutes')
ORDER BY measured_at`

const addRows = `INSERT INTO storage (workspace_id, default_quota) SELECT id, $1 FROM workspaces `

// MeasureDue puts the default quota in force, and measures the workspaces that may have changed.
func (s *Service) MeasureDue(ctx context.Context) error {
	var due []uuid.UUID
	err := s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(addRows+`WHERE id NOT IN (SELECT workspace_id FROM storage) FOR KEY SHARE SKIP LOCKED ON CONFLICT DO NOTHING`, int64(s.defaultQuota))
		batch.Queue(`UPDATE storage SET default_quota = $1, measured_at = 'epoch' WHERE default_quota <> $1`, int64(s.defaultQuota))
		batch.Queue(findDue).Query(func(rows pgx.Rows) (err error) {
			due, err = pgx.CollectRows(rows, pgx.RowTo[uuid.UUID])
			return err
		})
	})
	for _, workspace := range due {
		err = errors.Join(err, s.measure(ctx, workspace))
	}
	return err
}

func (s *Service) measure(ctx context.Context, workspace uuid.UUID) error {
	started, parts := db.Now(), []Part{}
	err := s.db.TenantBatch(ctx, workspace, func(batch *pgx.Batch) {
		batch.Queue(`SELECT set_config('jit', 'off', true)`)
		batch.Queue(content).Query(func(rows pgx.Rows) (err error) {
			parts, err = pgx.AppendRows(parts, rows, pgx.RowToStructByPos[Part])
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("measure a workspace: %w", err)
	}
	return s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(addRows+`WHERE id = $2 ON CONFLICT DO NOTHING`, int64(s.defaultQuota), workspace)
		batch.Queue(`UPDATE storage SET parts = $2, measured_at = $3, took = $4 WHERE workspace_id = $1 AND measured_at <= $3`,
			workspace, parts, started, time.Since(started))
		batch.Queue(addUp, workspace)
	})
}
