package document

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// follower is the record.Attachment that takes a drive wherever its record goes.
type follower struct{ *Service }

// mergeReceipt is a stored format. The merged record keeps its own folders, so they need no entry.
type mergeReceipt struct {
	Documents []uuid.UUID `json:"documents"`
	// Folders are those that the surviving record gained.
	Folders []uuid.UUID `json:"folders"`
}

// Merge moves the documents, each to a folder of the same path.
func (follower) Merge(tx *db.Tx, p access.Principal, from, into uuid.UUID) (jsontext.Value, error) {
	source, err := newEditor(tx, p, from)
	if err != nil {
		return nil, err
	}
	e, err := newEditor(tx, p, into)
	if err != nil {
		return nil, err
	}
	had := len(e.folders)
	for _, f := range source.folders {
		if _, _, err := e.ensureFolder(f.Path); err != nil {
			return nil, err
		}
	}
	var receipt mergeReceipt
	for _, f := range e.folders[had:] {
		receipt.Folders = append(receipt.Folders, f.ID)
	}
	receipt.Documents, err = e.adopt(from, func(*Document) bool { return true })
	if err != nil || len(receipt.Documents)+len(receipt.Folders) == 0 {
		return nil, err
	}
	return json.Marshal(receipt)
}

// Unmerge moves the same documents back as they are now, and removes the folders that the merge left empty.
func (follower) Unmerge(tx *db.Tx, p access.Principal, from, into uuid.UUID, stored jsontext.Value) error {
	var receipt mergeReceipt
	if err := json.Unmarshal(stored, &receipt); err != nil {
		return err
	}
	e, err := newEditor(tx, p, from)
	if err != nil {
		return err
	}
	if _, err := e.adopt(into, func(d *Document) bool { return slices.Contains(receipt.Documents, d.ID) }); err != nil {
		return err
	}
	if e, err = newEditor(tx, p, into); err != nil {
		return err
	}
	for _, f := range slices.Backward(slices.Clone(e.folders)) { // each before its parent
		if slices.Contains(receipt.Folders, f.ID) {
			if _, err := e.removeIfEmpty(f); err != nil {
				return err
			}
		}
	}
	return nil
}

// adopt takes over the chosen documents of another record, with their past. The editor's record is out of the trash when the transaction ends.
func (e *editor) adopt(from uuid.UUID, chosen func(*Document) bool) (ids []uuid.UUID, err error) {
	workspace := e.p.Workspace.ID
	documents, err := load(e.tx, workspace, query{where: onRecords, ids: []uuid.UUID{from}, lock: true})
	if err != nil {
		return nil, err
	}
	documents = slices.DeleteFunc(documents, func(d *Document) bool { return !chosen(d) })
	for _, d := range documents {
		if ids = append(ids, d.ID); d.TrashedAt == nil {
			if d.Folder, _, err = e.ensureFolder(d.Folder); err != nil {
				return nil, err
			}
		}
	}
	return ids, e.tx.Batch(func(batch *pgx.Batch) {
		for _, d := range documents {
			batch.Queue(`UPDATE documents SET record_id = $3, folder = $4 WHERE workspace_id = $1 AND id = $2`, workspace, d.ID, e.record, d.Folder)
		}
		batch.Queue(`UPDATE drive_changes SET record_id = $3 WHERE workspace_id = $1 AND record_id = $2 AND item_id = ANY ($4)`,
			workspace, from, e.record, slices.Collect(maps.Keys(itemsOf(documents))))
		batch.Queue(`SELECT hide_drive($1, $2, false)`, workspace, e.record)
	})
}

// Purge erases the records' drives.
func (follower) Purge(tx *db.Tx, workspace uuid.UUID, records []uuid.UUID) error {
	documents, err := load(tx, workspace, query{where: onRecords, ids: records, lock: true})
	if err != nil {
		return err
	}
	return tx.Batch(func(batch *pgx.Batch) {
		erase(batch, workspace, slices.Collect(maps.Values(itemsOf(documents))))
		batch.Queue(`DELETE FROM folders WHERE workspace_id = $1 AND record_id = ANY ($2)`, workspace, records)
		batch.Queue(`DELETE FROM drive_changes WHERE workspace_id = $1 AND record_id = ANY ($2)`, workspace, records)
	})
}
