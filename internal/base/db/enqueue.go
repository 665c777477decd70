package db

import (
	"database/sql"
	"fmt"
	"log/slog"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

// newQueue returns a client that only inserts. It is never started and knows no
// workers, so a command can leave a job for whichever server runs next.
func newQueue(database *sql.DB) (*river.Client[*sql.Tx], error) {
	return river.NewClient(riverdatabasesql.New(database), &river.Config{
		Logger: slog.New(slog.DiscardHandler),
		// A job that follows another within this time wakes no worker, and waits for the next poll.
		FetchCooldown: river.FetchCooldownMin,
	})
}

// Enqueue adds jobs that exist only if the transaction commits. Their arguments
// hold ids, never content or secrets, and choose a queue with an InsertOpts method.
func (tx *Tx) Enqueue(jobs ...river.JobArgs) error {
	if len(jobs) == 0 {
		return nil
	}
	params := make([]river.InsertManyParams, len(jobs))
	for i, args := range jobs {
		params[i].Args = args
	}
	// The queue is shared by all workspaces, and so is closed to tenants.
	return tx.Unscoped(func() error {
		if _, err := tx.queue.InsertManyTx(tx.Context(), tx.sql, params); err != nil {
			return fmt.Errorf("enqueue %s: %w", jobs[0].Kind(), err)
		}
		return nil
	})
}
