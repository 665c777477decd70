package document

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// editor changes one record's drive within a transaction that holds the record.
type editor struct {
	tx     *db.Tx
	p      access.Principal
	now    time.Time
	record uuid.UUID
	object *record.Object
	// item is the target, unless that is the record.
	item    Item
	folders []folder
}

var errMoved = fault.New(fault.Conflict, "The document has just moved to another record, and nothing was changed.").Then("try again")

// edit runs change in a transaction on the drive that target is in, or that it has.
func (s *Service) edit(ctx context.Context, p access.Principal, target ref.Ref, action access.Action, change func(*editor) error) error {
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		e, err := s.hold(tx, p, target, action)
		if err != nil {
			return err
		}
		return change(e)
	})
}

// hold checks p's right, and locks the record and then any document: always in that order.
func (s *Service) hold(tx *db.Tx, p access.Principal, target ref.Ref, action access.Action) (*editor, error) {
	owner := target.ID
	if target.Kind != ref.Record {
		item, err := loadItem(tx, p.Workspace.ID, target, false)
		if err != nil {
			return nil, err
		}
		owner = item.Document.RecordID
	}
	held, err := s.records.Hold(tx, p, owner, action)
	if target.Kind != ref.Record && fault.CodeOf(err) == fault.NotFound {
		return nil, errMissing(target.Kind)
	} else if err != nil {
		return nil, err
	}
	e, err := newEditor(tx, p, owner)
	if err != nil {
		return nil, err
	}
	if e.object = held.Object; target.Kind == ref.Record {
		return e, nil
	}
	if e.item, err = loadItem(tx, p.Workspace.ID, target, true); err == nil && e.item.Document.RecordID != owner {
		return nil, errMoved
	}
	return e, err
}

// newEditor is for a record that the transaction holds already.
func newEditor(tx *db.Tx, p access.Principal, owner uuid.UUID) (*editor, error) {
	e := &editor{tx: tx, p: p, now: db.Now(), record: owner}
	return e, tx.Batch(func(batch *pgx.Batch) { queueFolders(batch, p.Workspace.ID, []uuid.UUID{owner}, &e.folders) })
}

func loadItem(tx *db.Tx, workspace uuid.UUID, target ref.Ref, lock bool) (Item, error) {
	documents, err := load(tx, workspace, query{where: owning, ids: []uuid.UUID{target.ID}, lock: lock})
	if err != nil {
		return Item{}, err
	}
	item, ok := itemsOf(documents)[target.ID]
	if !ok || item.Ref() != target {
		return Item{}, errMissing(target.Kind)
	}
	return item, nil
}

func load(tx *db.Tx, workspace uuid.UUID, q query) (documents []*Document, err error) {
	if err := tx.Batch(func(batch *pgx.Batch) { q.queue(batch, workspace, &documents) }); err != nil {
		return nil, fmt.Errorf("load documents: %w", err)
	}
	return documents, nil
}

// explain turns a NOT_FOUND into a WRONG_KIND, if target's id is that of something else that p may read.
func (s *Service) explain(ctx context.Context, p access.Principal, target ref.Ref, verb string, refusal error) error {
	if fault.CodeOf(refusal) != fault.NotFound {
		return refusal
	}
	actual, ids := target, []uuid.UUID{target.ID}
	items, err := s.Find(ctx, p, ids)
	if err != nil {
		return err
	}
	records, err := s.records.Find(ctx, p, ids)
	if err != nil {
		return err
	}
	if item, ok := items[target.ID]; ok {
		actual = item.Ref()
	} else if r, ok := records[target.ID]; ok {
		actual = r.ID
	}
	if actual != target {
		return WrongKind(target, actual, verb)
	}
	return refusal
}

// mayRead decides whether a result may show what was in the drive before the change.
func (e *editor) mayRead() bool { return e.p.Can(access.Read, e.object.Name) }

