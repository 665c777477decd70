package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/blob"
	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// Status is a session's state. The values are stored.
type Status string

// The states. A request that is declined or lapses makes its session Open again.
const (
	Open     Status = "open"
	Awaiting Status = "awaiting_signature"
	Signed   Status = "signed"
)

type session struct {
	work

	workspace, id, member, credential uuid.UUID
	// mailbox and file are where it came from, if anywhere.
	mailbox, file *uuid.UUID
	filename      string
	originalSize  int64
	appendix      []byte
	revision      int
	status        Status
	lapsesAt      *time.Time
	spare         bool
	// sealed follows appendix in a signed file.
	sealed []byte
}

// work is stored as JSON.
type work struct {
	Outline  pdfengine.Outline
	Repaired bool
	Entries  []entry
	// Texts counts those that were ever added, so that an id is never used twice.
	Texts int
	// Request is the last request for a signature.
	Request *request
}

// entry is one edit that stands.
type entry struct {
	acroform.Change

	TextID string
}

var storedJSON = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.OmitZeroStructFields(true))

func (s *session) ref() string { return "pdf:" + s.id.String() }

// turn is the context for the engine's work on a session.
func (s *session) turn(ctx context.Context) context.Context { return pdfengine.For(ctx, s.member) }

var errNoSession = fault.New(fault.NotFound, "There is no such PDF session. One belongs to the credential that opened it, and lasts %d days from its last change.", idleDays).Then("pdf_open")

const (
	// waits holds for a session whose request stands.
	waits         = `state = 'awaiting_signature' AND lapses_at > now()`
	statusColumn  = `CASE WHEN state = 'awaiting_signature' AND lapses_at <= now() THEN 'open' ELSE state END`
	selectSession = `
SELECT member_id, credential_id, mailbox_id, file_id, filename, original_size, appendix, work, revision, ` + statusColumn + `, lapses_at, spare,
       (SELECT appendix FROM pdf_signatures WHERE (workspace_id, session_id) = ($1, $2))
FROM pdf_sessions WHERE (workspace_id, id) = ($1, $2)`
)

// read returns a session, whoever's it is.
func (s *Service) read(ctx context.Context, workspace, id uuid.UUID) (*session, error) {
	found := &session{workspace: workspace, id: id}
	var stored []byte
	err := s.db.TenantBatch(ctx, workspace, func(batch *pgx.Batch) {
		batch.Queue(selectSession, workspace, id).QueryRow(func(row pgx.Row) error {
			return row.Scan(&found.member, &found.credential, &found.mailbox, &found.file, &found.filename, &found.originalSize,
				&found.appendix, &stored, &found.revision, &found.status, &found.lapsesAt, &found.spare, &found.sealed)
		})
	})
	if db.IsNoRows(err) {
		return nil, errNoSession
	} else if err != nil {
		return nil, fmt.Errorf("read a PDF session: %w", err)
	}
	return found, json.Unmarshal(stored, &found.work, storedJSON)
}

// own returns a session of p's credential, for as long as that may read what it was opened from.
func (s *Service) own(ctx context.Context, p access.Principal, docID string) (*session, error) {
	if err := requireTools(p); err != nil {
		return nil, err
	}
	id, err := uuid.Parse(docID)
	if err != nil {
		return nil, errNoSession
	}
	found, err := s.read(ctx, p.Workspace.ID, id)
	switch {
	case err != nil:
		return nil, err
	case found.credential != p.Credential.ID:
		return nil, errNoSession
	}
	return found, s.checkSource(ctx, p, found)
}

var errSourceHidden = fault.New(fault.AccessDenied, "This credential can no longer read the mail or file that the PDF was opened from.")

func (s *Service) checkSource(ctx context.Context, p access.Principal, found *session) error {
	if found.mailbox != nil && !p.Opens(access.GmailRead) && !p.Opens(access.MailRead) {
		return errSourceHidden
	}
	if found.file == nil {
		return nil
	}
	files, err := s.documents.Find(ctx, p, []uuid.UUID{*found.file})
	if err != nil {
		return err
	}
	if _, err := files.Get(ref.Ref{Kind: ref.File, ID: *found.file}); err != nil {
		return errSourceHidden
	}
	return nil
}

// content returns a session's original file, followed by appendices.
func (s *Service) content(ctx context.Context, of *session, appendices ...[]byte) ([]byte, error) {
	tail := slices.Concat(appendices...)
	original := make([]byte, of.originalSize, int(of.originalSize)+len(tail))
	_, err := io.ReadFull(blob.Blob{Workspace: of.workspace, ID: of.id, Size: of.originalSize}.Open(ctx, s.db), original)
	if db.IsNoRows(err) {
		err = errNoSession
	}
	return append(original, tail...), err
}

// errMoved says that a session was written since it was read.
var errMoved = fault.New(fault.StaleVersion, "The document has changed in the meantime, so nothing was done.")

// write stores a session, unless another write came first.
func (s *session) write(tx *db.Tx) error {
	stored, err := json.Marshal(s.work, storedJSON)
	if err != nil {
		return err
	}
	written := tx.Exec(`
		UPDATE pdf_sessions SET appendix = coalesce($1, ''::bytea), work = $2, state = $3, lapses_at = $4, spare = $5, mailbox_id = $6, file_id = $7,
		       revision = revision + 1, used_at = now()
		WHERE id = $8 AND revision = $9`, s.appendix, stored, string(s.status), s.lapsesAt, s.spare, s.mailbox, s.file, s.id, s.revision)
	if written.Error == nil && written.RowsAffected == 0 {
		return errMoved
	}
	return written.Error
}

// save is write with its audit row.
func (s *Service) save(ctx context.Context, p access.Principal, changed *session, action string) error {
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		if err := changed.write(tx); err != nil {
			return err
		}
		return audit.Append(tx, p, audit.Change{Action: action, Targets: []string{changed.ref()}})
	})
}

// inTurn runs change on a session of p's, and again on what another write has left if that came first.
func inTurn[T any](ctx context.Context, s *Service, p access.Principal, docID string, change func(*session) (T, error)) (result T, err error) {
	for {
		found, err := s.own(ctx, p, docID)
		if err != nil {
			return result, err
		}
		if result, err = change(found); !errors.Is(err, errMoved) {
			return result, err
		}
	}
}
