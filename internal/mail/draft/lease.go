package draft

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
)

const (
	// workLimit ends a holder's calls to Gmail well before its lease, which only a crash runs out.
	workLimit   = 90 * time.Second
	leaseLength = 2 * time.Minute

	patience     = 30 * time.Second
	firstPause   = 5 * time.Millisecond
	longestPause = 100 * time.Millisecond
)

var errBusy = fault.New(fault.Conflict, "Another change to this draft is still running, so nothing was done.").Then("try again in a minute")

// holding runs work while no other call, on any replica, works on the same draft. Once begun,
// work outlives its caller: a change that Gmail has made must still be recorded.
func (s *Service) holding(ctx context.Context, box *mailbox.Mailbox, draftID string, work func(context.Context) error) error {
	key, holder := secret.Hash(subjectOf(box, draftID)), db.NewID()
	lasting := context.WithoutCancel(ctx)
	giveUp := time.After(patience)
	for pause, taken := firstPause, false; ; pause = min(2*pause, longestPause) {
		err := s.db.UnscopedBatch(lasting, func(batch *pgx.Batch) {
			batch.Queue(`INSERT INTO draft_leases AS held VALUES ($1, $2, now() + $3::interval)
				ON CONFLICT (key) DO UPDATE SET holder = $2, expires_at = excluded.expires_at WHERE held.expires_at < now()`, key, holder, leaseLength).
				Exec(func(tag pgconn.CommandTag) error {
					taken = tag.RowsAffected() == 1
					return nil
				})
		})
		if err != nil {
			return fmt.Errorf("lease a draft: %w", err)
		}
		if taken {
			break
		}
		select {
		case <-time.After(pause):
		case <-giveUp:
			return errBusy
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	defer func() {
		// If this fails, the lease runs out.
		_ = s.db.UnscopedBatch(lasting, func(batch *pgx.Batch) {
			batch.Queue(`DELETE FROM draft_leases WHERE key = $1 AND holder = $2`, key, holder)
		})
	}()
	limited, stop := context.WithTimeout(lasting, workLimit)
	defer stop()
	return work(limited)
}

// record commits what became of a call to Gmail, even one that used up its time.
func (s *Service) record(ctx context.Context, box *mailbox.Mailbox, write func(*db.Tx) error) error {
	return s.db.Tenant(context.WithoutCancel(ctx), box.Workspace, write)
}
