package webhook

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// HasMail reports whether any of f's events come from mailboxes.
func (f Feed) HasMail() bool { return slices.ContainsFunc(f.Types, event.Type.IsMail) }

// Covers reports whether a mailbox has been approved for f. One that is disconnected and linked again is another.
func (f Feed) Covers(mailbox uuid.UUID) bool { return slices.Contains(f.MailboxIDs, mailbox) }

func (f Feed) coversAll(mailboxes []uuid.UUID) bool {
	return !slices.ContainsFunc(mailboxes, func(id uuid.UUID) bool { return !f.Covers(id) })
}

// MailProblem says why f misses mail of its member's linked mailboxes, if it does.
func (f Feed) MailProblem(linked []Mailbox) string {
	switch {
	case !f.HasMail():
		return ""
	case slices.ContainsFunc(linked, func(m Mailbox) bool { return !f.Covers(m.ID) }):
		return "A mailbox linked later is not covered. Subscribe again, or add it on the webhook's page."
	case !slices.ContainsFunc(linked, func(m Mailbox) bool { return m.Watching }):
		return "No mailbox is being watched, so there are no mail events."
	}
	return ""
}

// Cover adds one of its member's mailboxes to a webhook. p is a signed-in person, and that is its approval.
func (s *Service) Cover(ctx context.Context, p access.Principal, id, mailbox uuid.UUID) error {
	return roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		w, err := own(r.Tx, r.Actor, id)
		if err != nil {
			return err
		}
		linked, err := s.config.Mailboxes(r.Tx, w.MemberID)
		if err != nil {
			return err
		}
		if !w.HasMail() || !slices.ContainsFunc(linked, func(m Mailbox) bool { return m.ID == mailbox }) {
			return fault.New(fault.NotFound, "There is no such mailbox.")
		}
		return w.cover(r.Tx, p, mailbox)
	})
}

func (w *Webhook) cover(tx *db.Tx, actor access.Principal, mailboxes ...uuid.UUID) error {
	if w.coversAll(mailboxes) {
		return nil
	}
	err := tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`UPDATE webhooks SET mailbox_ids = ARRAY(SELECT DISTINCT unnest(mailbox_ids || $2::uuid[])) WHERE id = $1`, w.ID, mailboxes)
	})
	if err != nil {
		return fmt.Errorf("add mailboxes to a webhook: %w", err)
	}
	w.MailboxIDs = append(w.MailboxIDs, mailboxes...)
	return w.audit(tx, actor, "webhook.cover")
}
