// Package drive shows the files on a workspace's records to the drive module. It owns
// no table and decides nothing: the document service does, by each record's object.
package drive

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

var groupedNote = fmt.Sprintf("More than %d files match, so they are ranked that many at a time, starting with those whose names have every word. "+
	"A better match may be on a much later page: add a word to narrow the search.", search.GroupSize)

// Service is the drive module.
type Service struct {
	records   *record.Service
	documents *document.Service
}

// New returns a Service over records and their documents.
func New(records *record.Service, documents *document.Service) *Service {
	return &Service{records: records, documents: documents}
}

// File is a file, and where it is.
type File struct {
	document.FileInfo

	Document   Holder    `json:"document"`
	Record     Holder    `json:"record"`
	FolderPath string    `json:"folderPath"`
	CreatedAt  time.Time `json:"createdAt"`
	Snippet    string    `json:"snippet,omitzero"`
}

// Holder is the document or the record that a file is in.
type Holder struct {
	ID     ref.Ref `json:"id"`
	Object string  `json:"object,omitzero"`
	Title  string  `json:"title"`
}

func fileOf(item document.Located) File {
	d, r := item.Document, item.Record
	return File{
		FileInfo: item.File.Info(), FolderPath: d.Folder, CreatedAt: item.File.CreatedAt.Truncate(time.Second),
		Document: Holder{ID: d.Ref(), Title: d.Title}, Record: Holder{ID: r.ID, Object: r.Object.Name, Title: label.Clip(r.Title, label.MaxLength)},
	}
}

// Query asks for the files whose name or text has every word of Text, or else for those of one record.
type Query struct {
	Text, Record string
	Objects      []string
	Limit        int    `json:"-"`
	Cursor       string `json:"-"`
}

// Files is one page of files.
type Files struct {
	Files []File `json:"files"`
	// Note says so if the files are not the best of all that match.
	Note       string `json:"note,omitzero"`
	NextCursor string `json:"next_cursor,omitzero"`
}

// Search returns the best matches first, or a record's files by folder and title.
func (s *Service) Search(ctx context.Context, p access.Principal, q Query) (page Files, err error) {
	offset, err := cursor.Decode[uint32](q, q.Cursor)
	if err != nil {
		return page, err
	}
	var files []File
	var places []int // how many files come before each
	switch hasText := strings.TrimSpace(q.Text) != ""; {
	case hasText == (q.Record != ""):
		return page, fault.New(fault.ValueInvalid, "Give either query or recordId.")
	case hasText:
		files, places, page.Note, err = s.matching(ctx, p.InDrive(), q, int(offset))
	default:
		files, places, err = s.onRecord(ctx, p.InDrive(), q.Record, int(offset))
	}
	if err != nil {
		return page, reworded(err)
	}
	shown := cursor.Fit(files, q.Limit, cursor.Budget)
	if page.Files = files[:shown]; shown < len(places) {
		page.NextCursor, err = cursor.Encode(q, places[shown])
	}
	return page, err
}

func (s *Service) matching(ctx context.Context, p access.Principal, q Query, offset int) (files []File, places []int, note string, err error) {
	hits, err := s.records.Search(ctx, p, record.Search{
		Text: q.Text, Objects: q.Objects, Kinds: []ref.Kind{ref.File}, InGroups: true, Limit: q.Limit + 1, Offset: offset,
	})
	if err != nil {
		return nil, nil, "", err
	}
	if len(hits) > 0 && hits[0].Grouped {
		note = groupedNote
	}
	ids := make([]uuid.UUID, len(hits))
	for i, hit := range hits {
		ids[i] = hit.ID.ID
	}
	found, err := s.documents.Find(ctx, p, ids)
	for i, hit := range hits {
		if item, err := found.Get(hit.ID); err == nil { // or it has gone since the search
			file := fileOf(item)
			file.Snippet = hit.Snippet
			files, places = append(files, file), append(places, offset+i)
		}
	}
	if len(hits) > q.Limit {
		places = append(places, offset+len(hits))
	}
	return files, places, note, err
}

