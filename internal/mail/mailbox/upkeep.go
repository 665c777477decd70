package mailbox

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
)

const (
	checkInterval = 24 * time.Hour
	// partingLifetime outlasts the attempts of a PartJob.
	partingLifetime = 7 * 24 * time.Hour
)

// Sweep deletes what has expired, and queues a CheckJob for each grant that is due one.
func (s *Service) Sweep(ctx context.Context) error {
	now := s.now()
	err := s.db.Unscoped(ctx, func(tx *db.Tx) error {
		var checks []river.JobArgs
		err := tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`DELETE FROM mailbox_attempts WHERE expires_at <= $1`, now)
			batch.Queue(`DELETE FROM mailbox_partings WHERE created_at <= $1`, now.Add(-partingLifetime))
			batch.Queue(`DELETE FROM mailbox_usage WHERE updated_at < now() - interval '10 minutes'`)
			// A second erasure of each lapsed link takes what the stragglers left.
			batch.Queue(`WITH lapsed AS (DELETE FROM mailboxes WHERE state <> 'connected' AND check_at <= $1 RETURNING *)
				INSERT INTO mailboxes (`+linkColumns+`, check_at) SELECT `+linkColumns+`, 'infinity' FROM lapsed`, now)
			batch.Queue(`UPDATE mailboxes SET check_at = $2 WHERE state = 'connected' AND check_at <= $1 RETURNING workspace_id, id`, now, now.Add(checkInterval)).
				Query(func(rows pgx.Rows) (err error) {
					checks, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (river.JobArgs, error) { return pgx.RowToStructByPos[CheckJob](row) })
					return err
				})
		})
		if err != nil {
			return err
		}
		return tx.Enqueue(checks...)
	})
	if err != nil {
		return fmt.Errorf("sweep mailboxes: %w", err)
	}
	return nil
}

// CheckJob is the daily check of one grant.
type CheckJob struct {
	Workspace uuid.UUID `json:"workspace"`
	Mailbox   uuid.UUID `json:"mailbox"`
}

// Kind is for River.
func (CheckJob) Kind() string { return "mailbox_check" }

// InsertOpts lets the watches' jobs go first.
func (CheckJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: Queue, Priority: 4, MaxAttempts: 3}
}

// Check finds a revocation that no call has met, so that an idle mailbox is erased too.
func (s *Service) Check(ctx context.Context, job CheckJob) error {
	m, err := s.OpenForJob(ctx, job.Workspace, job.Mailbox)
	if err == nil {
		_, err = m.Profile(ctx)
	}
	if code := fault.CodeOf(err); code == Reconnect || code == NotConnected || code == NotConfigured {
		return nil
	}
	return err
}
