package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

const (
	// tallyQueue is apart from the sweeps, which may run for many intervals.
	tallyQueue    = "tallies"
	tallyInterval = time.Minute
)

type tallyArgs struct{}

func (tallyArgs) Kind() string { return "tally" }

// InsertOpts allows no retry: the next run carries on from where this one stopped.
func (tallyArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: tallyQueue, MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByPeriod: tallyInterval}}
}

// tallier keeps the audit log's daily counts up to date.
type tallier struct {
	river.WorkerDefaults[tallyArgs]

	db *db.DB
}

func (t *tallier) Work(ctx context.Context, _ *river.Job[tallyArgs]) error {
	return audit.Tally(ctx, t.db)
}

func tallySchedule() *river.PeriodicJob {
	args := func() (river.JobArgs, *river.InsertOpts) { return tallyArgs{}, nil }
	return river.NewPeriodicJob(river.PeriodicInterval(tallyInterval), args, &river.PeriodicJobOpts{RunOnStart: true})
}
