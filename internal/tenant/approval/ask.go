package approval

import (
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/event"
)

// maxPending keeps one assistant from burying a person in requests.
const maxPending = 50

// CodeDeclined is the code of ErrDeclined.
const CodeDeclined fault.Code = "APPROVAL_DECLINED"

// ErrDeclined answers a call that repeats what a person has refused.
var ErrDeclined = fault.New(CodeDeclined, "The member declined this. Ask them what to change; the same request is refused for a day.")

// MustAsk reports whether p's calls of this kind wait for a person. A signed-in browser is one.
func MustAsk(tx *db.Tx, p access.Principal, kind Kind) (bool, error) {
	if p.Credential == nil || p.Policy.AlwaysAsk {
		return p.Credential != nil, nil
	}
	var unasked bool
	err := tx.Raw(`SELECT NOT CASE WHEN ? THEN ask_before_send ELSE ask_before_subscribe END FROM credentials WHERE id = ?`,
		kind == Send, p.Credential.ID).Scan(&unasked).Error
	if err != nil {
		return true, fmt.Errorf("read whether a credential asks first: %w", err)
	}
	return !unasked, nil
}

// Question is what a guarded call asks.
type Question struct {
	Kind Kind
	// Subject names what it is about, such as one draft. Only its hash is stored.
	Subject string
	Digest  string
}

func subjectOf(kind Kind, subject string) secret.Digest {
	return secret.Hash(string(kind) + " " + subject)
}

// Ask returns the request of p's credential for q, which is Pending, or Approved and not yet settled.
// If there was none it makes one, and then the caller stores the content under its ID.
// A pending request for other content on the same subject is void. One that was declined gives ErrDeclined.
func Ask(tx *db.Tx, p access.Principal, q Question) (r Request, isNew bool, err error) {
	subject, asker := subjectOf(q.Kind, q.Subject), p.CredentialID()
	if err := tx.Exec(`SELECT pg_advisory_xact_lock(hashtextextended(?, 0))`, "approval "+asker.String()).Error; err != nil {
		return Request{}, false, fmt.Errorf("wait for other requests: %w", err)
	}
	standing, err := find(tx, `subject = ? AND credential_id = ? AND digest = ? AND expires_at > now()
		AND state IN ('pending', 'approved', 'declined') ORDER BY id DESC LIMIT 1`, subject, asker, q.Digest)
	switch {
	case err != nil:
		return Request{}, false, err
	case len(standing) > 0 && standing[0].State == Declined:
		return standing[0], false, ErrDeclined
	case len(standing) > 0:
		return standing[0], false, nil
	}

	if err := move(tx, Voided, "A newer request took its place.", waits+` AND subject = ? AND digest <> ?`, subject, q.Digest); err != nil {
		return Request{}, false, err
	}
	now := db.Now()
	r = Request{ID: db.NewID(), MemberID: p.Member.ID, CredentialID: asker, Kind: q.Kind, State: Pending, Digest: q.Digest, CreatedAt: now, ExpiresAt: now.Add(Lifetime)}
	made := tx.Exec(`
		INSERT INTO approvals (workspace_id, id, member_id, credential_id, kind, subject, digest, state, created_at, expires_at)
		SELECT ?, ?, ?, ?, ?, ?, ?, ?, ?, ?
		WHERE (SELECT count(*) FROM approvals WHERE member_id = ? AND credential_id = ? AND `+waits+`) < ?`,
		p.Workspace.ID, r.ID, r.MemberID, asker, r.Kind, subject, r.Digest, r.State, r.CreatedAt, r.ExpiresAt, r.MemberID, asker, maxPending)
	if made.Error != nil {
		return Request{}, false, fmt.Errorf("request approval: %w", made.Error)
	}
	if made.RowsAffected == 0 {
		return Request{}, false, fault.New(fault.Throttled, "%d requests from this credential are waiting already. The member must decide some first.", maxPending)
	}
	if err := event.Emit(tx, event.New(p, event.ApprovalRequested, event.Change{Ref: r.Ref(), Asks: string(q.Kind)}).For(r.MemberID)); err != nil {
		return Request{}, false, err
	}
	return r, true, audit.Append(tx, p, audit.Change{Action: "approval.request_" + string(q.Kind), Targets: []string{r.Ref()}})
}

// Awaiting is what a guarded call answers while its request is pending.
type Awaiting struct {
	Status    string    `json:"status"`
	URL       string    `json:"approval_url"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Awaiting returns the answer for r. Its link authorises nothing.
func (s *Service) Awaiting(p access.Principal, r Request) Awaiting {
	return Awaiting{Status: "awaiting_approval", URL: s.linkTo(p.Workspace, r.ID), ExpiresAt: r.ExpiresAt.UTC().Truncate(time.Second)}
}

// Void ends every pending request on a subject, whoever made it, because the subject has changed or gone.
func Void(tx *db.Tx, kind Kind, subject, reason string) error {
	return move(tx, Voided, reason, waits+` AND subject = ?`, subjectOf(kind, subject))
}

// VoidRequest is Void for one request.
func VoidRequest(tx *db.Tx, id uuid.UUID, reason string) error {
	return move(tx, Voided, reason, waits+` AND id = ?`, id)
}

// Settle ends an approved request: as Done, or as Failed if there is a failure to tell.
// From then on the same call asks anew, unless its feature remembers the outcome.
func Settle(tx *db.Tx, id uuid.UUID, failure string) error {
	outcome := Done
	if failure != "" {
		outcome = Failed
	}
	return move(tx, outcome, failure, `state = 'approved' AND id = ?`, id)
}
