package watch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
)

const (
	leaseLifetime = 2 * time.Minute
	// SyncTimeout ends a sync before its lease does.
	SyncTimeout    = leaseLifetime - 20*time.Second
	releaseTimeout = 10 * time.Second
)

// errLeaseLost ends a sync whose watch has been stopped, erased or taken over.
var errLeaseLost = errors.New("the watch is no longer this job's")

// lease is one job's hold on a watch, and the watch as it found it.
type lease struct {
	SyncJob

	id                  uuid.UUID
	historyID           *uint64
	startedAt, syncedAt time.Time
	pushesUntil         *time.Time
	renewAt             time.Time
}

// Sync announces a mailbox's new mail, and renews its watch if that is due. If another
// job is at it, it does nothing: that one sees any push that came meanwhile when it ends.
func (s *Service) Sync(ctx context.Context, job SyncJob) error {
	held, err := s.acquire(ctx, job)
	if db.IsNoRows(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("take a watch: %w", err)
	}
	failure := s.tend(ctx, &held)
	if errors.Is(failure, errLeaseLost) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	err = s.release(ctx, held, failure)
	if fault.CodeOf(failure) != "" {
		return err // Gmail's failure is on the watch, and Tick will try again
	}
	return errors.Join(failure, err)
}

func (s *Service) acquire(ctx context.Context, job SyncJob) (lease, error) {
	held, now := lease{SyncJob: job, id: db.NewID()}, s.now()
	err := s.db.TenantBatch(ctx, job.Workspace, func(batch *pgx.Batch) {
		batch.Queue(`
			UPDATE watches SET lease = $2, leased_until = $4, due_at = $4, pushed = false
			WHERE mailbox_id = $1 AND (lease IS NULL OR leased_until <= $3)
			RETURNING history_id, started_at, synced_at, pushes_until, renew_at`, job.Mailbox, held.id, now, now.Add(leaseLifetime),
		).QueryRow(func(row pgx.Row) error {
			return row.Scan(&held.historyID, &held.startedAt, &held.syncedAt, &held.pushesUntil, &held.renewAt)
		})
	})
	return held, err
}

func (s *Service) tend(ctx context.Context, held *lease) error {
	box, err := s.mailboxes.OpenForJob(ctx, held.Workspace, held.Mailbox)
	if err != nil {
		return err
	}
	// The renewal goes first, or a backlog could leave it no quota.
	if !held.renewAt.After(s.now()) {
		if until, err := s.renew(ctx, box); err != nil {
			return err
		} else if until != nil {
			held.pushesUntil = until
		}
	}
	return (&run{Service: s, lease: *held, box: box}).catchUp(ctx)
}

func (s *Service) release(ctx context.Context, held lease, failure error) error {
	wait, problem := nextTick, problemOf(failure)
	switch {
	case failure == nil && s.getsPushes(held.pushesUntil):
		wait = slowPoll
	case fault.CodeOf(failure) == mailbox.QuotaExceeded:
		problem = "" // the watch runs, as fast as it may
	}
	return s.enqueue(ctx, func(batch *pgx.Batch) *pgx.QueuedQuery {
		return batch.Queue(`
			WITH released AS (
				UPDATE watches SET lease = NULL, leased_until = NULL, due_at = $4, sync_problem = $5
				WHERE (workspace_id, mailbox_id, lease) = ($1, $2, $3) RETURNING *)
			SELECT workspace_id, mailbox_id FROM released WHERE pushed`, held.Workspace, held.Mailbox, held.id, s.now().Add(wait), problem)
	})
}

// commit runs change in a transaction that fails unless the lease still holds.
func (r *run) commit(ctx context.Context, change func(*db.Tx) error) error {
	return r.db.Tenant(ctx, r.Workspace, func(tx *db.Tx) error {
		// The mailbox is locked before its watch, as an erasure does.
		if err := tx.Exec(`SELECT FROM mailboxes WHERE id = ? FOR KEY SHARE`, r.Mailbox).Error; err != nil {
			return fmt.Errorf("hold a mailbox: %w", err)
		}
		held := tx.Exec(`SELECT FROM watches WHERE mailbox_id = ? AND lease = ? FOR NO KEY UPDATE`, r.Mailbox, r.id)
		switch {
		case held.Error != nil:
			return fmt.Errorf("hold a watch: %w", held.Error)
		case held.RowsAffected == 0:
			return errLeaseLost
		}
		return change(tx)
	})
}
