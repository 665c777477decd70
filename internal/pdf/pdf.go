// Package pdf lets an assistant fill a PDF in a session of its own, and a person sign it.
//
// A session keeps the original file and a list of edits. Each change draws all of them again, as
// one update to the original, so a value that was corrected is nowhere in the file. No database
// connection is held while the engine works: a write succeeds only on the revision that it read.
package pdf

import (
	"errors"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
	"github.com/postern-mcp/postern/internal/base/pdfengine/seal"
	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
)

const mediaType = "application/pdf"

// Config is what a Service needs.
type Config struct {
	DB        *db.DB
	Engine    *pdfengine.Pool
	Seal      *seal.Seal
	Documents *document.Service
	Drafts    *draft.Service
	// LinkTo gives the address of a session's signing page.
	LinkTo func(access.Workspace, uuid.UUID) string
}

// Service keeps the sessions of every workspace.
type Service struct {
	db        *db.DB
	engine    *pdfengine.Pool
	seal      *seal.Seal
	documents *document.Service
	drafts    *draft.Service
	linkTo    func(access.Workspace, uuid.UUID) string
}

// New returns a Service, and lets download links lead to its files.
func New(c Config) *Service {
	s := &Service{db: c.DB, engine: c.Engine, seal: c.Seal, documents: c.Documents, drafts: c.Drafts, linkTo: c.LinkTo}
	s.documents.AddKeeper(linkKind, s.redeem)
	return s
}

func requireTools(p access.Principal) error {
	if p.Credential == nil || !p.Opens(access.PDFWrite) {
		return access.Denied(access.Update, "PDF forms")
	}
	return nil
}

const printIt = "ask the member to open it in a PDF viewer and print it to a new PDF"

var refusals = map[error]*fault.Error{
	pdfengine.ErrNotPDF:    fault.New(fault.WrongKind, "The file is not a PDF."),
	pdfengine.ErrTruncated: fault.New(fault.ValueInvalid, "The PDF is truncated: its end is missing.").Then("get the whole file again, by reference if it is in a mail or a drive"),
	pdfengine.ErrCorrupt:   fault.New(fault.ValueInvalid, "The PDF is damaged, and cannot be read.").Then("ask its sender for another copy"),
	pdfengine.ErrEncrypted: fault.New(fault.ValueInvalid, "The PDF is password-protected.").
		Then("ask the member to open it with the password, and save or print a copy without one"),
	pdfengine.ErrOnlyXFA: fault.New(fault.WrongKind, "The PDF is an XFA-only form, which only Adobe Acrobat and Reader can fill.").
		Then("ask its sender for an ordinary PDF, or the member to print it to one from Adobe Reader"),
	pdfengine.ErrSignedAndDamaged: fault.New(fault.ValueInvalid, "The PDF is signed and damaged, and repairing it would break the signature.").Then("ask its sender for another copy"),
	pdfengine.ErrTooManyPages:     fault.New(fault.TooLarge, "A PDF has at most %d pages here.", acroform.MaxPages).Then("split it, and open the part that is needed"),
	pdfengine.ErrTooLarge:         fault.New(fault.TooLarge, "The PDF needs more memory than one file may have.").Then(printIt),
	pdfengine.ErrTooSlow:          fault.New(fault.TooLarge, "The PDF took too long to read or draw.").Then("render fewer pages, or " + printIt),
}

// refusalFor words an error of the engine's that is the file's fault.
func refusalFor(err error) error {
	for cause, refusal := range refusals {
		if errors.Is(err, cause) {
			return refusal
		}
	}
	return err
}
