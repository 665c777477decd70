package views

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

const (
	iconFolder Glyph = "M1.8 3.2h4.4l1.6 1.8h6.4v7.8H1.8Z"

	// panelDocuments keeps a full drive from taking over its record's page.
	panelDocuments = 20
	pageDocuments  = 50
)

// DriveView is a record's drive, open at one folder.
type DriveView struct {
	document.Drive

	Record record.Record
	Folder string
	// Page and TrashPage count from 1. One that does not exist is the nearest that does.
	Page, TrashPage int
	// Form is the one that was refused, if any was.
	Form Form
}

// DocumentView is one document, with the start of the text of one of its files.
type DocumentView struct {
	DriveView

	Document  *document.Document
	Previewed *document.File
	Preview   string
}

// FolderPath returns the address of the page that shows a folder. The top one is on the record's.
func FolderPath(p access.Principal, r record.Record, folder string) string {
	if folder == document.Root {
		return WorkspacePath(p.Workspace.Slug, "objects", r.Object.Name, "records", r.ID.ID.String()) + "#drive"
	}
	return WorkspacePath(p.Workspace.Slug, "drives", r.ID.ID.String()) + "?" + url.Values{"folder": {folder}}.Encode()
}

func (v DriveView) href(ctx context.Context, folder string) string {
	return FolderPath(frameOf(ctx).Principal, v.Record, folder)
}

// action returns the address of one of the open folder's forms.
func (v DriveView) action(ctx context.Context, segments ...string) string {
	return here(ctx, append([]string{"drives", v.Record.ID.ID.String()}, segments...)...) + "?" + url.Values{"folder": {v.Folder}}.Encode()
}

func (v DriveView) can(ctx context.Context, action access.Action) bool {
	return frameOf(ctx).Principal.Can(action, v.Record.Object.Name)
}

func (v DriveView) subfolders() []string {
	return slices.DeleteFunc(slices.Clone(v.Folders), func(folder string) bool { return document.Parent(folder) != v.Folder })
}

func (v DriveView) documents() []*document.Document {
	return slices.DeleteFunc(slices.Clone(v.Documents), func(d *document.Document) bool { return d.Folder != v.Folder })
}

// drivePart is one page of a drive's list.
type drivePart[Item any] struct {
	items                   []Item
	summary, previous, next string
}

// partOf returns a page of all. Its neighbours are at address, followed by their number.
func partOf[Item any](all []Item, page, size int, address string) (part drivePart[Item]) {
	last := max(1, (len(all)+size-1)/size)
	page = max(1, min(page, last))
	from, to := (page-1)*size, min(page*size, len(all))
	if part.items = all[from:to]; last > 1 {
		part.summary = Number(from+1) + "–" + Number(to) + " of " + Number(len(all))
	}
	if page > 1 {
		part.previous = address + strconv.Itoa(page-1)
	}
	if page < last {
		part.next = address + strconv.Itoa(page+1)
	}
	return part
}

func (v DriveView) isEmpty() bool { return len(v.subfolders())+len(v.documents()) == 0 }

func (v DriveView) summary(folder string) string {
	count := 0
	for _, d := range v.Documents {
		if document.Within(d.Folder, folder) {
			count++
		}
	}
	if count == 0 {
		return "No documents"
	}
	return Count(count, "document", "documents")
}

// trail links to the record and to each folder down to the given one.
func (v DriveView) trail(ctx context.Context, folder string) []Link {
	if folder == document.Root {
		return []Link{{v.Record.Object.Label, objectPath(ctx, v.Record.Object.Name)}, {v.Record.Title, v.href(ctx, folder)}}
	}
	return append(v.trail(ctx, document.Parent(folder)), Link{path.Base(folder), v.href(ctx, folder)})
}

func (v DriveView) title() string {
	if v.Folder == document.Root {
		return "Drive"
	}
	return path.Base(v.Folder)
}

// destinations are the drive's folders, without one that is being moved.
func (v DriveView) destinations(moving string) []Option {
	options := []Option{{Value: document.Root, Label: "Top of the drive"}}
	for _, folder := range v.Folders {
		if moving == "" || !document.Within(folder, moving) {
			options = append(options, Option{Value: folder, Label: strings.ReplaceAll(folder[1:], "/", " / ")})
		}
	}
	return options
}

// formFor returns the refused form if it is the one with this id, and otherwise a fresh one whose field holds value.
func (v DriveView) formFor(id, field, value string) Form {
	if v.Form.Has("form", id) {
		return v.Form
	}
	return Form{Values: url.Values{field: {value}}}
}

func (v DocumentView) path(ctx context.Context, segments ...string) string {
	return here(ctx, append([]string{"documents", v.Document.ID.String()}, segments...)...)
}

func (v DocumentView) fileAction(ctx context.Context, f *document.File, purpose string) string {
	return v.path(ctx) + "?" + url.Values{"file": {f.Ref().String()}, "for": {purpose}}.Encode()
}

func (v DocumentView) detached() (items []document.Item) {
	for _, f := range v.Document.Detached {
		items = append(items, document.Item{Document: v.Document, File: f})
	}
	return items
}

func fileSize(bytes int64) string {
	switch {
	case bytes < 1<<10:
		return Count(bytes, "byte", "bytes")
	case bytes < 1000<<10:
		return fmt.Sprintf("%.0f KB", float64(bytes)/(1<<10))
	default:
		return fmt.Sprintf("%.1f MB", float64(bytes)/(1<<20))
	}
}
