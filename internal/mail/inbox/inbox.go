// Package inbox lists and reads a member's mail, in answers that fit a model and at the least cost in quota.
package inbox

import (
	"log/slog"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/workspace/document"
)

// Retention is how long anything derived from mail is kept. The sweep has a day to keep within Google's thirty.
const Retention = 29 * 24 * time.Hour

// Config is what a Service is made of.
type Config struct {
	DB        *db.DB
	Log       *slog.Logger
	Secret    secret.Ring
	Mailboxes *mailbox.Service
	Documents *document.Service
	PDFs      *pdfengine.Pool
}

// Service reads mail. A method with a principal authorises it; one with an open mailbox leaves that to whoever opened it.
type Service struct {
	db        *db.DB
	log       *slog.Logger
	secret    secret.Ring
	mailboxes *mailbox.Service
	documents *document.Service
	pdfs      *pdfengine.Pool
}

// New returns a Service. From now on an attachment can be a tool's file, and the end of a download link.
func New(config Config) *Service {
	s := &Service{db: config.DB, log: config.Log, secret: config.Secret, mailboxes: config.Mailboxes, documents: config.Documents, pdfs: config.PDFs}
	s.documents.TakeFromMail(s.asSource)
	s.documents.AddKeeper(linkKind, s.download)
	return s
}
