package record

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// pastMerge is a row of record_merges.
type pastMerge struct {
	object     *Object
	from, into uuid.UUID
	// receipts are what each Attachment needs to move its things back.
	receipts Values
}

var unmergeObstacles = map[Snag]string{
	SnagTaken:  "Another record has one of its unique values now. Change that one first.",
	SnagEdited: "Someone has restored it and deleted it again since.",
}

// findMerge makes the undo that of a merge, which brings the merged record back or does nothing.
func (u *undoer) findMerge(batchID uuid.UUID) error {
	m := &pastMerge{}
	var objectID uuid.UUID
	var receipts []byte
	var undone bool
	sql := `SELECT object_id, from_id, into_id, receipts, undone_by IS NOT NULL FROM record_merges WHERE workspace_id = $1 AND batch_id = $2`
	if u.writes {
		sql += ` FOR UPDATE`
	}
	err := u.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(sql, u.p.Workspace.ID, batchID).QueryRow(func(row pgx.Row) error { return row.Scan(&objectID, &m.from, &m.into, &receipts, &undone) })
	})
	if err == nil {
		err = json.Unmarshal(receipts, &m.receipts)
	}
	if err == nil {
		err = u.load([]uuid.UUID{m.from, m.into})
	}
	if err != nil {
		return fmt.Errorf("find the merge: %w", err)
	}
	defer u.forget()
	u.kind, u.merge, m.object = UnmergeBatch, m, u.schema.withID(objectID)
	u.schema = u.schema.whole()

	from, into := u.rows[m.from], u.rows[m.into]
	if into != nil {
		u.result.Subject = new(u.subjectOf(into))
	}
	switch {
	case undone:
		u.result.Obstacle = "This merge has been undone already."
	case from == nil || into == nil:
		u.result.Obstacle = "One of the two records has been deleted for good, so the merge can no longer be undone."
	case !MayMerge(u.p, m.object.Name):
		u.result.Obstacle = "Undoing a merge needs the rights to update and delete these records."
	case into.trashed():
		u.result.Obstacle = "The record that was kept is in the trash. Restore it, or undo its later merge, first."
	}
	return nil
}

func (u *undoer) finishUnmerge() error {
	m := u.merge
	for _, name := range slices.Sorted(maps.Keys(u.attachments)) {
		if receipt := m.receipts[name]; receipt != nil {
			if err := u.attachments[name].Unmerge(u.tx, u.p, m.from, m.into, receipt); err != nil {
				return fmt.Errorf("move the %s back: %w", name, err)
			}
		}
	}
	err := u.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`UPDATE record_merges SET undone_by = $3, receipts = '{}' WHERE workspace_id = $1 AND batch_id = $2`,
			u.p.Workspace.ID, u.result.Scope.Batch, u.batchID)
	})
	if err != nil {
		return err
	}
	return u.auditMerge("record.unmerge", m.object, m.into, m.from)
}
