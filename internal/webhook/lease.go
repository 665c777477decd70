package webhook

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/event"
)

const (
	// leaseLength is how long a killed replica keeps a webhook from the others.
	leaseLength = 10 * time.Second
	// Turn is how long one job goes on starting deliveries. Another takes what is left.
	Turn = time.Minute

	releaseTimeout = 5 * time.Second
)

// A backlog arrives faster than statistics do, so plans must take the indexes whatever the tables seem
// to hold. Nothing here waits for the disk, or long for a lock: losing any of it only repeats a delivery.
const senderSettings = `
SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true), set_config('enable_sort', 'off', true),
       set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true),
       set_config('synchronous_commit', 'off', true), set_config('lock_timeout', '500ms', true)`

// Conditions on webhooks w.
const (
	isOpen = `disabled_for = '' AND (paused_until IS NULL OR paused_until <= now())`
	isFree = `(leased_until IS NULL OR leased_until <= now())`
	hasDue = `coalesce((SELECT due_at <= now() FROM webhook_deliveries d WHERE (d.workspace_id, d.webhook_id) = (w.workspace_id, w.id)
		AND due_at IS NOT NULL ORDER BY due_at LIMIT 1), false)`
	needsSender = isOpen + ` AND ` + isFree + ` AND ` + hasDue
)

// Wake adds a job for each workspace with deliveries that are due and that nobody is sending:
// retries, and whatever a killed replica left.
func (s *Service) Wake(ctx context.Context) error {
	var workspaces []uuid.UUID
	err := s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(senderSettings)
		batch.Queue(`SELECT ARRAY(SELECT DISTINCT workspace_id FROM webhooks w WHERE ` + needsSender + `)`).
			QueryRow(func(row pgx.Row) error { return row.Scan(&workspaces) })
	})
	if err != nil {
		return fmt.Errorf("look for deliveries that are due: %w", err)
	}
	return s.enqueue(ctx, workspaces...)
}

func (s *Service) enqueue(ctx context.Context, workspaces ...uuid.UUID) error {
	if len(workspaces) == 0 {
		return nil
	}
	jobs := make([]river.JobArgs, len(workspaces))
	for i, workspace := range workspaces {
		jobs[i] = event.Job{Workspace: workspace}
	}
	return s.db.Unscoped(ctx, func(tx *db.Tx) error { return tx.Enqueue(jobs...) })
}

const takeLeases = `
UPDATE webhooks SET lease = $2, leased_until = now() + $3::interval
WHERE workspace_id = $1 AND id = ANY (ARRAY(SELECT id FROM webhooks w WHERE workspace_id = $1 AND ` + needsSender + ` FOR NO KEY UPDATE SKIP LOCKED))
RETURNING id, credential_id`

// Deliver sends what is due in a workspace, to all the webhooks that no other job has at once.
// When stopping closes it starts no more, and waits for the attempts that are under way.
func (s *Service) Deliver(ctx context.Context, job event.Job, stopping <-chan struct{}) error {
	var senders []*sender
	lease := uuid.New()
	err := s.db.TenantBatch(ctx, job.Workspace, func(batch *pgx.Batch) {
		batch.Queue(senderSettings)
		batch.Queue(takeLeases, job.Workspace, lease, leaseLength).Query(func(rows pgx.Rows) (err error) {
			senders, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (*sender, error) {
				one := &sender{Service: s, workspace: job.Workspace, lease: lease}
				return one, row.Scan(&one.webhook, &one.credential)
			})
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("lease webhooks: %w", err)
	}
	var running sync.WaitGroup
	failures := make([]error, len(senders))
	for i, one := range senders {
		running.Go(func() {
			if failures[i] = one.run(ctx, stopping); failures[i] == nil {
				failures[i] = one.release(ctx)
			}
		})
	}
	running.Wait()
	return errors.Join(failures...)
}

// release hands on what is still due. The job of an event that came during the lease has found it taken, and ended.
// A sender that failed does not call it, so that its lease running out is the pause before the next try.
func (s *sender) release(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	var more bool
	err := s.db.TenantBatch(ctx, s.workspace, func(batch *pgx.Batch) {
		batch.Queue(senderSettings)
		batch.Queue(`UPDATE webhooks SET lease = NULL, leased_until = NULL WHERE workspace_id = $1 AND id = $2 AND lease = $3`, s.workspace, s.webhook, s.lease)
		batch.Queue(`SELECT EXISTS (SELECT FROM webhooks w WHERE workspace_id = $1 AND id = $2 AND `+needsSender+`)`, s.workspace, s.webhook).
			QueryRow(func(row pgx.Row) error { return row.Scan(&more) })
	})
	if err != nil {
		return fmt.Errorf("release webhook %s: %w", s.webhook, err)
	}
	if !more {
		return nil
	}
	return s.enqueue(ctx, s.workspace)
}
