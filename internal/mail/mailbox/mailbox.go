// Package mailbox links members to their Google accounts, and opens those for the
// other mail features. An open mailbox keeps within Google's limits on every replica.
package mailbox

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/google"
)

// Config is what the service is built from.
type Config struct {
	DB     *db.DB
	Log    *slog.Logger
	Secret secret.Ring
	// Google is nil until the operator has set Postern up there.
	Google *google.Client
	Limits Limits
	// Origin returns Postern's public origin.
	Origin func() string

	// Backoff is the first wait before a read is tried again. Zero is the second that Google asks for.
	Backoff time.Duration
	// Now is db.Now if it is nil.
	Now func() time.Time
}

// Service links, opens and erases mailboxes. A member reaches only their own.
type Service struct {
	config Config
	db     *db.DB
	now    func() time.Time

	sessions *memo[sessionKey, *session]
	gates    *memo[string, *gate]
}

// New returns the service.
func New(config Config) *Service {
	config.Backoff = cmp.Or(config.Backoff, time.Second)
	if config.Now == nil {
		config.Now = db.Now
	}
	return &Service{config: config, db: config.DB, now: config.Now, sessions: newMemo[sessionKey, *session](), gates: newMemo[string, *gate]()}
}

// Configured reports whether this server can link mailboxes at all.
func (s *Service) Configured() bool { return s.config.Google != nil }

// Mailbox is an open link, good for one request or job.
//
// Its calls wait their turn under the concurrency limit, so start as many at once as there are.
// Reads and label changes are tried again; nothing else is. A failure is a fault.Error to pass
// on, which also matches the backend's error. One that is over the budget gives backend.ErrRateLimited at once.
type Mailbox struct {
	backend.Backend

	Workspace, ID, Member uuid.UUID
	Address               string
	// Others are the addresses of the member's other mailboxes.
	Others []string
	// LabelWeights are the points, of MaxWeight at most either way, that a label adds to a thread's score. The keys are names.
	LabelWeights map[string]int

	session *session
	gate    *gate
}

// Affords returns how many calls of one cost fit in the budget now. It keeps a
// little back, so that a long list does not stand in the way of a reply.
func (m *Mailbox) Affords(ctx context.Context, each Cost) (int, error) {
	return m.fits(ctx, each, m.gate.limits.Units/20)
}

// Spares is Affords for background work, which leaves half of the budget to the member.
func (m *Mailbox) Spares(ctx context.Context, each Cost) (int, error) {
	return m.fits(ctx, each, m.gate.limits.Units/2)
}

func (m *Mailbox) fits(ctx context.Context, each, keep Cost) (int, error) {
	left, err := m.gate.remaining(ctx)
	return int(max(left-keep, 0) / each), err
}

// Exhausted returns the refusal for a request of which nothing fits.
func (m *Mailbox) Exhausted() error {
	return explain(&backend.Error{Kind: backend.ErrRateLimited, Detail: "budget"}, m.Address, "", time.Time{})
}