func (s *Service) onRecord(ctx context.Context, p access.Principal, name string, offset int) (files []File, places []int, err error) {
	asked, err := parse("recordId", name, ref.Record)
	if err != nil {
		return nil, nil, err
	}
	r, err := s.records.Get(ctx, p, asked.ID)
	if err != nil {
		return nil, nil, err
	}
	drive, err := s.documents.Drive(ctx, p, r)
	for _, d := range drive.Documents {
		for _, f := range d.Files {
			files, places = append(files, fileOf(document.Located{Item: document.Item{Document: d, File: f}, Record: r})), append(places, len(places))
		}
	}
	offset = min(offset, len(files))
	return files[offset:], places[offset:], err
}

// Info is a file with a link to its bytes, and one part of its text.
type Info struct {
	File

	SHA256     string    `json:"sha256"`
	URL        string    `json:"url"`
	ExpiresAt  time.Time `json:"expiresAt"`
	Note       string    `json:"contentNote,omitzero"`
	Text       string    `json:"text,omitzero"`
	NextCursor string    `json:"next_cursor,omitzero"`
}

// Info returns one file.
func (s *Service) Info(ctx context.Context, p access.Principal, name, token string) (Info, error) {
	asked, err := parse("fileId", name, ref.File)
	if err != nil {
		return Info{}, err
	}
	offset, err := cursor.Decode[uint32](asked, token)
	if err != nil {
		return Info{}, err
	}
	item, err := s.documents.Get(ctx, p.InDrive(), asked)
	if err != nil {
		return Info{}, reworded(err)
	}
	f := item.File
	info := Info{File: fileOf(item), SHA256: hex.EncodeToString(f.SHA256), Note: f.Status.Explain()}
	info.URL, info.ExpiresAt = s.documents.Link(p, f)
	text, err := s.documents.Text(ctx, item.Document, f, int(offset), cursor.Budget)
	if err != nil {
		return Info{}, reworded(err)
	}
	info.Text = cursor.Head(text, cursor.Budget-cursor.Size(info))
	if shown := int(offset) + len(info.Text); shown < f.TextBytes {
		info.NextCursor, err = cursor.Encode(asked, shown)
	}
	return info, err
}

// Upload says which file goes where.
type Upload struct {
	// Target is a record, which gets a new document, or a document, which gets another file.
	Target, FolderPath string
	File               document.Source
	IdempotencyKey     string
}

// Uploaded is a new file. Its folder is left out if that would show what the caller may not read.
type Uploaded struct {
	document.FileInfo

	Document   ref.Ref `json:"documentId"`
	Record     ref.Ref `json:"recordId"`
	FolderPath string  `json:"folderPath,omitzero"`
}

// Upload stores a file. It needs the right to update the record.
func (s *Service) Upload(ctx context.Context, p access.Principal, in Upload) (Uploaded, error) {
	target, err := parse("recordId", in.Target, ref.Record, ref.Document)
	if err != nil {
		return Uploaded{}, err
	}
	entry, err := s.documents.Organize(ctx, p.InDrive(), document.Request{
		Action: document.Attach, Target: target.String(), File: in.File, FolderPath: in.FolderPath, IdempotencyKey: in.IdempotencyKey,
	})
	if err != nil {
		return Uploaded{}, reworded(err)
	}
	return Uploaded{FileInfo: entry.Files[len(entry.Files)-1], Document: entry.ID, Record: entry.Record, FolderPath: entry.FolderPath}, nil
}

// parse reads a reference of one of the kinds. A bare id is of the first.
func parse(field, text string, kinds ...ref.Kind) (ref.Ref, error) {
	if named, err := ref.Parse(text); err == nil && slices.Contains(kinds, named.Kind) {
		return named, nil
	}
	id, err := ref.ParseID(field, kinds[0], text, "drive_search_files")
	return ref.Ref{Kind: kinds[0], ID: id}, err
}

// reworded keeps a refusal from pointing to the workspace verbs, which the caller may not have.
func reworded(err error) error {
	refusal, ok := fault.As(err)
	switch {
	case !ok:
		return err
	case refusal.Code == fault.NotFound:
		return refusal.Then("drive_search_files")
	}
	return refusal.Then("")
}
