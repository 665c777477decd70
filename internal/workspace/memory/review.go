package memory

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

// Proposal is one that awaits a person's decision.
type Proposal struct {
	ID       uuid.UUID
	Learning string
	// Evidence is what the assistant says that it saw. It is empty if the member withheld it.
	Evidence string
	// About is the page of the record that it concerns. Its Kind is empty if there is none.
	About Heading
	// MayEditRecord is whether the reviewer may accept it onto that page.
	MayEditRecord bool
	// Member is a name, or empty if the reviewer may not know it.
	Member string
	// Client is the key's name, with no ID, or the connected app.
	Client credential.Client
	// Own is set if it came from one of the reviewer's own clients.
	Own, PassedOn        bool
	CreatedAt, ExpiresAt time.Time
}

var errNoProposal = fault.New(fault.NotFound, "That proposal is no longer waiting for you.")

// reviewable is the one rule of who sees a proposal. Its evidence may quote a mailbox, so it is its member's
// alone until they pass it on. A service member's goes to those who manage memory and may read all that it could.
const reviewable = `
FROM memory_proposals q
JOIN members m ON m.workspace_id = $1 AND m.id = q.member_id
JOIN credentials c ON c.workspace_id = $1 AND c.id = q.credential_id
LEFT JOIN LATERAL (SELECT title, object_id FROM records WHERE workspace_id = $1 AND id = q.record_id AND trashed_at IS NULL LIMIT 1) r ON true
WHERE q.workspace_id = $1 AND q.expires_at > now() AND (q.record_id IS NULL OR r.object_id = ANY ($4))
AND CASE WHEN q.passed_on THEN $3::boolean WHEN m.user_id IS NULL THEN $3 AND ($5 OR q.sources <@ $4) ELSE q.member_id = $2 END`

// reviewer is a person, with what reviewable needs to know of them.
type reviewer struct {
	sight

	p access.Principal
}

func (s *Service) reviewer(ctx context.Context, p access.Principal) (reviewer, error) {
	if err := requirePerson(p); err != nil {
		return reviewer{}, err
	}
	seen, err := s.readSight(ctx, p)
	return reviewer{seen, p}, err
}

func (r reviewer) args(more ...any) []any {
	readsAll := slices.Contains(r.p.Rights.Everywhere, access.Read) // also the objects that have been removed since
	return append([]any{r.p.Workspace.ID, r.p.Member.ID, r.p.May(access.ManageMemory), r.readable, readsAll}, more...)
}

// Waiting counts the proposals that p may decide.
func (s *Service) Waiting(ctx context.Context, p access.Principal) (count int, err error) {
	r, err := s.reviewer(ctx, p)
	if err != nil {
		return 0, err
	}
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`SELECT count(*)`+reviewable, r.args()...).QueryRow(func(row pgx.Row) error { return row.Scan(&count) })
	})
	if err != nil {
		return 0, fmt.Errorf("count proposals: %w", err)
	}
	return count, nil
}

const listProposals = `
SELECT q.id, q.learning, q.evidence, q.passed_on, q.created_at, q.expires_at, m.id, m.name, c.client_id, c.name, c.redirect_uri,
       q.record_id, coalesce(r.title, ''), r.object_id` + reviewable + ` ORDER BY q.id LIMIT $6 OFFSET $7`

// Proposals lists those that p may decide, oldest first.
func (s *Service) Proposals(ctx context.Context, p access.Principal, limit, offset int) (proposals []Proposal, err error) {
	r, err := s.reviewer(ctx, p)
	if err != nil {
		return nil, err
	}
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(listProposals, r.args(limit, offset)...).Query(func(rows pgx.Rows) (err error) {
			proposals, err = pgx.CollectRows(rows, r.scan)
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("list proposals: %w", err)
	}
	return proposals, nil
}

func (r reviewer) scan(row pgx.CollectableRow) (q Proposal, err error) {
	var member, record, object uuid.UUID
	var title string
	err = row.Scan(&q.ID, &q.Learning, &q.Evidence, &q.PassedOn, &q.CreatedAt, &q.ExpiresAt,
		&member, &q.Member, &q.Client.ID, &q.Client.Name, &q.Client.RedirectURI, &record, &title, &object)
	q.Member, q.Own = nameFor(r.p, member, q.Member), member == r.p.Member.ID
	if record != uuid.Nil {
		q.About = heading(r.p, RecordPage(record), title, r.names[object])
		q.MayEditRecord = q.About.mayEdit(r.p, q.About.Object)
	}
	return q, err
}

// chosen picks those of the proposals $6 that the reviewer may decide.
const chosen = ` WHERE workspace_id = $1 AND id IN (SELECT q.id` + reviewable + ` AND q.id = ANY ($6))`

// Accept puts text, which is the learning as the reviewer saw or edited it, on a page. The evidence is erased.
func (s *Service) Accept(ctx context.Context, p access.Principal, id uuid.UUID, page Page, text string) error {
	r, err := s.reviewer(ctx, p)
	if err != nil {
		return err
	}
	return s.edit(ctx, p, page, "memory.accept", func(e editing) error {
		var proposer uuid.UUID
		err := e.tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`DELETE FROM memory_proposals`+chosen+` RETURNING credential_id`, r.args([]uuid.UUID{id})...).
				QueryRow(func(row pgx.Row) error { return row.Scan(&proposer) })
		})
		if db.IsNoRows(err) {
			return errNoProposal
		} else if err != nil {
			return fmt.Errorf("take a proposal: %w", err)
		}
		return e.add(text, proposer)
	})
}

// Reject erases those of the proposals that p may decide. It is refused if there are none.
func (s *Service) Reject(ctx context.Context, p access.Principal, ids ...uuid.UUID) error {
	return s.decide(ctx, p, "memory.reject", `DELETE FROM memory_proposals`+chosen, ids)
}

// PassOn hands a proposal, as text, to those who manage memory. They see its evidence only if the member says so.
func (s *Service) PassOn(ctx context.Context, p access.Principal, id uuid.UUID, text string, withEvidence bool) error {
	text, err := clean("text", text, MaxText)
	if err != nil {
		return err
	}
	return s.decide(ctx, p, "memory.pass_on", `
		UPDATE memory_proposals SET passed_on = true, learning = $7, evidence = CASE WHEN $8 THEN evidence ELSE '' END,
		expires_at = now() + $9::interval`+chosen+` AND member_id = $2`, []uuid.UUID{id}, text, withEvidence, ProposalLifetime)
}

func (s *Service) decide(ctx context.Context, p access.Principal, action, statement string, more ...any) error {
	r, err := s.reviewer(ctx, p)
	if err != nil {
		return err
	}
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		err := tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(statement, r.args(more...)...).Exec(func(done pgconn.CommandTag) error {
				if done.RowsAffected() == 0 {
					return errNoProposal
				}
				return nil
			})
		})
		if err != nil {
			return err
		}
		return audit.Append(tx, p, audit.Change{Action: action})
	})
}
