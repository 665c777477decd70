// Package draft writes, edits and sends a member's drafts.
//
// Gmail holds them. It has no version check and no idempotency key, so this package adds
// a lease on each draft, and a record of each send that is written before Gmail is asked.
package draft

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/approval"
	"github.com/postern-mcp/postern/internal/tenant/idempotency"
	"github.com/postern-mcp/postern/internal/workspace/document"
)

// Config is what a Service is built on.
type Config struct {
	DB        *db.DB
	Secret    secret.Ring
	Mailboxes *mailbox.Service
	Documents *document.Service
	Approvals *approval.Service
	// Now is db.Now if it is nil.
	Now func() time.Time
}

// Service is every member's drafts.
type Service struct {
	db        *db.DB
	ring      secret.Ring
	mailboxes *mailbox.Service
	documents *document.Service
	approvals *approval.Service
	now       func() time.Time
}

// New returns a Service.
func New(c Config) *Service {
	if c.Now == nil {
		c.Now = db.Now
	}
	return &Service{db: c.DB, ring: c.Secret, mailboxes: c.Mailboxes, documents: c.Documents, approvals: c.Approvals, now: c.Now}
}

// Sweep deletes what has expired, in every workspace.
func Sweep(ctx context.Context, database *db.DB) error {
	return database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM draft_leases WHERE expires_at < now()`)
		batch.Queue(`DELETE FROM draft_fates WHERE at < now() - $1::interval`, inbox.Retention)
		batch.Queue(`DELETE FROM draft_creations WHERE at < now() - $1::interval`, idempotency.Lifetime)
		batch.Queue(`DELETE FROM draft_previews p USING approvals a
			WHERE (a.workspace_id, a.id) = (p.workspace_id, p.approval_id) AND NOT (` + pending + `)`)
	})
}

const sealPurpose = "draft"

func (s *Service) seal(row uuid.UUID, value any) ([]byte, error) {
	plain, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, fmt.Errorf("encode a draft: %w", err)
	}
	return s.ring.Seal(sealPurpose, row.String(), plain), nil
}

func (s *Service) unseal(row uuid.UUID, sealed []byte, into any) error {
	plain, err := s.ring.Open(sealPurpose, row.String(), sealed)
	if err != nil {
		return fmt.Errorf("open a stored draft: %w", err)
	}
	return json.Unmarshal(plain, into)
}
