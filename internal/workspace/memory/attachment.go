package memory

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

// attachment keeps a record's page and proposals with the record.
// A merge stays within one object, so the search index needs no change.
type attachment struct{}

// moved is the receipt of a merge. Its JSON is a stored format.
type moved struct {
	Entries   []uuid.UUID `json:"entries,omitempty"`
	Proposals []uuid.UUID `json:"proposals,omitempty"`
}

const (
	moveEntries   = `UPDATE memory_entries SET subject_id = $3 WHERE workspace_id = $1 AND kind = 'record' AND subject_id = $2`
	moveProposals = `UPDATE memory_proposals SET record_id = $3 WHERE workspace_id = $1 AND record_id = $2`
)

func (attachment) Merge(tx *db.Tx, p access.Principal, from, into uuid.UUID) (jsontext.Value, error) {
	var receipt moved
	err := tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`WITH entries AS (`+moveEntries+` RETURNING id), proposals AS (`+moveProposals+` RETURNING id)
			SELECT ARRAY(TABLE entries), ARRAY(TABLE proposals)`, p.Workspace.ID, from, into,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&receipt.Entries, &receipt.Proposals) })
	})
	if err != nil || len(receipt.Entries)+len(receipt.Proposals) == 0 {
		return nil, err
	}
	return json.Marshal(receipt)
}

func (attachment) Unmerge(tx *db.Tx, p access.Principal, from, into uuid.UUID, encoded jsontext.Value) error {
	var receipt moved
	if err := json.Unmarshal(encoded, &receipt); err != nil {
		return fmt.Errorf("read a merge's receipt: %w", err)
	}
	return tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(moveEntries+` AND id = ANY ($4)`, p.Workspace.ID, into, from, receipt.Entries)
		batch.Queue(moveProposals+` AND id = ANY ($4)`, p.Workspace.ID, into, from, receipt.Proposals)
	})
}

func (attachment) Purge(tx *db.Tx, workspace uuid.UUID, records []uuid.UUID) error {
	return tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(erasing(`workspace_id = $1 AND kind = 'record' AND subject_id = ANY ($2)`), workspace, records)
		batch.Queue(`DELETE FROM memory_proposals WHERE workspace_id = $1 AND record_id = ANY ($2)`, workspace, records)
	})
}

var _ record.Occupant = attachment{}

// QueueOccupied counts every entry, because a person stands behind each.
func (attachment) QueueOccupied(batch *pgx.Batch, workspace uuid.UUID, records []uuid.UUID, _ uuid.UUID) *pgx.QueuedQuery {
	return batch.Queue(`SELECT DISTINCT subject_id FROM memory_entries WHERE workspace_id = $1 AND kind = 'record' AND subject_id = ANY ($2)`, workspace, records)
}
