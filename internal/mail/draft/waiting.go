package draft

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/approval"
)

// pending holds for an approval, named a, that waits for its person.
const pending = `a.state = 'pending' AND a.expires_at > now()`

// lookLimit keeps a slow Gmail from holding up the Approvals page.
const lookLimit = 2 * time.Second

// waitingAt returns the link of p's pending request to send h as it is, or "".
func (s *Service) waitingAt(ctx context.Context, p access.Principal, box *mailbox.Mailbox, h held) (url string, err error) {
	var r approval.Request
	err = s.db.TenantBatch(ctx, box.Workspace, func(batch *pgx.Batch) {
		batch.Queue(`SELECT a.id FROM draft_previews p JOIN approvals a ON (a.workspace_id, a.id) = (p.workspace_id, p.approval_id)
			WHERE p.mailbox_id = $1 AND p.draft_id = $2 AND p.message_id = $3 AND a.credential_id = $4 AND `+pending,
			box.ID, h.ID, h.Message.ID, p.CredentialID()).QueryRow(func(row pgx.Row) error { return row.Scan(&r.ID) })
	})
	if db.IsNoRows(err) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("look for a request to send: %w", err)
	}
	return s.approvals.Awaiting(p, r).URL, nil
}

// VoidOutdated ends p's member's requests whose drafts have changed in Gmail, with one call for each mailbox.
// It spares the person reading them; Approve checks for itself.
func (s *Service) VoidOutdated(ctx context.Context, p access.Principal) error {
	var waiting []asked
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`SELECT a.id, p.mailbox_id, coalesce(p.draft_id, ''), coalesce(p.message_id, '')
			FROM approvals a LEFT JOIN draft_previews p ON (a.workspace_id, a.id) = (p.workspace_id, p.approval_id)
			WHERE a.member_id = $1 AND a.kind = $2 AND `+pending, p.Member.ID, string(approval.Send),
		).Query(func(rows pgx.Rows) (err error) {
			waiting, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (a asked, err error) {
				err = row.Scan(&a.ApprovalID, &a.MailboxID, &a.DraftID, &a.MessageID)
				return a, err
			})
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("list the requests to send: %w", err)
	}
	lists := map[uuid.UUID]*backend.Page[backend.Draft]{}
	for _, a := range waiting {
		reason := unlinked
		if a.MailboxID != uuid.Nil {
			if _, listed := lists[a.MailboxID]; !listed {
				lists[a.MailboxID] = s.glance(ctx, p, a.MailboxID)
			}
			reason = a.outdatedBy(lists[a.MailboxID])
		}
		if reason == "" {
			continue
		}
		if err := s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error { return approval.VoidRequest(tx, a.ApprovalID, reason) }); err != nil {
			return err
		}
	}
	return nil
}

// glance returns a mailbox's newest drafts, or nil if Gmail does not give them at once.
func (s *Service) glance(ctx context.Context, p access.Principal, mailboxID uuid.UUID) *backend.Page[backend.Draft] {
	ctx, stop := context.WithTimeout(ctx, lookLimit)
	defer stop()
	box, err := s.mailboxes.OpenID(ctx, p, access.GmailRead, mailboxID)
	if err != nil {
		return nil
	}
	page, err := box.ListDrafts(ctx, backend.Query{Limit: backend.MaxPage})
	if err != nil {
		return nil
	}
	return &page
}

func (a asked) outdatedBy(drafts *backend.Page[backend.Draft]) (reason string) {
	if drafts == nil {
		return ""
	}
	switch i := slices.IndexFunc(drafts.Items, func(d backend.Draft) bool { return d.ID == a.DraftID }); {
	case i < 0 && drafts.NextPageToken == "":
		return goneSince
	case i >= 0 && drafts.Items[i].Message.ID != a.MessageID:
		return editedSince
	}
	return ""
}
