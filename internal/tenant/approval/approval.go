// Package approval holds a guarded call until a person says yes in their signed-in browser.
//
// It keeps only the state of a request. The feature that asks stores what the call would do,
// shows it, and calls Approve in the transaction that records its intent to do it, so that
// it happens once, with the rights of that moment, and only for the content that was shown.
package approval

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

const (
	// Lifetime is how long a request waits, and how long a refusal stands.
	Lifetime = 24 * time.Hour
	// kept is how long a request stays after that, so that its link can say how it ended.
	kept = 6 * Lifetime
)

// Kind is a guarded call. The values are stored.
type Kind string

// The kinds.
const (
	Send      Kind = "send"
	Subscribe Kind = "subscribe"
)

func (k Kind) scope() access.Scope {
	if k == Send {
		return access.GmailSend
	}
	return access.WebhooksWrite
}

// State is how far a request has come.
type State string

// The states. Approved becomes Done or Failed when the feature settles it.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Done     State = "done"
	Failed   State = "failed"
	Declined State = "declined"
	Voided   State = "void"
	Lapsed   State = "lapsed" // never stored: it is Pending past its time
)

// Request is one call that asked.
type Request struct {
	ID, MemberID, CredentialID uuid.UUID
	Kind                       Kind
	State                      State
	// Digest stands for the content. A page sends back the one that it showed.
	Digest string
	// Reason says, for a person, why it is Voided or Failed. It holds no content.
	Reason               string
	CreatedAt, ExpiresAt time.Time
}

// Ref names the request in the audit log.
func (r Request) Ref() string { return "approval:" + r.ID.String() }

// Digest returns the digest of some content.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// Service keeps the requests of every workspace.
type Service struct {
	db     *db.DB
	linkTo func(access.Workspace, uuid.UUID) string
}

// New returns a Service. linkTo gives the address of a request's page.
func New(database *db.DB, linkTo func(access.Workspace, uuid.UUID) string) *Service {
	return &Service{db: database, linkTo: linkTo}
}

// Sweep deletes old requests in every workspace.
func Sweep(ctx context.Context, database *db.DB) error {
	return database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM approvals WHERE expires_at < now() - $1::interval`, kept)
	})
}

const (
	waits          = `state = 'pending' AND expires_at > now()`
	selectRequests = `
SELECT id, member_id, credential_id, kind, digest, reason, created_at, expires_at,
       CASE WHEN state = 'pending' AND expires_at <= now() THEN 'lapsed' ELSE state END AS state
FROM approvals WHERE `
)

func find(tx *db.Tx, condition string, args ...any) (requests []Request, err error) {
	if err := tx.Raw(selectRequests+condition, args...).Scan(&requests).Error; err != nil {
		return nil, fmt.Errorf("read approvals: %w", err)
	}
	return requests, nil
}

func move(tx *db.Tx, to State, reason, condition string, args ...any) error {
	err := tx.Exec(`UPDATE approvals SET state = ?, reason = ? WHERE `+condition, append([]any{to, reason}, args...)...).Error
	if err != nil {
		return fmt.Errorf("mark an approval %s: %w", to, err)
	}
	return nil
}
