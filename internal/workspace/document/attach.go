package document

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/blob"
	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/idempotency"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// Placement says where a file goes.
type Placement struct {
	// Target is a record, which gets a new document, or a document, which gets another file.
	Target ref.Ref
	// Folder and Title are for a new document. They default to Root and the file's name.
	Folder, Title  string
	IdempotencyKey string
}

// attachment is a file whose bytes are stored. Its JSON tells one idempotent request from another.
type attachment struct {
	Placement

	Name, Type string
	SHA256     []byte
}

func (s *Service) attach(ctx context.Context, p access.Principal, target ref.Ref, request Request) (Entry, error) {
	to := Placement{Target: target, Folder: request.FolderPath, Title: request.Name, IdempotencyKey: request.IdempotencyKey}
	if request.File.File == "" && request.File.MessageID == "" {
		request.File.Filename = cmp.Or(request.File.Filename, request.Name)
	}
	return s.put(ctx, p, to, func() (Upload, error) { return s.Resolve(ctx, p, request.File) })
}

// Put stores a file of up to blob.MaxSize as it is read, and queues the extraction of its text.
// It needs the right to update the record. The entry is the document's, with the new file last.
func (s *Service) Put(ctx context.Context, p access.Principal, to Placement, upload Upload) (Entry, error) {
	return s.put(ctx, p, to, func() (Upload, error) { return upload, nil })
}

func (s *Service) put(ctx context.Context, p access.Principal, to Placement, open func() (Upload, error)) (entry Entry, err error) {
	// Nothing is read for a caller who will be refused. The right is checked again once the bytes are in.
	if err := s.edit(ctx, p, to.Target, access.Update, func(e *editor) error { return e.checkPlacement(&to) }); err != nil {
		return Entry{}, err
	}
	upload, err := open()
	if err != nil {
		return Entry{}, err
	}
	a, stored, err := s.receive(ctx, p, to, upload)
	if err != nil {
		return Entry{}, err
	}
	var replayed bool
	err = s.edit(ctx, p, to.Target, access.Update, func(e *editor) (err error) {
		entry, replayed, err = idempotency.Once(e.tx, p, to.IdempotencyKey, a, func() (Entry, error) { return e.add(a, stored) })
		if replayed && err == nil && e.item.Document != nil && !e.mayRead() {
			entry.Title, entry.FolderPath, entry.Files = "", "", entry.Files[len(entry.Files)-1:]
		}
		return err
	})
	if err != nil || replayed {
		stored.Discard(ctx, s.db)
	}
	return entry, err
}

func (e *editor) checkPlacement(to *Placement) (err error) {
	if e.item.File != nil {
		return fault.New(fault.WrongKind, "A file is attached to a record or a document, not to another file.").Then("organize %s", e.item.Document.Ref())
	}
	if to.Folder, err = cleanPath(FieldFolder, to.Folder); err != nil {
		return err
	}
	if e.item.Document != nil && to.Folder != Root && !samePath(to.Folder, e.item.Document.Folder) {
		return errUsage("A file that joins a document goes in that document's folder. Leave out folderPath.").On(FieldFolder)
	}
	if to.Title != "" {
		to.Title, err = cleanName(FieldName, to.Title)
	}
	return err
}

func (s *Service) receive(ctx context.Context, p access.Principal, to Placement, upload Upload) (a attachment, stored blob.Blob, err error) {
	a.Placement = to
	if a.Name, err = CleanFilename(FieldFile, upload.Name); err != nil {
		return a, stored, err
	}
	content := bufio.NewReaderSize(upload.Content, sniffedBytes)
	start, err := content.Peek(sniffedBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return a, stored, err
	}
	if a.Type, err = typeOf(a.Name, upload.Type, start); err != nil {
		return a, stored, err
	}
	stored, err = blob.Put(ctx, s.db, p.Workspace.ID, content)
	a.SHA256 = stored.SHA256
	return a, stored, err
}

func (e *editor) add(a attachment, stored blob.Blob) (entry Entry, err error) {
	f := &File{ID: stored.ID, Name: a.Name, Type: a.Type, Size: stored.Size, SHA256: stored.SHA256, Status: Pending, CreatedAt: e.now}
	item := Item{e.item.Document, f}
	var made []string
	if item.Document == nil {
		item.Document, made, err = e.newDocument(a)
	} else {
		err = item.checkRoom()
	}
	if err != nil {
		return Entry{}, err
	}
	d := item.Document
	d.Files = append(d.Files, f)
	if err := stored.Keep(e.tx); err != nil {
		return Entry{}, err
	}
	err = e.tx.Exec(`INSERT INTO files (workspace_id, id, document_id, name, mime_type, size, sha256, content_status, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`, d.workspace, f.ID, d.ID, f.Name, f.Type, f.Size, f.SHA256, string(f.Status), f.CreatedAt).Error
	if err != nil {
		return Entry{}, err
	}

	if e.item.Document == nil {
		item.File = nil // what was added is the document
	}
	if err := e.save(item, added, ""); err != nil {
		return Entry{}, err
	}
	if err := e.tx.Enqueue(ExtractJob{Workspace: d.workspace, File: f.ID}); err != nil {
		return Entry{}, err
	}
	entry = Entry{ID: d.Ref(), Record: ref.ToRecord(e.record), Files: []FileInfo{f.Info()}, Folders: made}
	if item.File == nil || e.mayRead() {
		entry.Title, entry.FolderPath, entry.Files = d.Title, d.Folder, d.Infos()
	}
	return entry, e.audit("file.attach", d.Ref(), f.Ref())
}

func (i Item) checkRoom() error {
	if len(i.Document.Files) >= MaxFiles {
		return fault.New(fault.TooLarge, "A document holds at most %d files.", MaxFiles).Then("attach the file to the record, as a new document")
	}
	return i.checkLive()
}

func (e *editor) newDocument(a attachment) (d *Document, made []string, err error) {
	var count int64
	if err := e.tx.Table("documents").Where("workspace_id = ? AND record_id = ? AND trashed_at IS NULL", e.p.Workspace.ID, e.record).Count(&count).Error; err != nil {
		return nil, nil, err
	}
	if count >= MaxDocuments {
		return nil, nil, fault.New(fault.TooLarge, "A drive holds at most %d documents.", MaxDocuments).Then("add the file to a document, or delete one")
	}
	d = &Document{ID: db.NewID(), RecordID: e.record, Title: cmp.Or(a.Title, a.Name), CreatedAt: e.now, workspace: e.p.Workspace.ID, object: e.object.ID}
	if d.Folder, made, err = e.makeFolder(FieldFolder, a.Folder); err != nil {
		return nil, nil, err
	}
	return d, made, e.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`INSERT INTO documents (workspace_id, id, record_id, object_id, folder, title, version, created_at, updated_at)
			VALUES ($1, $2, $3, $4, $5, $6, 0, $7, $7)`, d.workspace, d.ID, d.RecordID, d.object, d.Folder, d.Title, e.now)
	})
}
