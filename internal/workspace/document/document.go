// Package document keeps each record's drive: folders, documents and their files.
//
// A document is a titled group of files. Everything in a drive answers to its
// record's object, and is hidden while the record is. Changes to one drive take
// turns, by holding the record.
package document

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// The limits of a drive. They count what is not in the trash, and a merge or a restore may pass them.
const (
	MaxDocuments = 1000
	MaxFolders   = 200
	// MaxFiles is for each document.
	MaxFiles = 20
)

// Config is what a Service is made of.
type Config struct {
	DB      *db.DB
	Records *record.Service
	PDFs    *pdfengine.Pool
	// Secret seals download links, and LinkTo gives the address that takes such a token.
	Secret secret.Ring
	LinkTo func(token string) string
}

// Service reads and changes drives. Every method with a principal authorises it.
type Service struct {
	db      *db.DB
	records *record.Service
	pdfs    *pdfengine.Pool
	secret  secret.Ring
	linkTo  func(string) string
	mail    MailFiles
	keepers map[string]Keeper
}

// New returns a Service, whose drives follow their records from now on.
func New(config Config) *Service {
	s := &Service{db: config.DB, records: config.Records, pdfs: config.PDFs, secret: config.Secret, linkTo: config.LinkTo, keepers: map[string]Keeper{}}
	s.records.Attach("drive", follower{s})
	return s
}

// Document is a titled group of files.
type Document struct {
	ID, RecordID uuid.UUID
	Title        string
	// Folder is a path such as /Contracts/2026, or Root.
	Folder string
	// Version rises whenever the document's text may have changed.
	Version              int
	CreatedAt, UpdatedAt time.Time
	TrashedAt            *time.Time
	// Files are in the order that they were added. Detached are those in the trash.
	Files, Detached []*File

	workspace, object uuid.UUID
	hidden            bool
}

// File is one stored file. Its bytes never change.
type File struct {
	ID         uuid.UUID
	Name, Type string
	Size       int64
	SHA256     []byte
	Status     Status
	// TextBytes is the length of the extracted text.
	TextBytes int
	CreatedAt time.Time
	TrashedAt *time.Time

	// shortText is the whole text, if it came with the file.
	shortText string
}

// Ref returns the reference to d.
func (d *Document) Ref() ref.Ref { return ref.Ref{Kind: ref.Document, ID: d.ID} }

// Ref returns the reference to f.
func (f *File) Ref() ref.Ref { return ref.Ref{Kind: ref.File, ID: f.ID} }

// Status is Pending while any file is, Partial or Ready if any has text, and otherwise the first file's reason.
func (d *Document) Status() Status {
	for _, status := range []Status{Pending, Partial, Ready} {
		if slices.ContainsFunc(d.Files, func(f *File) bool { return f.Status == status }) {
			return status
		}
	}
	if len(d.Files) == 0 {
		return Empty
	}
	return d.Files[0].Status
}

// Size is the bytes in d's files.
func (d *Document) Size() (size int64) {
	for _, f := range d.Files {
		size += f.Size
	}
	return size
}

// Item is a document, or with File one of its files.
type Item struct {
	Document *Document
	File     *File
}

// Ref returns the reference to the item.
func (i Item) Ref() ref.Ref {
	if i.File != nil {
		return i.File.Ref()
	}
	return i.Document.Ref()
}

// Name is a file's name or a document's title.
func (i Item) Name() string {
	if i.File != nil {
		return i.File.Name
	}
	return i.Document.Title
}

// TrashedAt is nil unless the item itself is in the trash.
func (i Item) TrashedAt() *time.Time {
	if i.File != nil {
		return i.File.TrashedAt
	}
	return i.Document.TrashedAt
}

// RestorableUntil is when an item in the trash will be erased.
func (i Item) RestorableUntil() time.Time {
	return i.TrashedAt().Add(record.TrashRetention).Truncate(time.Second)
}

// checkLive refuses an item that is in the trash, alone or with its document.
func (i Item) checkLive() error {
	switch {
	case i.Document.TrashedAt != nil:
		return errInTrash(i.Document.Ref())
	case i.TrashedAt() != nil:
		return errInTrash(i.Ref())
	}
	return nil
}

// items returns d and then each of its files, in the trash or not.
func (d *Document) items() []Item {
	items := []Item{{Document: d}}
	for _, f := range slices.Concat(d.Files, d.Detached) {
		items = append(items, Item{d, f})
	}
	return items
}

// errMissing names no id, so that what is hidden and what does not exist give the same bytes.
func errMissing(kind ref.Kind) error {
	return fault.New(fault.NotFound, "There is no such %s.", kind).Then("search")
}

func errInTrash(r ref.Ref) error {
	return fault.New(fault.NotFound, "The %s is in the trash.", r.Kind).Then(`write with action "restore" and refs [%q]`, r)
}

// WrongKind refuses a reference whose id is that of actual, which the caller may read.
func WrongKind(asked, actual ref.Ref, verb string) error {
	return fault.New(fault.WrongKind, "This id is that of a %s, not of a %s: %s %s instead.", actual.Kind, asked.Kind, verb, actual).
		Then("%s %s", verb, actual)
}
