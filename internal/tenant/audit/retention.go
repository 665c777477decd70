package audit

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
)

// How many whole days of its log a workspace keeps. The least keeps an admin from erasing what they have just done.
const (
	DefaultRetention = 365
	MinRetention     = 30
	MaxRetention     = 3650
)

const sweepBatch = 10_000

// Retention returns how many days the transaction's workspace keeps.
func Retention(tx *db.Tx) (days int, err error) {
	err = tx.Raw(`SELECT coalesce((SELECT days FROM audit_retention), ?)`, DefaultRetention).Scan(&days).Error
	return days, err
}

// SetRetention stores how many days the transaction's workspace keeps.
func SetRetention(tx *db.Tx, days int) error {
	return tx.Exec(`INSERT INTO audit_retention VALUES (current_workspace(), ?) ON CONFLICT (workspace_id) DO UPDATE SET days = excluded.days`, days).Error
}

// Sweep deletes the days that have outlived their workspace's retention, a batch to a transaction.
func Sweep(ctx context.Context, database *db.DB) error {
	var workspaces []uuid.UUID
	err := database.Unscoped(ctx, func(tx *db.Tx) error {
		return tx.Raw(`
			SELECT w.id FROM workspaces w LEFT JOIN audit_retention r ON r.workspace_id = w.id
			WHERE (SELECT at FROM audit_entries WHERE workspace_id = w.id ORDER BY id LIMIT 1) < current_date - coalesce(r.days, ?)`,
			DefaultRetention).Scan(&workspaces).Error
	})
	if err != nil {
		return fmt.Errorf("find expired audit entries: %w", err)
	}
	for _, workspace := range workspaces {
		for after, more := uuid.Nil, true; more; more = after != uuid.Nil {
			if after, err = sweepNext(ctx, database, workspace, after); err != nil {
				return fmt.Errorf("sweep the audit log: %w", err)
			}
		}
	}
	return nil
}

const deleteEntries = `
WITH batch AS (
    SELECT ctid, id FROM audit_entries WHERE workspace_id = $1 AND id > $2 AND id < $3 ORDER BY id LIMIT $4
), deleted AS (
    DELETE FROM audit_entries WHERE ctid = ANY (ARRAY(SELECT ctid FROM batch))
)
SELECT (SELECT id FROM batch ORDER BY id DESC LIMIT 1)`

// sweepNext returns the last id that it deleted, or the nil id. It reads the
// retention each time, so that raising it stops a sweep that is under way.
func sweepNext(ctx context.Context, database *db.DB, workspace, after uuid.UUID) (last uuid.UUID, err error) {
	err = database.Unscoped(ctx, func(tx *db.Tx) error {
		var days int
		err := tx.Tenant(workspace, func() (err error) {
			days, err = Retention(tx)
			return err
		})
		if err != nil {
			return err
		}
		kept := time.Now().UTC().Truncate(day).AddDate(0, 0, -days)
		return tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`DELETE FROM audit_tallies WHERE workspace_id = $1 AND day < $2`, workspace, kept)
			db.QueueAdHoc(batch, deleteEntries, workspace, after, IDAt(kept), sweepBatch).QueryRow(func(row pgx.Row) error { return row.Scan(&last) })
		})
	})
	return last, err
}
