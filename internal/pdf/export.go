package pdf

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

const linkKind = "pdf"

// Destination is where a PDF goes. Its tags are a tool's schema.
type Destination struct {
	Type     string `json:"type" enum:"gmail_draft,record,download"`
	DraftID  string `json:"draft_id,omitzero"`
	Ref      string `json:"ref,omitzero" doc:"record:<id>"`
	Filename string `json:"filename,omitzero"`
}

// Exported is where a PDF went.
type Exported struct {
	Handle

	Filename string `json:"filename"`
	Size     int    `json:"size"`

	DraftID     string             `json:"draft_id,omitzero"`
	Revision    string             `json:"revision,omitzero"`
	Attachments []draft.Attachment `json:"attachments,omitzero"`

	Document ref.Ref `json:"document,omitzero"`
	File     ref.Ref `json:"file,omitzero"`

	URL        string    `json:"url,omitzero"`
	URLExpires time.Time `json:"url_expires_at,omitzero"`

	Warnings []string `json:"warnings,omitempty"`
}

// Export delivers a PDF as it now is. The destination needs the right that writes it. A repeat makes no second copy.
func (s *Service) Export(ctx context.Context, p access.Principal, docID string, to Destination) (Exported, error) {
	found, err := s.own(ctx, p, docID)
	if err != nil {
		return Exported{}, err
	}
	if err := s.checkWithheld(p, found); err != nil {
		return Exported{}, err
	}
	result := Exported{Handle: found.handle(), Size: int(found.originalSize) + len(found.appendix) + len(found.sealed)}
	if result.Filename, err = pdfName(cmp.Or(to.Filename, found.filename)); err != nil {
		return Exported{}, err
	}
	if found.status == Awaiting {
		result.Warnings = []string{"This copy is not signed. Export it again once the member has signed."}
	}
	switch {
	case to.Type == "download":
		result.URL, result.URLExpires = s.documents.LinkOutside(p, linkKind, fmt.Sprint(found.id, "/", result.Filename))
		return result, nil
	case to.Type == "gmail_draft" && to.DraftID != "":
		err = s.toDraft(ctx, p, found, to.DraftID, &result)
	case to.Type == "record" && to.Ref != "":
		err = s.toDrive(ctx, p, found, to.Ref, &result)
	default:
		err = fault.New(fault.ValueInvalid, "The destination is not complete.").
			Expecting(`{"type":"gmail_draft","draft_id"}, {"type":"record","ref":"record:<id>"} or {"type":"download"}.`)
	}
	if err != nil {
		return Exported{}, err
	}
	return result, s.db.TenantBatch(ctx, found.workspace, func(batch *pgx.Batch) { batch.Queue(markExported, found.id, found.revision) })
}

func (s *Service) checkWithheld(p access.Principal, found *session) error {
	if p.Credential == nil || !found.withheld() {
		return nil
	}
	return fault.New(fault.AccessDenied, "The member has kept the signed file back, since it holds their signer_fields.").
		Then("give them %s, where they can download it or let you deliver it", s.linkTo(p.Workspace, found.id))
}

const markExported = `UPDATE pdf_sessions SET spare = true, used_at = now() WHERE id = $1 AND revision = $2`

func (s *Service) toDraft(ctx context.Context, p access.Principal, from *session, draftID string, result *Exported) error {
	file, err := s.content(ctx, from, from.appendix, from.sealed)
	if err != nil {
		return err
	}
	files, err := s.drafts.AttachOnce(ctx, p, draft.Ref{ID: draftID}, from.ref(), document.Upload{Name: result.Filename, Type: mediaType, Content: bytes.NewReader(file)})
	result.DraftID, result.Revision, result.Attachments = files.DraftID, files.Revision, files.Attachments
	return err
}

func (s *Service) toDrive(ctx context.Context, p access.Principal, from *session, target string, result *Exported) (err error) {
	var to document.Placement
	if to.Target, err = ref.Parse(target); err != nil {
		return err
	}
	file, err := s.content(ctx, from, from.appendix, from.sealed)
	if err != nil {
		return err
	}
	to.IdempotencyKey = fmt.Sprintf("%s %s %s %x", from.ref(), to.Target, result.Filename, sha256.Sum256(file))
	entry, err := s.documents.Put(ctx, p, to, document.Upload{Name: result.Filename, Type: mediaType, Content: bytes.NewReader(file)})
	if err == nil {
		result.Document, result.File = entry.ID, entry.Files[len(entry.Files)-1].ID
	}
	return err
}

// redeem serves a download link, which is only ever for the session's own member.
func (s *Service) redeem(ctx context.Context, p access.Principal, key string) (document.Outside, error) {
	docID, filename, _ := strings.Cut(key, "/")
	var found *session
	var err error
	if p.Credential != nil {
		found, err = s.own(ctx, p, docID)
	} else if found, err = s.read(ctx, p.Workspace.ID, uuid.MustParse(docID)); err == nil { // the link is sealed
		err = s.checkSource(ctx, p, found)
	}
	if err == nil {
		err = s.checkWithheld(p, found) // the link may be older than the signature
	}
	if err != nil {
		return document.Outside{}, err
	}
	return s.download(ctx, p, found, filename)
}

func (s *Service) download(ctx context.Context, p access.Principal, of *session, filename string) (document.Outside, error) {
	file, err := s.content(ctx, of, of.appendix, of.sealed)
	if err != nil {
		return document.Outside{}, err
	}
	return document.Outside{Name: filename, Type: mediaType, Data: file}, s.db.Tenant(ctx, of.workspace, func(tx *db.Tx) error {
		if err := tx.Exec(markExported, of.id, of.revision).Error; err != nil {
			return err
		}
		return audit.Append(tx, p, audit.Change{Action: "pdf.download", Targets: []string{of.ref()}})
	})
}
