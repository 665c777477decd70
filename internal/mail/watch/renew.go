package watch

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
)

const (
	// A renewal falls between 20 and 24 hours after the last, so that watches started together drift apart.
	renewAfter  = 20 * time.Hour
	renewSpread = 4 * time.Hour
	renewRetry  = 5 * time.Minute
)

// ofAddress picks the watches of every link to the account $1, since Google keeps one watch for them all.
const ofAddress = `(workspace_id, mailbox_id) IN (SELECT workspace_id, id FROM mailboxes WHERE address = $1)`

// renew asks Google for another week of pushes, and returns their end if it got one. It leaves the
// history id alone: the one in Google's answer is the present, and mail before it may be unannounced.
func (s *Service) renew(ctx context.Context, box *mailbox.Mailbox) (until *time.Time, err error) {
	if !s.PushAvailable() {
		return nil, nil
	}
	// Google pushes at once, even before it answers, and that sync must not find the renewal still due.
	err = s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`UPDATE watches SET renew_at = $2 WHERE `+ofAddress, box.Address, s.now().Add(renewRetry))
	})
	if err != nil {
		return nil, fmt.Errorf("begin to renew a watch: %w", err)
	}
	watch, failure := box.Watch(ctx, s.config.Topic)
	if fault.CodeOf(failure) == mailbox.Reconnect {
		return nil, failure
	}
	problem, wait := problemOf(failure), renewRetry
	switch {
	case failure == nil:
		until, wait = &watch.ExpiresAt, renewAfter+rand.N(renewSpread) //nolint:gosec // jitter need not be secret
	case errors.Is(failure, backend.ErrInvalid), errors.Is(failure, backend.ErrBlocked), errors.Is(failure, backend.ErrNotFound):
		problem = "Google refused this server's Pub/Sub topic, which its operator must mend."
		s.config.Log.ErrorContext(ctx, "Gmail cannot publish to POSTERN_GOOGLE_PUBSUB_TOPIC; see docs/gmail-setup.md", "mailbox", box.ID)
	}
	err = s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`UPDATE watches SET pushes_until = coalesce($2, pushes_until), renew_at = $3, push_problem = $4 WHERE `+ofAddress,
			box.Address, until, s.now().Add(wait), problem)
	})
	if err != nil {
		return nil, fmt.Errorf("renew a watch: %w", err)
	}
	return until, nil
}

// stopPushes lets a failure at Google pass: pushes that nobody wants are dropped, and end within a week.
func (s *Service) stopPushes(ctx context.Context, workspace, id uuid.UUID) error {
	box, err := s.mailboxes.OpenForJob(ctx, workspace, id)
	if fault.CodeOf(err) != "" {
		return nil
	} else if err != nil {
		return err
	}
	_ = box.StopWatch(ctx)
	// A watch that started meanwhile has just lost its pushes.
	return s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`UPDATE watches SET pushes_until = NULL, renew_at = $2, due_at = $2 WHERE `+ofAddress, box.Address, s.now())
	})
}
