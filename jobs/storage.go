package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/postern-mcp/postern/internal/tenant/storage"
)

const (
	storageQueue    = "storage"
	measureInterval = time.Minute
)

type measureArgs struct{}

func (measureArgs) Kind() string { return "measure_storage" }

// InsertOpts lets no runs pile up behind a long one, and allows no retry: the next run is one.
func (measureArgs) InsertOpts() river.InsertOpts {
	unfinished := []rivertype.JobState{rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled}
	return river.InsertOpts{Queue: storageQueue, MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByPeriod: sweepTimeout, ByState: unfinished}}
}

// measurer finds the workspaces that have reached their quota.
type measurer struct {
	river.WorkerDefaults[measureArgs]

	storage *storage.Service
}

func (*measurer) Timeout(*river.Job[measureArgs]) time.Duration { return sweepTimeout }

func (m *measurer) Work(ctx context.Context, _ *river.Job[measureArgs]) error {
	return m.storage.MeasureDue(ctx)
}

func measureSchedule() *river.PeriodicJob {
	args := func() (river.JobArgs, *river.InsertOpts) { return measureArgs{}, nil }
	return river.NewPeriodicJob(river.PeriodicInterval(measureInterval), args, &river.PeriodicJobOpts{RunOnStart: true})
}
