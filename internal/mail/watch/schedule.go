package watch

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
)

const (
	// PushPath is where Pub/Sub delivers.
	PushPath = "/gmail/push"
	// TickInterval is how often Tick must run.
	TickInterval = time.Minute

	// nextTick is short of the interval, or a poll would miss every other tick.
	nextTick = TickInterval / 4
	// slowPoll catches the pushes that Google drops.
	slowPoll = 5 * time.Minute
)

// SyncJob looks for one mailbox's new mail. One too many does no harm, and Tick makes up for one that is lost.
type SyncJob struct {
	Workspace uuid.UUID `json:"workspace"`
	Mailbox   uuid.UUID `json:"mailbox"`
}

// Kind is for River.
func (SyncJob) Kind() string { return "watch_sync" }

// InsertOpts leaves retries to Tick.
func (SyncJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: mailbox.Queue, MaxAttempts: 1}
}

// enqueue adds a SyncJob for each watch that the last of the queued statements returns.
func (s *Service) enqueue(ctx context.Context, queue func(*pgx.Batch) *pgx.QueuedQuery) error {
	return s.db.Unscoped(ctx, func(tx *db.Tx) error {
		var jobs []river.JobArgs
		err := tx.Batch(func(batch *pgx.Batch) {
			queue(batch).Query(func(rows pgx.Rows) (err error) {
				jobs, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (river.JobArgs, error) { return pgx.RowToStructByPos[SyncJob](row) })
				return err
			})
		})
		if err != nil {
			return fmt.Errorf("find the watches to sync: %w", err)
		}
		return tx.Enqueue(jobs...)
	})
}

// Tick queues a sync for each watch that is due a poll, a renewal or a retry.
func (s *Service) Tick(ctx context.Context) error {
	now := s.now()
	return s.enqueue(ctx, func(batch *pgx.Batch) *pgx.QueuedQuery {
		// A revocation erased these, and their mailboxes have been linked again.
		batch.Queue(`
			INSERT INTO watches (workspace_id, mailbox_id, started_at, synced_at, due_at, renew_at)
			SELECT workspace_id, id, granted_at, granted_at, $1, $1 FROM mailboxes m
			WHERE watched AND state = 'connected' AND NOT EXISTS (SELECT FROM watches w WHERE (w.workspace_id, w.mailbox_id) = (m.workspace_id, m.id))
			FOR SHARE SKIP LOCKED ON CONFLICT DO NOTHING`, now)
		// The sync sets the next time. This one is for a job that is lost.
		return batch.Queue(`
			UPDATE watches SET due_at = $2
			WHERE (workspace_id, mailbox_id) IN (SELECT workspace_id, mailbox_id FROM watches WHERE due_at <= $1 FOR NO KEY UPDATE SKIP LOCKED)
			RETURNING workspace_id, mailbox_id`, now, now.Add(leaseLifetime))
	})
}

// Receive takes a push that was sent to the URL audience, with its bearer token. It refuses with
// UNAUTHENTICATED or VALUE_INVALID. Once it has returned nil, the account's watches will sync.
func (s *Service) Receive(ctx context.Context, audience, token string, envelope []byte) error {
	if !s.PushAvailable() {
		return fault.New(fault.NotFound, "This server takes no pushes.")
	}
	address, err := s.config.Pushes.Read(ctx, audience, token, envelope)
	if err != nil {
		return err
	}
	// A watch that is marked already has a job coming, so a burst costs one sync.
	return s.enqueue(ctx, func(batch *pgx.Batch) *pgx.QueuedQuery {
		return batch.Queue(`UPDATE watches SET pushed = true, due_at = least(due_at, $2) WHERE NOT pushed AND `+ofAddress+` RETURNING workspace_id, mailbox_id`,
			strings.ToLower(address), s.now().Add(nextTick))
	})
}

// Sweep forgets message ids that are far past the week of history that could bring them up again.
func (s *Service) Sweep(ctx context.Context) error {
	return s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM watched_messages WHERE seen_at < $1`, s.now().Add(-inbox.Retention))
	})
}
