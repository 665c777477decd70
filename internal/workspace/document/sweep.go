package document

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/blob"
	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

const sweepBatch = 50

const expiredItems = `
SELECT workspace_id, array_agg(id) FROM (
    SELECT workspace_id, id FROM documents WHERE trashed_at < $1 UNION ALL SELECT workspace_id, id FROM files WHERE trashed_at < $1 LIMIT $2
) expired GROUP BY workspace_id LIMIT 1`

// Sweep erases, in every workspace, the documents and files that can no longer be restored, and uploads that never finished.
// It also ends the wait for a text that no job will extract.
func (s *Service) Sweep(ctx context.Context) error {
	cutoff := db.Now().Add(-record.TrashRetention)
	for {
		var workspace uuid.UUID
		var ids []uuid.UUID
		err := s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
			batch.Queue(expiredItems, cutoff, sweepBatch).QueryRow(func(row pgx.Row) error { return row.Scan(&workspace, &ids) })
		})
		if db.IsNoRows(err) {
			return errors.Join(blob.Sweep(ctx, s.db), s.failAbandoned(ctx))
		}
		if err == nil {
			err = s.db.Tenant(ctx, workspace, func(tx *db.Tx) error { return eraseExpired(tx, workspace, ids, cutoff) })
		}
		if err != nil {
			return fmt.Errorf("sweep the drives: %w", err)
		}
	}
}

// eraseExpired looks at each item again, as one may have been restored since it was listed.
func eraseExpired(tx *db.Tx, workspace uuid.UUID, ids []uuid.UUID, cutoff time.Time) error {
	documents, err := load(tx, workspace, query{where: owning, ids: ids, lock: true})
	if err != nil {
		return err
	}
	expired := func(at *time.Time) bool { return at != nil && at.Before(cutoff) }
	var items []Item
	done := audit.Change{Action: "document.purge"}
	for _, item := range itemsOf(documents) {
		if expired(item.Document.TrashedAt) || expired(item.TrashedAt()) {
			items, done.Targets = append(items, item), append(done.Targets, item.Ref().String())
		}
	}
	if err := tx.Batch(func(batch *pgx.Batch) { erase(batch, workspace, items) }); err != nil {
		return err
	}
	return audit.Append(tx, access.Operator(access.Workspace{ID: workspace}), done)
}

// erase queues the end of items, with their bytes, their text and the names that they once had.
func erase(batch *pgx.Batch, workspace uuid.UUID, items []Item) {
	var ids, records []uuid.UUID
	for _, item := range items {
		ids, records = append(ids, item.Ref().ID), append(records, item.Document.RecordID)
		search.Remove(batch, workspace, item.Ref().ID)
	}
	blob.Delete(batch, workspace, ids)
	batch.Queue(`DELETE FROM documents WHERE workspace_id = $1 AND id = ANY ($2)`, workspace, ids)
	batch.Queue(`DELETE FROM drive_changes WHERE workspace_id = $1 AND record_id = ANY ($2) AND item_id = ANY ($3)`, workspace, records, ids)
}