// What a row of drive_changes says was done. They are a stored format.
const (
	added    = "add"
	removed  = "remove"
	restored = "restore"
	renamed  = "rename"
	moved    = "move"

	kindFolder ref.Kind = "folder"
)

// note queues the row that says who made a change.
func (e *editor) note(batch *pgx.Batch, what ref.Ref, action, before string) {
	batch.Queue(`INSERT INTO drive_changes VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`, e.p.Workspace.ID, db.NewID(), e.now,
		db.NullID(e.p.Member.ID), db.NullID(e.p.CredentialID()), e.record, string(what.Kind), what.ID, action, before)
}

// save stores the item's names, place and state, and brings search up to date.
func (e *editor) save(item Item, action, before string) error {
	d := item.Document
	d.Version, d.UpdatedAt = d.Version+1, e.now
	err := e.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`UPDATE documents SET title = $3, folder = $4, trashed_at = $5, version = $6, updated_at = $7 WHERE workspace_id = $1 AND id = $2`,
			d.workspace, d.ID, d.Title, d.Folder, d.TrashedAt, d.Version, d.UpdatedAt)
		if f := item.File; f != nil {
			batch.Queue(`UPDATE files SET name = $3, trashed_at = $4 WHERE workspace_id = $1 AND id = $2`, d.workspace, f.ID, f.Name, f.TrashedAt)
		}
		e.note(batch, item.Ref(), action, before)
	})
	if err != nil || action == moved {
		return err
	}
	return index(e.tx, item)
}

// audit ends a change. Its row names the record too, which is what the Activity page shows.
func (e *editor) audit(action string, targets ...ref.Ref) error {
	change := audit.Change{Action: action, Objects: []string{e.object.Name}, Targets: []string{ref.ToRecord(e.record).String()}}
	for _, target := range targets {
		change.Targets = append(change.Targets, target.String())
	}
	return audit.Append(e.tx, e.p, change)
}

// Entry is what a change made or changed. It leaves out what was there before, unless the principal may read it.
type Entry struct {
	// ID is missing for a folder.
	ID         ref.Ref    `json:"id,omitzero"`
	Record     ref.Ref    `json:"record"`
	Document   ref.Ref    `json:"document,omitzero"`
	Title      string     `json:"title,omitzero"`
	Filename   string     `json:"filename,omitzero"`
	FolderPath string     `json:"folderPath,omitzero"`
	Files      []FileInfo `json:"files,omitempty"`
	// Folders are those that the change made.
	Folders         []string  `json:"folders,omitempty"`
	Removed         bool      `json:"removed,omitzero"`
	RestorableUntil time.Time `json:"restorable_until,omitzero"`
}

// FileInfo is a file as results list it.
type FileInfo struct {
	ID       ref.Ref `json:"id"`
	Filename string  `json:"filename"`
	Type     string  `json:"mime_type"`
	Size     int64   `json:"size"`
	Status   Status  `json:"contentStatus"`
}

// Info returns f as results list it.
func (f *File) Info() FileInfo {
	return FileInfo{ID: f.Ref(), Filename: f.Name, Type: f.Type, Size: f.Size, Status: f.Status}
}

// Infos returns d's files as results list them.
func (d *Document) Infos() []FileInfo {
	infos := make([]FileInfo, len(d.Files))
	for i, f := range d.Files {
		infos[i] = f.Info()
	}
	return infos
}

func (e *editor) entry(item Item) Entry {
	entry := Entry{ID: item.Ref(), Record: ref.ToRecord(e.record)}
	if item.File != nil {
		entry.Document = item.Document.Ref()
	}
	if item.TrashedAt() != nil {
		entry.Removed, entry.RestorableUntil = true, item.RestorableUntil()
	}
	if e.mayRead() {
		entry.Title, entry.FolderPath = item.Document.Title, item.Document.Folder
		if item.File != nil {
			entry.Filename = item.File.Name
		} else {
			entry.Files = item.Document.Infos()
		}
	}
	return entry
}
