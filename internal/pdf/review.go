package pdf

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/roster"
	"github.com/postern-mcp/postern/internal/workspace/document"
)

var (
	errNotAPerson = fault.New(fault.AccessDenied, "Only a person can do this, signed in on Postern's own page.")
	errNotYours   = fault.New(fault.NotFound, "There is no such document, or it is not yours to sign. Check that you are signed in as the member whose assistant asked.")
)

// signsFor returns the members whose documents p signs: p, and the service members that p speaks for. p must be a signed-in browser.
func signsFor(tx *db.Tx, p access.Principal) (ids []uuid.UUID, err error) {
	if p.Credential != nil || p.Member.ID == uuid.Nil {
		return nil, errNotAPerson
	}
	people, err := roster.Load(tx, p)
	if err != nil {
		return nil, err
	}
	members, err := credential.SpokenFor(people)
	for _, m := range members {
		ids = append(ids, m.ID)
	}
	return ids, err
}

// Summary is a document that a person has been asked to sign.
type Summary struct {
	ID       uuid.UUID
	Filename string
	Status   Status
	// AskedBy names the key or app.
	AskedBy string
	// At is when it was signed, or else when the request lapses.
	At time.Time
}

const (
	selectSummaries = `
SELECT s.id, filename, ` + statusColumn + ` AS status, c.name AS asked_by, coalesce(g.signed_at, lapses_at) AS at
FROM pdf_sessions s JOIN credentials c ON (c.workspace_id, c.id) = (s.workspace_id, s.credential_id)
LEFT JOIN pdf_signatures g ON (g.workspace_id, g.session_id) = (s.workspace_id, s.id)
WHERE s.member_id IN ? AND lapses_at IS NOT NULL AND `

	// ListSize is how many documents List gives.
	ListSize = 50
)

// List returns the documents that wait for p, and then those that are signed, newest first. It gives one more than ListSize if there is one.
func (s *Service) List(ctx context.Context, p access.Principal, offset int) (summaries []Summary, err error) {
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		members, err := signsFor(tx, p)
		if err != nil {
			return err
		}
		return tx.Raw(selectSummaries+`(state = 'signed' OR `+waits+` AND c.revoked_at IS NULL) ORDER BY state, at DESC, s.id LIMIT ? OFFSET ?`,
			members, ListSize+1, offset).Scan(&summaries).Error
	})
	return summaries, err
}

// Review is what a person sees of a document.
type Review struct {
	Summary

	// Shown stands for exactly this file and request. The page sends it back.
	Shown string
	// The rest is empty for a document that is Open, which is the assistant's again.
	SHA256 string
	Pages  []acroform.Page
	Stamp  acroform.Spot
	Date   *acroform.Spot
	// Fields are for the signer to fill.
	Fields     []acroform.Field
	SelfSigned bool
	// Evidence is set once it is signed.
	Evidence *Evidence
	// Withheld says that the assistant cannot deliver it until HandOver.
	Withheld bool
}

// Evidence is the record of a signature.
type Evidence struct {
	Name, Email, Consent string
	Address, Browser     string
	SignedAt             time.Time
	ShownSHA256          string `gorm:"column:shown_sha256"`
	SignedSHA256         string `gorm:"column:signed_sha256"`
	SealSubject          string
	SealFingerprint      string
	SelfSigned           bool
}

func (s *session) shown() string { return fmt.Sprint(s.Request.SHA256, "-", s.revision) }

// offered returns a session for which p has at some time been asked for a signature.
func (s *Service) offered(ctx context.Context, p access.Principal, id uuid.UUID) (*session, Summary, error) {
	var summaries []Summary
	err := s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		members, err := signsFor(tx, p)
		if err != nil {
			return err
		}
		return tx.Raw(selectSummaries+`s.id = ?`, members, id).Scan(&summaries).Error
	})
	if err != nil {
		return nil, Summary{}, err
	} else if len(summaries) == 0 {
		return nil, Summary{}, errNotYours
	}
	found, err := s.read(ctx, p.Workspace.ID, id)
	if err != nil {
		return nil, Summary{}, err
	}
	summaries[0].Status = found.status
	return found, summaries[0], nil
}

