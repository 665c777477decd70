package webhook

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/approval"
)

func (s *Service) ask(tx *db.Tx, p access.Principal, feed Feed) (*approval.Awaiting, error) {
	content, err := json.Marshal(feed)
	if err != nil {
		return nil, fmt.Errorf("encode a feed: %w", err)
	}
	question := approval.Question{Kind: approval.Subscribe, Subject: p.CredentialID().String() + " " + feed.URL, Digest: approval.Digest(content)}
	request, isNew, err := approval.Ask(tx, p, question)
	if err == nil && isNew {
		err = tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`INSERT INTO webhook_requests (workspace_id, approval_id, feed) VALUES ($1, $2, $3)`, p.Workspace.ID, request.ID, content)
		})
	}
	return new(s.config.Approvals.Awaiting(p, request)), err
}

// Proposal is a feed that waits for approval.
type Proposal struct {
	Feed

	// Mailboxes are the addresses behind those of MailboxIDs that are still linked.
	Mailboxes []string
}

// Proposal returns what approving a request would open, or the refusal that it would meet.
func (s *Service) Proposal(ctx context.Context, p access.Principal, id uuid.UUID) (proposal Proposal, err error) {
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		_, as, err := approval.Hold(tx, p, id)
		if err != nil {
			return err
		}
		proposal, err = s.requested(tx, as, id)
		return err
	})
	return proposal, err
}

// Approve opens the webhook that p was shown, whose secret goes to the credential on the next repeat
// of its call. If that webhook is open already, it gains the mailboxes that were shown.
func (s *Service) Approve(ctx context.Context, p access.Principal, id uuid.UUID, shown string) error {
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		as, err := approval.Approve(tx, p, id, shown)
		if err != nil {
			return err
		}
		proposal, err := s.requested(tx, as, id)
		if err != nil {
			return err
		}
		same, err := makeRoom(tx, as, proposal.Feed, false)
		if same != nil {
			err = same.cover(tx, as, proposal.MailboxIDs...)
		} else if err == nil {
			_, err = s.open(tx, as, as, proposal.Feed, false)
		}
		if err != nil {
			return err
		}
		return approval.Settle(tx, id, "")
	})
}

// requested returns what a request proposes, if its credential could still ask for it.
func (s *Service) requested(tx *db.Tx, as access.Principal, id uuid.UUID) (proposal Proposal, err error) {
	err = tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT feed FROM webhook_requests WHERE approval_id = $1`, id).QueryRow(func(row pgx.Row) error { return row.Scan(&proposal.Feed) })
	})
	if db.IsNoRows(err) {
		return Proposal{}, fault.New(fault.NotFound, "That request is not for a webhook.")
	} else if err != nil {
		return Proposal{}, fmt.Errorf("read a request for a webhook: %w", err)
	}
	_, linked, err := s.plan(tx, as, Request{URL: proposal.URL, Types: proposal.Types})
	for _, m := range linked {
		if proposal.Covers(m.ID) {
			proposal.Mailboxes = append(proposal.Mailboxes, m.Address)
		}
	}
	return proposal, err
}
