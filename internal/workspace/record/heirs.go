package record

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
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

// heirs holds, for records that were merged away, the one that stands for each now.
type heirs map[uuid.UUID]uuid.UUID

func (w *writer) heirsOf(trashed []uuid.UUID) (heirs, error) {
	found := heirs{}
	if len(trashed) == 0 {
		return found, nil
	}
	err := w.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(heirsOfMerged, w.p.Workspace.ID, trashed).Query(func(rows pgx.Rows) error {
			var id, heir uuid.UUID
			_, err := pgx.ForEachRow(rows, []any{&id, &heir}, func() error {
				found[id] = heir
				return nil
			})
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("follow merges: %w", err)
	}
	return found, nil
}

// follow points each of the links that names a merged record at its heir, in place.
func (h heirs) follow(links []jsontext.Value) []jsontext.Value {
	for i, link := range links {
		if heir, merged := h[decode[uuid.UUID](link)]; merged {
			links[i] = quote(heir.String())
		}
	}
	return links
}
