package call

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// attachment keeps calls with their record. A merge stays within one object, so people's lists need no change.
type attachment struct{}

const moveCalls = `UPDATE calls SET record_id = $2 WHERE record_id = $1`

func (attachment) Merge(tx *db.Tx, _ access.Principal, from, into uuid.UUID) (jsontext.Value, error) {
	var moved []uuid.UUID
	err := tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`WITH moved AS (`+moveCalls+` RETURNING id) SELECT ARRAY(TABLE moved)`, from, into).
			QueryRow(func(row pgx.Row) error { return row.Scan(&moved) })
	})
	if err != nil || len(moved) == 0 {
		return nil, err
	}
	return json.Marshal(moved)
}

func (attachment) Unmerge(tx *db.Tx, _ access.Principal, from, into uuid.UUID, receipt jsontext.Value) error {
	var moved []uuid.UUID
	if err := json.Unmarshal(receipt, &moved); err != nil {
		return fmt.Errorf("read a merge's receipt: %w", err)
	}
	return tx.Batch(func(batch *pgx.Batch) { batch.Queue(moveCalls+` AND id = ANY ($3)`, into, from, moved) })
}

func (attachment) Purge(tx *db.Tx, workspace uuid.UUID, records []uuid.UUID) error {
	return tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM calls WHERE workspace_id = $1 AND record_id = ANY ($2)`, workspace, records)
	})
}

var _ record.Occupant = attachment{}

// QueueOccupied counts every call, because one tells of something that took place.
func (attachment) QueueOccupied(batch *pgx.Batch, workspace uuid.UUID, records []uuid.UUID, _ uuid.UUID) *pgx.QueuedQuery {
	return batch.Queue(`SELECT DISTINCT record_id FROM calls WHERE workspace_id = $1 AND record_id = ANY ($2)`, workspace, records)
}
