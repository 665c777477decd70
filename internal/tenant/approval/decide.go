package approval

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

var (
	errNoRequest = fault.New(fault.NotFound, "There is no such request, or it is not yours to decide.")
	errMayNot    = fault.New(fault.AccessDenied, "The key or app that asked may no longer do this, so it cannot be approved.")
)

// Hold locks a pending request that p may decide, and returns it with who its credential acts as now.
// A feature calls it before it acts on the request's content. p must be a signed-in browser.
func Hold(tx *db.Tx, p access.Principal, id uuid.UUID) (r Request, as access.Principal, err error) {
	if r, err = lockPending(tx, p, id); err != nil {
		return Request{}, access.Principal{}, err
	}
	as, err = credential.PrincipalOf(tx, r.CredentialID)
	if fault.CodeOf(err) == fault.Unauthenticated || err == nil && !as.Opens(r.Kind.scope()) {
		err = errMayNot
	}
	return r, as, err
}

func lockPending(tx *db.Tx, p access.Principal, id uuid.UUID) (Request, error) {
	if p.Credential != nil || p.Member.ID == uuid.Nil {
		return Request{}, fault.New(fault.AccessDenied, "Only a person can decide this, on Postern's Approvals page.")
	}
	people, err := roster.Load(tx, p)
	if err != nil {
		return Request{}, err
	}
	found, err := find(tx, `id = ? FOR UPDATE`, id)
	if err != nil {
		return Request{}, err
	}
	if len(found) == 0 {
		return Request{}, errNoRequest
	}
	r := found[0]
	member, err := people.Member(r.MemberID)
	switch {
	case fault.CodeOf(err) == fault.NotFound, err == nil && !credential.SpeaksFor(people.Actor, member):
		return Request{}, errNoRequest
	case err == nil && r.State != Pending:
		return Request{}, fault.New(fault.Conflict, "%s", r.Outcome())
	}
	return r, err
}

// Outcome tells a person how r ended.
func (r Request) Outcome() string {
	switch r.State {
	case Pending:
		return "It is waiting."
	case Approved, Done:
		return "It was approved."
	case Failed:
		return "It was approved, but failed. " + r.Reason
	case Declined:
		return "It was declined."
	case Voided:
		return "It no longer holds. " + r.Reason
	default:
		return "Nobody decided it within a day, so it lapsed."
	}
}

// Approve records p's yes to the content whose digest they were shown, and returns who the call
// runs as. It succeeds once for a request. The caller records its intent in the same transaction.
func Approve(tx *db.Tx, p access.Principal, id uuid.UUID, shown string) (as access.Principal, err error) {
	r, as, err := holdShown(tx, p, id, shown)
	if err != nil {
		return access.Principal{}, err
	}
	return as, decide(tx, p, r, Approved, "approval.approve")
}

// Correct records that p changed the content that they were shown, which now has another digest.
// The request stays pending. Others on its subject are void, as after any edit.
func Correct(tx *db.Tx, p access.Principal, id uuid.UUID, shown, digest string) error {
	if _, _, err := holdShown(tx, p, id, shown); err != nil {
		return err
	}
	if err := tx.Exec(`UPDATE approvals SET digest = ? WHERE id = ?`, digest, id).Error; err != nil {
		return fmt.Errorf("correct an approval: %w", err)
	}
	return move(tx, Voided, "It was edited after the request.", waits+` AND id <> ? AND subject = (SELECT subject FROM approvals WHERE id = ?)`, id, id)
}

func holdShown(tx *db.Tx, p access.Principal, id uuid.UUID, shown string) (Request, access.Principal, error) {
	r, as, err := Hold(tx, p, id)
	if err == nil && r.Digest != shown {
		err = fault.New(fault.StaleVersion, "This changed after the page was opened, so nothing was done. Read it again.")
	}
	return r, as, err
}

// Decline records p's no.
func (s *Service) Decline(ctx context.Context, p access.Principal, id uuid.UUID) error {
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		r, err := lockPending(tx, p, id)
		if err != nil {
			return err
		}
		return decide(tx, p, r, Declined, "approval.decline")
	})
}

// decide starts the day anew, so that the caller has all of it to come back for the answer.
func decide(tx *db.Tx, p access.Principal, r Request, to State, action string) error {
	if err := tx.Exec(`UPDATE approvals SET state = ?, expires_at = ? WHERE id = ?`, to, db.Now().Add(Lifetime), r.ID).Error; err != nil {
		return fmt.Errorf("decide an approval: %w", err)
	}
	return audit.Append(tx, p, audit.Change{Action: action + "_" + string(r.Kind), Targets: []string{r.Ref()}})
}
