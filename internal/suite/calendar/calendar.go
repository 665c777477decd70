// Package calendar keeps members' events, and finds the times when they are free.
//
// An event exists only for its organizer and its attendees. Everyone else,
// whatever their role, learns no more than when those people are busy.
package calendar

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// The limits. Lengths of text are in characters.
const (
	MaxTitle       = 200
	MaxLocation    = 500
	MaxDescription = 8000
	MaxJoinURL     = 2000
	MaxAttendees   = 100
	// MaxDays is the longest event, and the longest span that one list covers.
	MaxDays = 366
	// MaxRecurringDays is the longest occurrence of a series.
	MaxRecurringDays = 31
	// CancelledKept is how long a cancelled event can be restored.
	CancelledKept = 30 * 24 * time.Hour
)

// Service manages the calendars of every workspace. Every method authorises its principal.
type Service struct {
	db     *db.DB
	secret secret.Ring
	// Now is the clock, which tests may replace before the first use.
	Now func() time.Time
	// callChanged is told of each change to the event of a call.
	callChanged func(*db.Tx, Event) error
}

// New returns a Service that seals the links of feeds with ring.
func New(database *db.DB, ring secret.Ring) *Service {
	return &Service{db: database, secret: ring, Now: db.Now}
}

// FollowCalls has changed run in the transaction of each change to an event that Book made. Call it before the Service is first used.
func (s *Service) FollowCalls(changed func(*db.Tx, Event) error) {
	s.callChanged = changed
}

// Visit is one transaction, with the people and the clock as its caller sees them.
type Visit struct {
	Tx     *db.Tx
	People *people.Directory
	Zone   *time.Location
	Now    time.Time
	p      access.Principal
}

// Enter begins a Visit in a transaction whose caller has been authorised. It looks up the names of the people that will be asked for.
func (s *Service) Enter(tx *db.Tx, p access.Principal, names ...string) (*Visit, error) {
	v := &Visit{Tx: tx, People: people.For(p, tx.Batch), p: p, Now: s.Now()}
	var profiles map[uuid.UUID]profile.Profile
	err := tx.Batch(func(batch *pgx.Batch) {
		profiles = profile.Queue(batch, p.Member.ID)
		v.People.Queue(batch, names...)
	})
	v.Zone = profiles[p.Member.ID].Zone
	return v, err
}

func (s *Service) visit(p access.Principal, fn func(*Visit) error, names ...string) func(*db.Tx) error {
	return func(tx *db.Tx) error {
		v, err := s.Enter(tx, p, names...)
		if err != nil {
			return fmt.Errorf("read the members: %w", err)
		}
		return fn(v)
	}
}

func (s *Service) read(ctx context.Context, p access.Principal, fn func(*Visit) error, names ...string) error {
	if !p.Opens(access.CalendarRead) {
		return access.Denied(access.Read, "calendar")
	}
	return s.db.TenantSnapshot(ctx, p.Workspace.ID, s.visit(p, fn, names...))
}

func (s *Service) write(ctx context.Context, p access.Principal, fn func(*Visit) error, names ...string) error {
	if !p.Opens(access.CalendarWrite) {
		return errReadOnly
	}
	return s.db.Tenant(ctx, p.Workspace.ID, s.visit(p, fn, names...))
}

var errReadOnly = access.Denied(access.Update, "calendar")

// Sweep erases the events that were cancelled longer ago than CancelledKept, in every workspace.
func Sweep(ctx context.Context, database *db.DB) error {
	return database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM events WHERE cancelled_at < now() - $1::interval`, CancelledKept)
	})
}