// Review returns a document for its signing page.
func (s *Service) Review(ctx context.Context, p access.Principal, id uuid.UUID) (Review, error) {
	found, summary, err := s.offered(ctx, p, id)
	r := Review{Summary: summary}
	if err != nil || found.status == Open {
		return r, err
	}
	request := found.Request
	r.Shown, r.SHA256, r.Pages, r.Stamp, r.SelfSigned = found.shown(), request.SHA256, found.Outline.Pages, request.Spot, s.seal.SelfSigned()
	if found.status == Signed {
		r.Evidence, r.Withheld = &Evidence{}, found.withheld()
		return r, s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
			return tx.Table("pdf_signatures").Take(r.Evidence, "session_id = ?", id).Error
		})
	}
	for _, name := range request.Fields {
		f, _ := found.field(name) // the request was checked
		r.Fields = append(r.Fields, f)
	}
	if at := request.Date; at != nil {
		r.Date = &acroform.Spot{Page: at.Page, Rect: acroform.Rect{Left: at.X - 1, Bottom: at.Y - 3, Right: at.X + 53, Top: at.Y + 10}}
		if f, err := found.field(at.Field); err == nil {
			r.Date = &acroform.Spot{Page: f.Page, Rect: f.Rect}
		}
	}
	return r, nil
}

// asShown is offered for a document that is still as a page showed it.
func (s *Service) asShown(ctx context.Context, p access.Principal, id uuid.UUID, shown string) (*session, error) {
	found, _, err := s.offered(ctx, p, id)
	if err == nil && (found.status == Open || found.shown() != shown) {
		err = errMoved
	}
	return found, err
}

// Picture returns a page as a PNG, sharp enough to read small print.
func (s *Service) Picture(ctx context.Context, p access.Principal, id uuid.UUID, shown string, page int) ([]byte, error) {
	found, err := s.asShown(ctx, p, id, shown)
	if err != nil {
		return nil, err
	}
	if err := checkPages([]int{page}, len(found.Outline.Pages)); err != nil {
		return nil, err
	}
	file, err := s.content(ctx, found, found.appendix, found.sealed)
	if err != nil {
		return nil, err
	}
	sight, err := s.engine.Look(found.turn(ctx), file, pdfengine.View{Draw: []int{page}, DPI: 170, MaxSide: 2400, Private: true})
	if err != nil {
		return nil, refusalFor(err)
	}
	return sight.Pictures[0].PNG, nil
}

// Download returns the file that p is asked to sign, or has signed.
func (s *Service) Download(ctx context.Context, p access.Principal, id uuid.UUID) (document.Outside, error) {
	found, _, err := s.offered(ctx, p, id)
	if err != nil {
		return document.Outside{}, err
	}
	return s.download(ctx, p, found, found.filename)
}

// HandOver lets the credential that asked for a signature have a file that holds the signer's fields.
func (s *Service) HandOver(ctx context.Context, p access.Principal, id uuid.UUID) error {
	found, _, err := s.offered(ctx, p, id)
	if err != nil || !found.withheld() {
		return err
	}
	found.Request.HandedOver = true
	return s.save(ctx, p, found, "pdf.hand_over")
}

// Delete erases a document and the evidence of its signature. The audit log keeps the hashes.
func (s *Service) Delete(ctx context.Context, p access.Principal, id uuid.UUID) error {
	found, _, err := s.offered(ctx, p, id)
	if err != nil {
		return err
	}
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		if err := tx.Exec(`DELETE FROM pdf_sessions WHERE id = ?`, id).Error; err != nil {
			return err
		}
		return audit.Append(tx, p, audit.Change{Action: "pdf.delete", Targets: []string{found.ref()}})
	})
}
