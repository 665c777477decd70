package document

import (
	"maps"
	"path"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

var (
	_ record.Deeds    = follower{}
	_ record.Occupant = follower{}
)

// logged is a row of drive_changes.
type logged struct {
	ID, Record, Item, Credential uuid.UUID
	Kind                         ref.Kind
	Action, Before               string
}

func queueLog(batch *pgx.Batch, into *[]logged, where string, args ...any) {
	batch.Queue(`SELECT id, record_id, item_id, credential_id, kind, action, before FROM drive_changes
		WHERE workspace_id = $1 AND `+where+` ORDER BY at, id`, args...,
	).Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, pgx.RowToStructByPos[logged])
		return err
	})
}

// aspect is what a change is to: an item's name, its place, or its being there at all.
type aspect struct {
	item   uuid.UUID
	action string
}

func (c logged) aspect() aspect {
	if c.Action == removed || c.Action == restored {
		return aspect{c.Item, added}
	}
	return aspect{c.Item, c.Action}
}

// review is the drives that a credential changed, as they are now.
type review struct {
	documents []*Document
	items     map[uuid.UUID]Item
	folders   []folder
	// first is its first change to each aspect, whose Before is the state to go back to.
	first map[aspect]logged
	// edited are the items that someone else changed after it did.
	edited map[uuid.UUID]bool
}

// Deeds gives each deed the id of the change that it takes back, newest first.
func (follower) Deeds(tx *db.Tx, p access.Principal, credential uuid.UUID, since time.Time) ([]record.Deed, error) {
	var log []logged
	workspace := p.Workspace.ID
	err := tx.Batch(func(batch *pgx.Batch) {
		queueLog(batch, &log, `at >= $3 AND record_id IN (SELECT record_id FROM drive_changes WHERE workspace_id = $1 AND credential_id = $2 AND at >= $3)`,
			workspace, credential, since)
	})
	if err != nil || len(log) == 0 {
		return nil, err
	}
	records := map[uuid.UUID]bool{}
	for _, c := range log {
		records[c.Record] = true
	}
	r := review{first: map[aspect]logged{}, edited: map[uuid.UUID]bool{}}
	err = tx.Batch(func(batch *pgx.Batch) {
		ids := slices.Collect(maps.Keys(records))
		queueFolders(batch, workspace, ids, &r.folders)
		query{where: onRecords, ids: ids}.queue(batch, workspace, &r.documents)
	})
	if err != nil {
		return nil, err
	}
	r.items = itemsOf(r.documents)
	r.follow(log, credential)

	var deeds []record.Deed
	for _, c := range slices.Backward(log) {
		if r.first[c.aspect()].ID != c.ID || c.Action != added && r.first[aspect{c.Item, added}].Action == added {
			continue
		}
		deed := record.Deed{ID: c.ID, Record: c.Record, Removed: c.Action == removed, EditedSince: r.edited[c.Item]}
		if c.Kind == kindFolder && r.describeFolder(c, &deed) || c.Kind != kindFolder && r.describeItem(c, &deed) {
			deeds = append(deeds, deed)
		}
	}
	return deeds, nil
}

func (r *review) follow(log []logged, credential uuid.UUID) {
	touched := map[uuid.UUID]bool{}
	for _, c := range log {
		if c.Credential == credential {
			if _, seen := r.first[c.aspect()]; !seen {
				r.first[c.aspect()], touched[c.Item] = c, true
			}
			continue
		}
		r.edited[c.Item] = touched[c.Item]
		if item, ok := r.items[c.Item]; ok && r.first[aspect{item.Document.ID, added}].Action == added {
			r.edited[item.Document.ID] = true
		}
	}
}

// describeItem reports whether a change to a document or a file still stands.
func (r *review) describeItem(c logged, deed *record.Deed) bool {
	item, ok := r.items[c.Item]
	if !ok {
		return false
	}
	d := item.Document
	if item.File != nil && r.first[aspect{d.ID, added}].Action == added {
		return false // it goes with its document
	}
	deed.Name = item.Name()
	switch c.Action {
	case renamed:
		deed.Was = c.Before
		return c.Before != item.Name()
	case moved:
		deed.Was = c.Before
		return c.Before != d.Folder
	default:
		return deed.Removed == (item.TrashedAt() != nil)
	}
}

