package document

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/blob"
	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// Located is an item with the record whose drive it is in.
type Located struct {
	Item

	Record record.Record
}

// Found is the documents and files that Find found, by id.
type Found map[uuid.UUID]Located

// Find returns those of the documents and files that p may read, in two round trips.
func (s *Service) Find(ctx context.Context, p access.Principal, ids []uuid.UUID) (Found, error) {
	var documents []*Document
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		query{where: owning, ids: ids, shortTexts: true}.queue(batch, p.Workspace.ID, &documents)
	})
	if err != nil {
		return nil, fmt.Errorf("read documents: %w", err)
	}
	owners := make([]uuid.UUID, len(documents))
	for i, d := range documents {
		owners[i] = d.RecordID
	}
	records, err := s.records.Find(ctx, p, owners)
	if err != nil {
		return nil, err
	}
	found := Found{}
	for id, item := range itemsOf(documents) {
		if r, err := records.Get(item.Document.RecordID); err == nil {
			found[id] = Located{item, r}
		}
	}
	return found, nil
}

// Get returns one of the items, or the refusal for one that is missing, hidden, of another kind or in the trash.
func (f Found) Get(asked ref.Ref) (Located, error) {
	item, ok := f[asked.ID]
	switch {
	case !ok:
		return Located{}, errMissing(asked.Kind)
	case item.Ref() != asked:
		return Located{}, WrongKind(asked, item.Ref(), "read")
	}
	return item, item.checkLive()
}

// Get returns one document or file that p may read and that is not in the trash.
func (s *Service) Get(ctx context.Context, p access.Principal, asked ref.Ref) (Located, error) {
	found, err := s.Find(ctx, p, []uuid.UUID{asked.ID})
	if err != nil {
		return Located{}, err
	}
	return found.Get(asked)
}

// Opened is a file and its bytes, which are fetched as they are read.
type Opened struct {
	Located

	Content io.ReadSeeker
}

// Open returns a file that p may read, by either mcp:read or drive:read. Its content can be read until ctx ends.
func (s *Service) Open(ctx context.Context, p access.Principal, id uuid.UUID) (Opened, error) {
	item, err := s.Get(ctx, p.InDrive(), ref.Ref{Kind: ref.File, ID: id})
	if err != nil {
		return Opened{}, err
	}
	return Opened{item, item.blob().Open(ctx, s.db)}, nil
}

func (i Item) blob() blob.Blob {
	return blob.Blob{Workspace: i.Document.workspace, ID: i.File.ID, Size: i.File.Size}
}

// Text returns f's extracted text from a byte offset on: at least limit bytes, or else all the rest.
// The document is one that Find gave.
func (s *Service) Text(ctx context.Context, d *Document, f *File, offset, limit int) (string, error) {
	offset = max(0, min(offset, f.TextBytes))
	if len(f.shortText) == f.TextBytes {
		return f.shortText[offset:], nil
	}
	const longestRune = 4
	var text []byte
	err := s.db.TenantBatch(ctx, d.workspace, func(batch *pgx.Batch) {
		batch.Queue(`SELECT substr(convert_to(content, 'UTF8'), $3 + 1, $4) FROM files WHERE workspace_id = $1 AND id = $2`,
			d.workspace, f.ID, offset, limit+longestRune).QueryRow(func(row pgx.Row) error { return row.Scan(&text) })
	})
	if db.IsNoRows(err) {
		return "", errMissing(ref.File)
	}
	return strings.ToValidUTF8(string(text), ""), err
}

// Drive is what hangs on one record.
type Drive struct {
	// Folders are paths, each after its parent.
	Folders []string
	// Documents are in order of folder and title, and Trash is newest first.
	Documents []*Document
	Trash     []Item
}

// Drive returns the drive of one record that p may read.
func (s *Service) Drive(ctx context.Context, p access.Principal, r record.Record) (Drive, error) {
	drives, err := s.Drives(ctx, p, record.Found{r.ID.ID: r})
	return drives[r.ID.ID], err
}

// Drives returns the drives of those of the records that p may read, in one round trip.
func (s *Service) Drives(ctx context.Context, p access.Principal, records record.Found) (map[uuid.UUID]Drive, error) {
	var ids []uuid.UUID
	for id, r := range records {
		if r.TrashedAt == nil && p.Can(access.Read, r.Object.Name) {
			ids = append(ids, id)
		}
	}
	var folders []folder
	var documents []*Document
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		queueFolders(batch, p.Workspace.ID, ids, &folders)
		query{where: onRecords, ids: ids}.queue(batch, p.Workspace.ID, &documents)
	})
	if err != nil {
		return nil, fmt.Errorf("read drives: %w", err)
	}

	drives := make(map[uuid.UUID]Drive, len(ids))
	for _, f := range folders {
		drive := drives[f.RecordID]
		drive.Folders = append(drive.Folders, f.Path)
		drives[f.RecordID] = drive
	}
	for _, d := range documents {
		drives[d.RecordID] = drives[d.RecordID].with(d)
	}
	for _, drive := range drives {
		drive.sort()
	}
	return drives, nil
}

func (drive Drive) with(d *Document) Drive {
	if d.TrashedAt != nil {
		drive.Trash = append(drive.Trash, Item{Document: d})
		return drive
	}
	drive.Documents = append(drive.Documents, d)
	for _, f := range d.Detached {
		drive.Trash = append(drive.Trash, Item{d, f})
	}
	return drive
}

func (drive Drive) sort() {
	byName := func(a, b string) int { return strings.Compare(search.Fold(a), search.Fold(b)) }
	byPath := func(a, b string) int { return slices.CompareFunc(namesIn(a), namesIn(b), byName) }
	slices.SortStableFunc(drive.Folders, byPath)
	slices.SortStableFunc(drive.Documents, func(a, b *Document) int { return cmp.Or(byPath(a.Folder, b.Folder), byName(a.Title, b.Title)) })
	slices.SortStableFunc(drive.Trash, func(a, b Item) int { return b.TrashedAt().Compare(*a.TrashedAt()) })
}
