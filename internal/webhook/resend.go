package webhook

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

const sendAgain = `UPDATE webhook_deliveries SET due_at = now(), failures = 0 WHERE webhook_id = $1 AND `

// Resume enables a webhook. With missed, every event that it has not taken is sent now. Without,
// they are given up, and can still be resent.
func (s *Service) Resume(ctx context.Context, p access.Principal, id uuid.UUID, missed bool) error {
	return s.prod(ctx, p, id, "webhook.resume", func(tx *db.Tx, w Webhook) error {
		as, err := credential.PrincipalOf(tx, w.CredentialID)
		if fault.CodeOf(err) == fault.Unauthenticated || err == nil && !as.Opens(access.WebhooksWrite) {
			return fault.New(fault.Conflict, "Its key or app is blocked by policy, or lacks webhooks:write. Give it that access first.")
		} else if err != nil {
			return err
		}
		if err := s.checkSecret(tx, id); err != nil {
			return err
		}
		return tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`UPDATE webhooks SET disabled_for = '', failing_since = NULL WHERE id = $1 AND disabled_for <> ''`, id)
			if missed {
				batch.Queue(sendAgain+`due_at IS NOT NULL`, id)
			} else if w.Disabled != "" { // a page left open must not drop the retries of a webhook that runs
				batch.Queue(`UPDATE webhook_deliveries SET due_at = 'infinity' WHERE webhook_id = $1 AND due_at < 'infinity'`, id)
			}
		})
	})
}

// checkSecret refuses to resume what the next delivery would disable again.
func (s *Service) checkSecret(tx *db.Tx, id uuid.UUID) error {
	var stored struct{ Secret []byte }
	if err := tx.Raw(`SELECT secret FROM webhooks WHERE id = ?`, id).Scan(&stored).Error; err != nil {
		return err
	}
	if _, err := s.unseal(id, stored.Secret); err != nil {
		return fault.New(fault.Conflict, "%s", SecretLost.Explain())
	}
	return nil
}

// Resend sends one event now, under the same id, whether or not it has arrived.
func (s *Service) Resend(ctx context.Context, p access.Principal, id, eventID uuid.UUID) error {
	return s.prod(ctx, p, id, "webhook.resend", func(tx *db.Tx, w Webhook) error {
		if w.Disabled != "" {
			return errDisabled
		}
		resent := tx.Exec(sendAgain+`id = $2`, id, eventID)
		if resent.Error == nil && resent.RowsAffected == 0 {
			return fault.New(fault.NotFound, "There is no such event. It may have expired.")
		}
		return resent.Error
	})
}

// SendTest sends an event of the type Test, once.
func (s *Service) SendTest(ctx context.Context, p access.Principal, id uuid.UUID) error {
	return s.prod(ctx, p, id, "webhook.test", func(tx *db.Tx, w Webhook) error {
		if w.Disabled != "" {
			return errDisabled
		}
		return tx.Exec(`INSERT INTO webhook_deliveries (workspace_id, webhook_id, id, type, object, data, due_at) VALUES ($1, $2, $3, $4, '', '{}', now())`,
			p.Workspace.ID, id, db.NewID(), Test).Error
	})
}

var errDisabled = fault.New(fault.Conflict, "This webhook is disabled. Resume it first.")

// prod makes a signed-in person's change to what a webhook has to send, and has it sent without waiting out a Retry-After.
func (s *Service) prod(ctx context.Context, p access.Principal, id uuid.UUID, action string, change func(*db.Tx, Webhook) error) error {
	return roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		w, err := own(r.Tx, r.Actor, id)
		if err != nil {
			return err
		}
		if err := r.Tx.Exec(`UPDATE webhooks SET paused_until = NULL WHERE id = ?`, id).Error; err != nil {
			return fmt.Errorf("%s: %w", action, err)
		}
		if err := change(r.Tx, w); err != nil {
			return fmt.Errorf("%s: %w", action, err)
		}
		if err := r.Tx.Enqueue(event.Job{Workspace: p.Workspace.ID}); err != nil {
			return err
		}
		return w.audit(r.Tx, p, action)
	})
}