func (r *review) describeFolder(c logged, deed *record.Deed) bool {
	find := func(match func(folder) bool) int {
		return slices.IndexFunc(r.folders, func(f folder) bool { return f.RecordID == c.Record && match(f) })
	}
	if c.Action == removed {
		deed.Name = c.Before
		return find(func(f folder) bool { return samePath(f.Path, c.Before) }) < 0
	}
	i := find(func(f folder) bool { return f.ID == c.Item })
	if i < 0 {
		return false
	}
	if deed.Name, deed.Was = r.folders[i].Path, c.Before; c.Action == moved {
		return deed.Name != c.Before
	}
	// A folder that others have filed something in stays.
	return !slices.ContainsFunc(r.documents, func(d *Document) bool {
		_, put := r.first[aspect{d.ID, moved}]
		put = put || r.first[aspect{d.ID, added}].Action == added
		return d.RecordID == c.Record && d.TrashedAt == nil && Within(d.Folder, deed.Name) && (!put || r.edited[d.ID])
	})
}

// Undo takes the deeds back in their order, each as a change of p's own.
func (follower) Undo(tx *db.Tx, p access.Principal, deeds []record.Deed) error {
	ids := make([]uuid.UUID, len(deeds))
	for i, deed := range deeds {
		ids[i] = deed.ID
	}
	var log []logged
	if err := tx.Batch(func(batch *pgx.Batch) { queueLog(batch, &log, `id = ANY ($2)`, p.Workspace.ID, ids) }); err != nil {
		return err
	}
	for _, c := range slices.Backward(log) {
		e, err := newEditor(tx, p, c.Record)
		if err != nil {
			return err
		}
		undo := e.undoItem
		if c.Kind == kindFolder {
			undo = e.undoFolder
		}
		if err := undo(c); err != nil {
			return err
		}
	}
	return nil
}

func (e *editor) undoItem(c logged) error {
	item, err := e.own(ref.Ref{Kind: c.Kind, ID: c.Item})
	if err != nil {
		return err
	}
	switch c.Action {
	case renamed:
		return e.rename(item, c.Before)
	case moved:
		to, _, err := e.ensureFolder(c.Before)
		if err != nil {
			return err
		}
		return e.place(item.Document, to)
	case removed:
		return e.bringBack(item)
	default:
		return e.trash(item)
	}
}

func (e *editor) undoFolder(c logged) (err error) {
	i := slices.IndexFunc(e.folders, func(f folder) bool { return f.ID == c.Item })
	switch {
	case c.Action == removed:
		_, _, err = e.ensureFolder(c.Before)
	case i < 0:
	case c.Action == added:
		_, err = e.removeIfEmpty(e.folders[i])
	default:
		_, err = e.relocate(e.folders[i], Parent(c.Before), path.Base(c.Before), FieldTo)
		if fault.CodeOf(err) != "" {
			return nil // its old place is taken, or now lies inside it, which must not hold up the rest
		}
	}
	return err
}

// QueueOccupied selects those of the records with a document that anyone but the credential has added or added to.
func (follower) QueueOccupied(batch *pgx.Batch, workspace uuid.UUID, records []uuid.UUID, credential uuid.UUID) *pgx.QueuedQuery {
	return batch.Queue(`
		SELECT DISTINCT d.record_id FROM drive_changes c
		LEFT JOIN files f ON f.workspace_id = $1 AND f.id = c.item_id AND f.trashed_at IS NULL
		JOIN documents d ON d.workspace_id = $1 AND d.id = coalesce(f.document_id, c.item_id) AND d.trashed_at IS NULL
		WHERE c.workspace_id = $1 AND c.record_id = ANY ($2) AND c.action = $3 AND (c.credential_id IS NULL OR c.credential_id <> $4)`,
		workspace, records, added, credential)
}
