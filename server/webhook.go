package server

import (
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/safehttp"
	"github.com/postern-mcp/postern/internal/webhook"
)

func (s *Server) newWebhooks() *webhook.Service {
	return webhook.New(webhook.Config{
		DB: s.DB, Secret: s.Config.Secret, Approvals: s.Approvals, Mailboxes: s.webhookMailboxes, Push: s.Config.GoogleTopic != "",
		Outbound: safehttp.Options{Allowed: s.Config.OutboundAllow, Roots: s.Config.OutboundRoots},
	})
}

func (s *Server) webhookMailboxes(tx *db.Tx, member uuid.UUID) (mailboxes []webhook.Mailbox, err error) {
	states, err := s.Watches.Of(tx, member)
	for _, w := range states {
		mailboxes = append(mailboxes, webhook.Mailbox{
			ID: w.Mailbox, Address: w.Address, Connected: w.Connected, Watching: w.Watching, WatchExpires: w.ExpiresAt, WatchProblem: w.Problem,
		})
	}
	return mailboxes, err
}
