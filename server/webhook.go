package server

import (
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/safehttp"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/webhook"
)

func (s *Server) newWebhooks() *webhook.Service {
	return webhook.New(webhook.Config{
		DB: s.DB, Secret: s.Config.Secret, Approvals: s.Approvals, Mailboxes: s.webhookMailboxes,
		Outbound: safehttp.Options{Allowed: s.Config.OutboundAllow, Roots: s.Config.OutboundRoots},
	})
}

func (s *Server) webhookMailboxes(tx *db.Tx, member uuid.UUID) (mailboxes []webhook.Mailbox, err error) {
	linked, err := mailbox.LinkedBy(tx, member)
	for _, l := range linked {
		mailboxes = append(mailboxes, webhook.Mailbox{ID: l.ID, Address: l.Address, Connected: l.State == mailbox.Connected})
	}
	return mailboxes, err
}
