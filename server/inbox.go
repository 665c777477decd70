package server

import (
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/triage"
)

func (s *Server) openInbox() {
	s.Inbox = inbox.New(inbox.Config{DB: s.DB, Log: s.Log, Secret: s.Config.Secret, Mailboxes: s.Mailboxes, Documents: s.Documents, PDFs: s.pdfs})
	s.Triage = triage.New(triage.Config{DB: s.DB, Secret: s.Config.Secret, Mailboxes: s.Mailboxes, Inbox: s.Inbox, Now: s.Config.GmailNow})
}
