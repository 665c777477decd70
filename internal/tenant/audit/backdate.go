package audit

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
)

// Backdate stores entries under their own times, for sample data. They may lie
// before what has been tallied, so the workspace's days are counted afresh.
func Backdate(ctx context.Context, database *db.DB, workspace uuid.UUID, entries []Entry) error {
	err := database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(lockMark, workspace, uuid.Nil)
		batch.Queue(`UPDATE audit_marks SET tallied_to = $2 WHERE workspace_id = $1`, workspace, uuid.Nil)
		batch.Queue(`DELETE FROM audit_tallies WHERE workspace_id = $1`, workspace)
		for _, e := range entries {
			id, millisecond := db.NewID(), IDAt(e.At)
			copy(id[:6], millisecond[:])
			e.Workspace = workspace
			e.queueAs(batch, id)
		}
	})
	if err != nil {
		return fmt.Errorf("store past entries: %w", err)
	}
	return nil
}
