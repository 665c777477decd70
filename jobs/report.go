package jobs

import (
	"context"
	"fmt"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
)

const failuresReported = 20

// Report is the state of the background work of every workspace. It is for the operator alone.
type Report struct {
	Queues []QueueDepth
	// Failures are the jobs that failed last, newest first.
	Failures []Failure
}

// QueueDepth counts a queue's jobs that have not completed.
type QueueDepth struct {
	Queue                                   string
	Waiting, Running, Later, Retry, GivenUp int
	// WaitingSince is when the oldest waiting job became due.
	WaitingSince *time.Time
}

// Failure is a job's last error.
type Failure struct {
	ID                   int64
	Kind, Error          string
	Attempt, MaxAttempts int
	At                   time.Time
}

// ReadReport returns the Report of this moment.
func ReadReport(ctx context.Context, database *db.DB) (report Report, err error) {
	err = database.Unscoped(ctx, func(tx *db.Tx) error {
		err := tx.Raw(`
			SELECT queue, count(*) FILTER (WHERE state = 'available') AS waiting, count(*) FILTER (WHERE state = 'running') AS running,
			       count(*) FILTER (WHERE state IN ('scheduled', 'pending')) AS later, count(*) FILTER (WHERE state = 'retryable') AS retry,
			       count(*) FILTER (WHERE state = 'discarded') AS given_up, min(scheduled_at) FILTER (WHERE state = 'available') AS waiting_since
			FROM river_job GROUP BY queue ORDER BY queue`).Scan(&report.Queues).Error
		if err != nil {
			return err
		}
		return tx.Raw(`
			SELECT id, kind, attempt, max_attempts, coalesce(attempted_at, created_at) AS at, errors[cardinality(errors)] ->> 'error' AS error
			FROM river_job WHERE state NOT IN ('completed', 'cancelled') AND cardinality(errors) > 0 ORDER BY at DESC LIMIT ?`,
			failuresReported).Scan(&report.Failures).Error
	})
	if err != nil {
		return Report{}, fmt.Errorf("read the job queues: %w", err)
	}
	return report, nil
}
