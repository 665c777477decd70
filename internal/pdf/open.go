package pdf

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/blob"
	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/document"
)

// Pictures for a model are as large as it can take without scaling them down.
const (
	// DPI is their resolution.
	DPI     = 100
	maxSide = 1568
)

// Opening asks for a new session from Source, or for another look at one by its DocID or a Cursor.
type Opening struct {
	Source        *document.Source
	DocID, Cursor string
	// Pages are those to draw and to give the text of. Nil is the first, or none with a Cursor.
	Pages []int
}

// place is where a listing goes on: so many items into the fields, the added texts and then the printed text of Pages.
type place struct {
	DocID string `json:"d"`
	Pages []int  `json:"p"`
	// Only says that the fields are just those on Pages, since a second look is at a page.
	Only   bool `json:"f,omitzero"`
	Offset int  `json:"o"`
}

const cursorPurpose = "pdf"

func viewOf(pages []int) pdfengine.View {
	pages = slices.Compact(slices.Sorted(slices.Values(pages)))
	return pdfengine.View{Draw: pages, DPI: DPI, MaxSide: maxSide}
}

func checkPages(pages []int, count int) error {
	for _, page := range pages {
		if page < 1 || page > count {
			return fault.New(fault.ValueInvalid, "There is no page %d to render: pages count from 1, and the last is %d.", page, count)
		}
	}
	return nil
}

// Open describes a PDF. A source needs the right that reads it.
func (s *Service) Open(ctx context.Context, p access.Principal, ask Opening) (Description, error) {
	at, err := cursor.Decode[place](cursorPurpose, ask.Cursor)
	if err = cmp.Or(requireTools(p), err); err != nil {
		return Description{}, err
	}
	only := ask.DocID != "" && len(ask.Pages) > 0
	if ask.Cursor == "" && ask.Pages == nil {
		ask.Pages = []int{1}
	}
	if len(ask.Pages) > 0 && slices.Min(ask.Pages) < 1 {
		return Description{}, fault.New(fault.ValueInvalid, "There is no page %d to render: pages count from 1.", slices.Min(ask.Pages))
	}
	view := viewOf(ask.Pages)
	if ask.Cursor == "" {
		at = place{DocID: ask.DocID, Pages: view.Draw, Only: only}
	}
	view.Read = at.Pages

	var found *session
	var sight pdfengine.Sight
	switch {
	case ask.Cursor == "" && (ask.Source == nil) == (ask.DocID == ""):
		err = fault.New(fault.ValueInvalid, "Give either source, to open a PDF, or doc_id, to look at one again.")
	case at.DocID == "":
		found, sight, err = s.start(ctx, p, *ask.Source, view)
	default:
		if found, err = s.own(ctx, p, at.DocID); err == nil {
			sight, err = s.look(ctx, found, view)
		}
	}
	if err != nil {
		return Description{}, err
	}
	return s.describe(p, found, sight, at)
}

func (s *Service) look(ctx context.Context, at *session, view pdfengine.View) (pdfengine.Sight, error) {
	if err := checkPages(view.Draw, len(at.Outline.Pages)); err != nil || len(view.Draw)+len(view.Read) == 0 {
		return pdfengine.Sight{}, err
	}
	sealed := at.sealed
	if at.withheld() {
		// The assistant may have written the PDF, with a box that repeats a private field under another name.
		sealed = nil
	}
	file, err := s.content(ctx, at, at.appendix, sealed)
	if err != nil {
		return pdfengine.Sight{}, err
	}
	sight, err := s.engine.Look(at.turn(ctx), file, view)
	return sight, refusalFor(err)
}

func (s *Service) start(ctx context.Context, p access.Principal, source document.Source, view pdfengine.View) (_ *session, sight pdfengine.Sight, err error) {
	upload, err := s.documents.Resolve(ctx, p, source)
	if err != nil {
		return nil, sight, err
	}
	made := &session{workspace: p.Workspace.ID, member: p.Member.ID, credential: p.Credential.ID, status: Open, spare: true}
	if made.filename, err = pdfName(cmp.Or(upload.Name, "document")); err != nil {
		return nil, sight, err
	}
	file, err := io.ReadAll(io.LimitReader(upload.Content, blob.MaxSize+1))
	if err != nil {
		return nil, sight, err
	} else if len(file) > blob.MaxSize {
		return nil, sight, blob.ErrTooLarge
	}
	found, sight, err := s.engine.Inspect(made.turn(ctx), file, view)
	if err != nil {
		return nil, sight, refusalFor(err)
	}
	if err := checkPages(view.Draw, len(found.Outline.Pages)); err != nil {
		return nil, sight, err
	}
	if made.Outline, made.Repaired = found.Outline, found.Repaired != nil; made.Repaired {
		file = found.Repaired
	}
	return made, sight, s.insert(ctx, p, made, upload, file)
}

func (s *Service) insert(ctx context.Context, p access.Principal, made *session, from document.Upload, file []byte) error {
	work, err := json.Marshal(made.work, storedJSON)
	if err != nil {
		return err
	}
	stored, err := blob.Put(ctx, s.db, made.workspace, bytes.NewReader(file))
	if err != nil {
		return err
	}
	made.id = stored.ID
	err = s.db.Tenant(ctx, made.workspace, func(tx *db.Tx) error {
		if err := makeRoom(tx, made.credential); err != nil {
			return err
		}
		if err := stored.Keep(tx); err != nil {
			return err
		}
		err := tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`
				INSERT INTO pdf_sessions (workspace_id, id, member_id, credential_id, mailbox_id, file_id, filename, original_size,
				                          appendix, work, revision, state, spare, created_at, used_at)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, '', $9, 0, 'open', true, now(), now())`,
				made.workspace, made.id, made.member, made.credential, db.NullID(from.Mailbox), db.NullID(from.Original), made.filename, stored.Size, work)
		})
		if err != nil {
			return err
		}
		return audit.Append(tx, p, audit.Change{Action: "pdf.open", Targets: []string{made.ref()}})
	})
	if err != nil {
		stored.Discard(ctx, s.db)
	}
	return err
}

func pdfName(name string) (string, error) {
	if !strings.HasSuffix(strings.ToLower(strings.TrimSpace(name)), ".pdf") {
		name += ".pdf"
	}
	return document.CleanFilename("filename", name)
}
