package webhook

import (
	"context"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
)

// Retention is how long an event is kept, delivered or not.
const Retention = 28 * 24 * time.Hour

// Unsubscribe ends a webhook, and erases its events.
func (s *Service) Unsubscribe(ctx context.Context, p access.Principal, id uuid.UUID) error {
	return s.change(ctx, p, func(tx *db.Tx) error {
		w, runs, err := lookUp(tx, p, id)
		if err != nil {
			return err
		}
		if !runs && !oversees(p) {
			return errNoWebhook
		}
		if err := tx.Batch(erase(`id = $1`, id)); err != nil {
			return fmt.Errorf("remove a webhook: %w", err)
		}
		return w.audit(tx, p, "webhook.unsubscribe")
	})
}

// erase deletes the webhooks w that meet a condition, with their deliveries.
func erase(condition string, args ...any) func(*pgx.Batch) {
	return func(batch *pgx.Batch) {
		batch.Queue(`WITH gone AS (DELETE FROM webhooks w WHERE `+condition+` RETURNING workspace_id, id)
			DELETE FROM webhook_deliveries d USING gone WHERE (d.workspace_id, d.webhook_id) = (gone.workspace_id, gone.id)`, args...)
	}
}

// HeldBy lists the webhooks that a member's removal ends.
func (s *Service) HeldBy(tx *db.Tx, member uuid.UUID) (held []account.Held, err error) {
	webhooks, err := find(tx, `member_id = $1`, member)
	for _, w := range webhooks {
		held = append(held, account.Held{Kind: "Webhook", Name: w.Host()})
	}
	return held, err
}

// Release ends them.
func (s *Service) Release(tx *db.Tx, _ access.Principal, member uuid.UUID) error {
	if err := tx.Batch(erase(`member_id = $1`, member)); err != nil {
		return fmt.Errorf("remove a member's webhooks: %w", err)
	}
	return nil
}

// Sweep deletes old events and secrets, and the webhooks whose credentials have ended, in every workspace.
// Each is its own transaction, so that no webhook's row stays locked through a long delete.
func (s *Service) Sweep(ctx context.Context) error {
	var oldest uuid.UUID // ids start with their time in milliseconds
	binary.BigEndian.PutUint64(oldest[:], uint64(time.Now().Add(-Retention).UnixMilli())<<16)
	for _, sweep := range []func(*pgx.Batch){
		erase(`NOT ` + lives),
		func(batch *pgx.Batch) { batch.Queue(`DELETE FROM webhook_deliveries WHERE id < $1`, oldest) },
		func(batch *pgx.Batch) {
			batch.Queue(`UPDATE webhooks SET old_secret = NULL, old_secret_until = NULL WHERE old_secret_until <= now()`)
		},
	} {
		if err := s.db.UnscopedBatch(ctx, sweep); err != nil {
			return fmt.Errorf("sweep webhooks: %w", err)
		}
	}
	return nil
}
