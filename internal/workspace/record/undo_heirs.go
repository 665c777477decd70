package record

import (
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// A merge stands while its record is still in the trash that the merge put it in.
const heirsOfMerged = `
WITH RECURSIVE standing AS (
	SELECT m.from_id, m.into_id FROM record_merges m
	JOIN record_batches b ON b.workspace_id = $1 AND b.id = m.batch_id AND b.object_id = m.object_id
	JOIN records r ON r.workspace_id = $1 AND r.id = m.from_id AND r.trashed_at = b.at
	WHERE m.workspace_id = $1
), line (id, heir) AS (
	SELECT from_id, into_id FROM standing WHERE from_id = ANY ($2)
	UNION SELECT line.id, standing.into_id FROM line JOIN standing ON standing.from_id = line.heir
)
SELECT id, heir FROM line WHERE heir NOT IN (SELECT from_id FROM standing)
AND EXISTS (SELECT FROM records WHERE workspace_id = $1 AND id = heir)`

// heirsOf returns, for each of the things that was merged away, the record that stands for it now.
func (u *undoer) heirsOf(things map[uuid.UUID]named) (map[uuid.UUID]uuid.UUID, error) {
	var trashed []uuid.UUID
	for id, thing := range things {
		if thing.trashed && (u.merge == nil || id != u.merge.from) {
			trashed = append(trashed, id)
		}
	}
	heirs := map[uuid.UUID]uuid.UUID{}
	if trashed == nil {
		return heirs, nil
	}
	err := u.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(heirsOfMerged, u.p.Workspace.ID, trashed).Query(func(rows pgx.Rows) error {
			var id, heir uuid.UUID
			_, err := pgx.ForEachRow(rows, []any{&id, &heir}, func() error {
				heirs[id] = heir
				return nil
			})
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("follow merges: %w", err)
	}
	return heirs, nil
}
