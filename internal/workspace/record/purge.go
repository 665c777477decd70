package record

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

const purgeBatch = 500

const expiredRecords = `
SELECT w.id, w.schema_version, array_agg(r.id)
FROM (SELECT workspace_id, id FROM records WHERE trashed_at < $1 LIMIT $2) r JOIN workspaces w ON w.id = r.workspace_id
GROUP BY w.id LIMIT 1`

// PurgeTrash erases, in every workspace, the records that can no longer be
// restored, with their history and the links to them.
func (s *Service) PurgeTrash(ctx context.Context) error {
	for {
		var workspace access.Workspace
		var ids []uuid.UUID
		err := s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
			batch.Queue(expiredRecords, db.Now().Add(-TrashRetention), purgeBatch).
				QueryRow(func(row pgx.Row) error { return row.Scan(&workspace.ID, &workspace.SchemaVersion, &ids) })
		})
		if db.IsNoRows(err) {
			return nil
		}
		if err == nil {
			err = s.write(ctx, access.Operator(workspace), func(w *writer) error { return s.purge(w, ids) })
		}
		if err != nil {
			return fmt.Errorf("purge the trash: %w", err)
		}
	}
}

func (s *Service) purge(w *writer, ids []uuid.UUID) error {
	w.schema = w.schema.whole()
	if err := w.lock(ids); err != nil {
		return err
	}
	// One may have been restored since it was listed.
	expired := map[*Object][]uuid.UUID{}
	done := audit.Change{Action: "record.purge"}
	for _, r := range w.rows {
		if r.trashed() && w.now.Sub(*r.trashedAt) > TrashRetention {
			expired[r.object] = append(expired[r.object], r.id)
			done.Targets = append(done.Targets, ref.ToRecord(r.id).String())
		}
	}
	for object, gone := range expired {
		done.Objects = append(done.Objects, object.Name)
		if err := w.unlink(object, gone); err != nil {
			return err
		}
		if err := s.purgeAttachments(w.tx, w.p.Workspace.ID, gone); err != nil {
			return err
		}
		err := w.tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`DELETE FROM `+object.keyTable()+` WHERE id = ANY ($1)`, gone)
			batch.Queue(`DELETE FROM records WHERE workspace_id = $1 AND id = ANY ($2)`, w.p.Workspace.ID, gone)
			batch.Queue(`DELETE FROM record_changes WHERE workspace_id = $1 AND record_id = ANY ($2)`, w.p.Workspace.ID, gone)
			batch.Queue(`UPDATE record_merges SET receipts = '{}' WHERE workspace_id = $1 AND (from_id = ANY ($2) OR into_id = ANY ($2))`, w.p.Workspace.ID, gone)
		})
		if err != nil {
			return err
		}
	}
	return audit.Append(w.tx, w.p, done)
}

// unlink takes the given records of target out of every relation, in the trash too. A merge misses the
// links of a write or an import that was under way, so those go to the record that it kept.
func (w *writer) unlink(target *Object, gone []uuid.UUID) error {
	merged, err := w.heirsOf(gone)
	if err != nil {
		return err
	}
	for _, object := range w.schema.objects {
		for _, a := range object.stored() {
			if a.Target != target.Name {
				continue
			}
			if err := w.unlinkFrom(object, a, gone, merged); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) unlinkFrom(object *Object, a *Attribute, gone []uuid.UUID, merged heirs) error {
	condition := a.Column + ` = ANY ($1)`
	if a.Many {
		condition = a.Column + ` && $1`
	}
	var linking []uuid.UUID
	err := w.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT ARRAY(SELECT id FROM `+object.keyTable()+` WHERE `+condition+`)`, gone).
			QueryRow(func(row pgx.Row) error { return row.Scan(&linking) })
	})
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(linking, purgeBatch) {
		if err := w.lock(ids); err != nil {
			return err
		}
		for _, id := range ids {
			before := w.rows[id]
			if before == nil {
				continue
			}
			kept := slices.DeleteFunc(merged.follow(itemsOf(before.data[a.Name])), func(item jsontext.Value) bool {
				return slices.Contains(gone, decode[uuid.UUID](item))
			})
			after := before.next(w.now, uuid.Nil)
			replaced := after.apply(Values{a.Name: a.join(kept)})
			if err := w.record(change{action: actionUpdate, before: before, after: after, replaced: replaced}); err != nil {
				return err
			}
		}
		if err := w.flush(); err != nil {
			return err
		}
	}
	return nil
}
