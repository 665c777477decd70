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

// Proposals reads what those of p's requests that are for a webhook would open. The function that it
// returns gives that of one of them, or the refusal that approving it would meet.
func (s *Service) Proposals(ctx context.Context, p access.Principal, requests []approval.Asked) (func(approval.Asked) (Proposal, error), error) {
	var feeds map[uuid.UUID]Feed
	var linked []Mailbox
	if ids := approval.IDsOf(requests, approval.Subscribe); ids != nil {
		err := s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) (err error) {
			if feeds, err = requestedFeeds(tx, ids...); err == nil {
				linked, err = s.config.Mailboxes(tx, p.Member.ID)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return func(r approval.Asked) (Proposal, error) {
		as, err := r.As(p)
		if err != nil {
			return Proposal{}, err
		}
		if as.Member.ID != p.Member.ID { // a service member, which cannot sign in to link a mailbox
			return s.propose(as, feeds[r.ID], nil)
		}
		return s.propose(as, feeds[r.ID], linked)
	}, nil
}

// Approve opens the webhook that p was shown, whose secret goes to the credential on the next repeat
// of its call. If that webhook is open already, it gains the mailboxes that were shown.
func (s *Service) Approve(ctx context.Context, p access.Principal, id uuid.UUID, shown string) error {
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		as, err := approval.Approve(tx, p, id, shown)
		if err != nil {
			return err
		}
		feeds, err := requestedFeeds(tx, id)
		if err != nil {
			return err
		}
		linked, err := s.config.Mailboxes(tx, as.Member.ID)
		if err != nil {
			return err
		}
		proposal, err := s.propose(as, feeds[id], linked)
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

func requestedFeeds(tx *db.Tx, ids ...uuid.UUID) (map[uuid.UUID]Feed, error) {
	feeds := map[uuid.UUID]Feed{}
	err := tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT approval_id, feed FROM webhook_requests WHERE approval_id = ANY ($1)`, ids).Query(func(rows pgx.Rows) error {
			var id uuid.UUID
			var feed Feed
			_, err := pgx.ForEachRow(rows, []any{&id, &feed}, func() error {
				feeds[id], feed = feed, Feed{}
				return nil
			})
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("read the requests for webhooks: %w", err)
	}
	return feeds, nil
}

// propose returns a requested feed, if its credential could still ask for it. linked are its member's mailboxes.
func (s *Service) propose(as access.Principal, feed Feed, linked []Mailbox) (Proposal, error) {
	if feed.URL == "" {
		return Proposal{}, fault.New(fault.NotFound, "That request is not for a webhook.")
	}
	if err := checkURL(feed.URL, s.config.Outbound); err != nil {
		return Proposal{}, err
	}
	proposal := Proposal{Feed: feed}
	for _, m := range linked {
		if feed.Covers(m.ID) {
			proposal.Mailboxes = append(proposal.Mailboxes, m.Address)
		}
	}
	_, err := chooseTypes(as, feed.Types, len(linked) > 0)
	return proposal, err
}
