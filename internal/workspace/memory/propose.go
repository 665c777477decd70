package memory

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/idempotency"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// NewProposal is something that an assistant thinks worth remembering.
type NewProposal struct {
	Learning, Evidence string
	// Record is the reference of the record that it is about, or empty.
	Record         string
	IdempotencyKey string `json:"-"`
}

// Receipt is all that a client ever learns of a proposal.
type Receipt struct {
	ID     uuid.UUID `json:"proposal_id"`
	Status string    `json:"status"`
}

// Propose queues a proposal for review. The same one, from the same credential, is queued once.
func (s *Service) Propose(ctx context.Context, p access.Principal, proposal NewProposal) (receipt Receipt, err error) {
	if p.Credential == nil || !p.Opens(access.WorkspaceWrite) {
		return Receipt{}, access.Denied(access.Create, "memory")
	}
	if proposal.Learning, err = clean("learning", proposal.Learning, MaxText); err != nil {
		return Receipt{}, err
	}
	if proposal.Evidence, err = clean("evidenceExcerpt", proposal.Evidence, MaxEvidence); err != nil {
		return Receipt{}, err
	}
	seen, err := s.sightOf(ctx, p, p.Knows)
	if err != nil {
		return Receipt{}, err
	}
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		about, err := s.subjectOf(tx, p, proposal.Record)
		if err != nil {
			return err
		}
		var fresh bool
		receipt, _, err = idempotency.Once(tx, p, proposal.IdempotencyKey, proposal, func() (queued Receipt, err error) {
			queued.Status = "pending"
			queued.ID, fresh, err = enqueue(tx, p, proposal, about.id, seen.readable)
			return queued, err
		})
		if err != nil || !fresh {
			return err
		}
		return audit.Append(tx, p, about.change("memory.propose"))
	})
	return receipt, err
}

// subjectOf lets a credential without the read scope name the records that it may update.
func (s *Service) subjectOf(tx *db.Tx, p access.Principal, reference string) (subject, error) {
	if reference == "" {
		return subject{}, nil
	}
	target, err := ref.Parse(reference)
	if err != nil {
		return subject{}, err
	}
	if target.Kind != ref.Record {
		return subject{}, fault.New(fault.WrongKind, "A proposal can be about a record, not a %s. The reviewer chooses its page.", target.Kind).
			Expecting("record:<id>.").Then("propose_memory without record")
	}
	action := access.Read
	if !p.Opens(access.WorkspaceRead) {
		action = access.Update
	}
	held, err := s.records.Hold(tx, p, target.ID, action)
	if err != nil {
		return subject{}, err
	}
	if !p.Knows(held.Object.Name) {
		return subject{}, access.Denied(access.Read, held.Object.Name) // its member could not review it
	}
	return subject{target.ID, held.Object}, nil
}

// Twins are sought among the credential's own proposals only: a match with another's would tell what that one says.
const countPending = `
SELECT count(*), count(*) FILTER (WHERE credential_id = $3),
       (array_agg(id) FILTER (WHERE credential_id = $3 AND learning = $4 AND record_id IS NOT DISTINCT FROM $5))[1]
FROM memory_proposals WHERE workspace_id = $1 AND member_id = $2 AND NOT passed_on AND expires_at > now()`

const insertProposal = `
INSERT INTO memory_proposals (workspace_id, member_id, credential_id, learning, record_id, id, evidence, sources, created_at, expires_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, now(), now() + $9::interval)`

func enqueue(tx *db.Tx, p access.Principal, proposal NewProposal, about uuid.UUID, sources []uuid.UUID) (id uuid.UUID, fresh bool, err error) {
	args := []any{p.Workspace.ID, p.Member.ID, p.CredentialID(), proposal.Learning, db.NullID(about)}
	var ofMember, ofCredential int
	err = tx.Batch(func(batch *pgx.Batch) {
		takeTurns(batch, p.Workspace.ID, "proposals "+p.Member.ID.String())
		batch.Queue(countPending, args...).QueryRow(func(row pgx.Row) error { return row.Scan(&ofMember, &ofCredential, &id) })
	})
	switch {
	case err != nil:
		return id, false, fmt.Errorf("count pending proposals: %w", err)
	case id != uuid.Nil:
		return id, false, nil
	case ofCredential >= MaxPendingPerCredential:
		return id, false, queueFull(MaxPendingPerCredential, "from this client")
	case ofMember >= MaxPendingPerMember:
		return id, false, queueFull(MaxPendingPerMember, "from this member's clients")
	}
	id = db.NewID()
	return id, true, tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(insertProposal, append(args, id, proposal.Evidence, sources, ProposalLifetime)...)
	})
}

func queueFull(limit int, whose string) error {
	return fault.New(fault.Throttled, "%d proposals %s await review, which is the most. This one was not kept.", limit, whose).
		Then("ask the user to review them on Postern's Memory page")
}
