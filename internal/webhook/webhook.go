// Package webhook sends events to the URLs that members have approved, signed as
// Standard Webhooks. A webhook belongs to a credential, gets only what that may
// read at the moment of each delivery, and ends with it.
//
// Each delivery is a row with its own schedule. One job at a time leases a webhook and
// sends whatever is due, so an endpoint that hangs holds up nothing but its own events.
package webhook

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/safehttp"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/approval"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/event"
)

// Config is what a Service needs.
type Config struct {
	DB        *db.DB
	Secret    secret.Ring
	Outbound  safehttp.Options
	Approvals *approval.Service
	// Mailboxes returns those that a member has linked.
	Mailboxes func(tx *db.Tx, member uuid.UUID) ([]Mailbox, error)
	// Push says that Gmail can push, so that a watch need not poll.
	Push bool
}

// Mailbox is what webhooks need to know of one.
type Mailbox struct {
	ID                  uuid.UUID
	Address             string
	Connected, Watching bool
	WatchExpires        *time.Time
	// WatchProblem is set for a watch that was started, and does not run as it should.
	WatchProblem string
}

// Service keeps the webhooks of every workspace.
type Service struct {
	config Config
	db     *db.DB
	// plain is for http:// URLs, and reaches only the operator's ranges.
	secure, plain *http.Client
}

// New returns a Service.
func New(config Config) *Service {
	return &Service{
		config: config, db: config.DB,
		secure: safehttp.New(config.Outbound, Timeout), plain: safehttp.New(forPlainHTTP(config.Outbound), Timeout),
	}
}

// Feed is what a member approves: where events go, and which. Its JSON is a stored format.
type Feed struct {
	URL   string       `json:"url"`
	Types []event.Type `json:"event_types"`
	// MailboxIDs are those whose mail it covers. One that is linked later needs its own approval.
	MailboxIDs []uuid.UUID `json:"mailbox_ids"`
}

// Host is the part of the URL that others may see. The rest can be a secret.
func (f Feed) Host() string {
	u, err := url.Parse(f.URL)
	if err != nil {
		return ""
	}
	return u.Host
}

// Webhook is one subscription. Times that do not apply are nil.
type Webhook struct {
	Feed

	ID, MemberID, CredentialID uuid.UUID
	CreatedAt                  time.Time
	// Disabled is empty while events are being sent.
	Disabled                                  Reason
	FailingSince, PausedUntil, OldSecretUntil *time.Time
	LastAttempt                               *Attempt
}

// Reason is why a webhook is disabled. The values are stored.
type Reason string

// The reasons.
const (
	Gone       Reason = "gone"
	Failing    Reason = "failing"
	Forbidden  Reason = "forbidden"
	SecretLost Reason = "secret_lost"
)

// Explain tells a person the reason.
func (r Reason) Explain() string {
	return map[Reason]string{
		Gone:       "The endpoint answered 410 Gone.",
		Failing:    "Every attempt failed for five days.",
		Forbidden:  "Its key or app was blocked by policy, or lost webhooks:write. Giving that access back does not resume it.",
		SecretLost: "The server could not decrypt its secret, which must be rotated first.",
	}[r]
}

// lives is a condition on webhooks w. The row of one that has ended stays until the next delivery or sweep.
const lives = `EXISTS (SELECT FROM credentials c WHERE (c.workspace_id, c.id) = (w.workspace_id, w.credential_id) AND ` + credential.Lives + `)`

const selectWebhooks = `
SELECT id, member_id, credential_id, url, event_types, mailbox_ids, created_at, disabled_for, failing_since, last_attempt,
       CASE WHEN paused_until > now() THEN paused_until END, CASE WHEN old_secret_until > now() THEN old_secret_until END
FROM webhooks w WHERE ` + lives + ` AND %s ORDER BY id`

// find returns the living webhooks that meet a condition, oldest first.
func find(tx *db.Tx, condition string, args ...any) (found []Webhook, err error) {
	err = tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(fmt.Sprintf(selectWebhooks, condition), args...).Query(func(rows pgx.Rows) (err error) {
			found, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (w Webhook, err error) {
				err = row.Scan(&w.ID, &w.MemberID, &w.CredentialID, &w.URL, &w.Types, &w.MailboxIDs, &w.CreatedAt,
					&w.Disabled, &w.FailingSince, &w.LastAttempt, &w.PausedUntil, &w.OldSecretUntil)
				return w, err
			})
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("read webhooks: %w", err)
	}
	return found, nil
}

// change runs fn in a transaction for whoever may change webhooks.
func (s *Service) change(ctx context.Context, p access.Principal, fn func(*db.Tx) error) error {
	if !p.Opens(access.WebhooksWrite) {
		return access.Denied(access.Update, "webhooks")
	}
	return s.db.Tenant(ctx, p.Workspace.ID, fn)
}

func (w Webhook) audit(tx *db.Tx, p access.Principal, action string) error {
	return audit.Append(tx, p, audit.Change{Action: action, Targets: []string{"webhook:" + w.ID.String()}, Details: audit.Is("host", w.Host())})
}
