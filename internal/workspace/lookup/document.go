package lookup

import (
	"context"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// leastText keeps a read moving even when a document's list of files fills most of an answer.
const leastText = 500

type documentResult struct {
	Ref        ref.Ref             `json:"ref"`
	Title      string              `json:"title"`
	Record     ref.Ref             `json:"record"`
	Object     string              `json:"object"`
	FolderPath string              `json:"folderPath"`
	Files      []document.FileInfo `json:"files"`
	Status     document.Status     `json:"contentStatus"`
	Note       string              `json:"contentNote,omitzero"`
	Text       string              `json:"text,omitzero"`
	// Continued and Truncated are as in a record's result.
	Continued string    `json:"continued,omitzero"`
	Truncated []string  `json:"truncated,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

type fileResult struct {
	Ref       ref.Ref         `json:"ref"`
	Filename  string          `json:"filename"`
	Type      string          `json:"mime_type"`
	Size      int64           `json:"size"`
	SHA256    string          `json:"sha256"`
	Document  ref.Ref         `json:"document"`
	Record    ref.Ref         `json:"record"`
	Status    document.Status `json:"contentStatus"`
	Note      string          `json:"contentNote,omitzero"`
	URL       string          `json:"url"`
	ExpiresAt time.Time       `json:"expires_at"`
}

// items looks for every id of the Read among documents and files, the first time that one is needed.
func (rd *reading) items(ctx context.Context) (_ document.Found, err error) {
	if rd.inDrives == nil {
		rd.inDrives, err = rd.documents.Find(ctx, rd.p, rd.ids)
	}
	return rd.inDrives, err
}

// refuseItem is nil unless the id in a reference of another kind is that of a document or a file.
func (rd *reading) refuseItem(ctx context.Context, asked ref.Ref) error {
	items, err := rd.items(ctx)
	if item, ok := items[asked.ID]; ok && item.Ref() != asked {
		return wrongKind(asked, item.Ref())
	}
	return err
}

func (rd *reading) item(ctx context.Context, asked ref.Ref, from recordPart) (jsontext.Value, recordPart, error) {
	if _, isRecord := rd.found[asked.ID]; isRecord {
		return nil, recordPart{}, wrongKind(asked, ref.ToRecord(asked.ID))
	}
	items, err := rd.items(ctx)
	if err != nil {
		return nil, recordPart{}, err
	}
	item, err := items.Get(asked)
	switch {
	case err != nil:
		return nil, recordPart{}, rd.explainMissing(ctx, asked, err)
	case item.File == nil:
		return rd.document(ctx, item, from)
	}
	f := item.File
	result := fileResult{
		Ref: asked, Filename: f.Name, Type: f.Type, Size: f.Size, SHA256: hex.EncodeToString(f.SHA256),
		Document: item.Document.Ref(), Record: item.Record.ID, Status: f.Status, Note: f.Status.Explain(),
	}
	result.URL, result.ExpiresAt = rd.documents.Link(rd.p, f)
	return encode(result), recordPart{}, nil
}

// document reads a place's Attribute as the index of a file.
func (rd *reading) document(ctx context.Context, item document.Located, from recordPart) (jsontext.Value, recordPart, error) {
	d := item.Document
	if from.Version != 0 && from.Version != d.Version {
		return nil, recordPart{}, fault.New(fault.StaleVersion, "The document has changed since its first part was read.").Then("read %s with no cursor", d.Ref())
	}
	result := documentResult{
		Ref: d.Ref(), Title: d.Title, Record: item.Record.ID, Object: item.Record.Object.Name, FolderPath: d.Folder, Files: d.Infos(),
		Status: d.Status(), Note: d.Status().Explain(), CreatedAt: d.CreatedAt, UpdatedAt: d.UpdatedAt,
	}
	if from.Version != 0 {
		result.Continued = "text"
	}
	text, rest, err := rd.text(ctx, d, from, max(valuesBudget-len(encode(result)), leastText))
	if result.Text = text; rest != (recordPart{}) {
		result.Truncated = []string{"text"}
	}
	return encode(result), rest, err
}

// text returns as much of d's text as takes room bytes of JSON. Of several files, each starts with its name.
func (rd *reading) text(ctx context.Context, d *document.Document, from recordPart, room int) (string, recordPart, error) {
	var text strings.Builder
	for i, f := range d.Files {
		offset := 0
		if i < from.Attribute || f.TextBytes == 0 {
			continue
		} else if i == from.Attribute {
			offset = from.Offset
		}
		if room < leastText {
			return text.String(), recordPart{Version: d.Version, Attribute: i}, nil
		}
		content, err := rd.documents.Text(ctx, d, f, offset, room)
		if err != nil {
			return "", recordPart{}, err
		}
		part, heading := cursor.Head(content, room), ""
		if offset == 0 && len(d.Files) > 1 {
			heading = "\n\n=== " + f.Name + " ===\n\n"
		}
		text.WriteString(heading + part)
		if shown := offset + len(part); shown < f.TextBytes {
			return text.String(), recordPart{Version: d.Version, Attribute: i, Offset: shown}, nil
		}
		room -= len(encode(heading + part))
	}
	return text.String(), recordPart{}, nil
}

type driveResult struct {
	Folders   []jsontext.Value `json:"folders"`
	Documents []jsontext.Value `json:"documents"`
	Trash     []jsontext.Value `json:"trash,omitempty"`
}

type listedDocument struct {
	ID         ref.Ref             `json:"id"`
	Title      string              `json:"title"`
	FolderPath string              `json:"folderPath"`
	Files      []document.FileInfo `json:"files"`
}

type trashedItem struct {
	ID              ref.Ref   `json:"id"`
	Title           string    `json:"title"`
	RestorableUntil time.Time `json:"restorable_until"`
}

// addDrive adds as much of a record's drive as fits after its values, which stopped at rest, and returns where it had to stop.
func (rd *reading) addDrive(ctx context.Context, result *recordResult, from, rest recordPart) (_ recordPart, err error) {
	if !slices.Contains(rd.include, Drive) {
		return rest, nil
	}
	if rest == (recordPart{}) {
		if rd.drives == nil {
			if rd.drives, err = rd.documents.Drives(ctx, rd.p, rd.found); err != nil {
				return rest, err
			}
		}
		room := budget - len(encode(result))
		var shown int
		if result.Drive, shown = listDrive(rd.drives[result.Ref.ID], from.Drive, room); shown < 0 {
			return rest, nil
		}
		rest = recordPart{Version: result.Version, Attribute: pastValues, Drive: shown}
	}
	result.Truncated = append(result.Truncated, string(Drive))
	return rest, nil
}

// pastValues is beyond the last attribute of any object.
const pastValues = 1 << 20

// listDrive lists folders, documents and the trash, after the first skip of them. next is -1 once all are shown.
func listDrive(drive document.Drive, skip, room int) (result *driveResult, next int) {
	result = &driveResult{}
	add := func(list *[]jsontext.Value, entry jsontext.Value) {
		if room -= len(entry) + len(","); room >= 0 {
			*list, next = append(*list, entry), next+1
		}
	}
	next = skip
	folders, documents := len(drive.Folders), len(drive.Documents)
	for i := max(skip, 0); i < folders+documents+len(drive.Trash); i++ {
		switch {
		case i < folders:
			add(&result.Folders, encode(drive.Folders[i]))
		case i < folders+documents:
			d := drive.Documents[i-folders]
			add(&result.Documents, encode(listedDocument{ID: d.Ref(), Title: d.Title, FolderPath: d.Folder, Files: d.Infos()}))
		default:
			item := drive.Trash[i-folders-documents]
			add(&result.Trash, encode(trashedItem{ID: item.Ref(), Title: item.Name(), RestorableUntil: item.RestorableUntil()}))
		}
		if room < 0 {
			return result, next
		}
	}
	return result, -1
}
