package record

import (
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
)

// Demolish drops the key tables of a workspace, in the unscoped transaction that deletes it.
// It waits for the writes under way, and lets no other begin.
func Demolish(tx *db.Tx, workspace uuid.UUID) error {
	var objects []uuid.UUID
	err := tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT pg_advisory_xact_lock(`+schemaLock+`)`, workspace)
		batch.Queue(`SELECT ARRAY(SELECT id FROM objects WHERE workspace_id = $1)`, workspace).QueryRow(func(row pgx.Row) error { return row.Scan(&objects) })
	})
	if err != nil {
		return fmt.Errorf("hold the schema: %w", err)
	}
	for _, id := range objects {
		if err := tx.Exec("DROP TABLE IF EXISTS " + (&Object{ID: id}).keyTable()).Error; err != nil { // a removed object has none
			return fmt.Errorf("drop a key table: %w", err)
		}
	}
	return nil
}
