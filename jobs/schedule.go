package jobs

import (
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/postern-mcp/postern/internal/mail/watch"
)

const (
	// tallyQueue is apart from the sweeps, which may run for many intervals.
	tallyQueue    = "tallies"
	tallyInterval = time.Minute

	storageQueue    = "storage"
	measureInterval = time.Minute
)

func (c Config) schedule() []*river.PeriodicJob {
	if c.Unscheduled {
		return nil
	}
	var schedule []*river.PeriodicJob
	for of := range c.sweeps() {
		schedule = append(schedule, every(sweepInterval, sweepArgs{Of: of}))
	}
	return append(schedule, every(tallyInterval, tallyArgs{}), every(measureInterval, measureArgs{}), every(watch.TickInterval, watchTickArgs{}))
}

// every schedules a job for the start, and for each interval after it.
func every(interval time.Duration, args river.JobArgs) *river.PeriodicJob {
	return river.NewPeriodicJob(river.PeriodicInterval(interval),
		func() (river.JobArgs, *river.InsertOpts) { return args, nil }, &river.PeriodicJobOpts{RunOnStart: true})
}

// tallyArgs brings the audit log's daily counts up to date.
type tallyArgs struct{}

func (tallyArgs) Kind() string { return "tally" }

// InsertOpts allows no retry: the next run carries on from where this one stopped.
func (tallyArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: tallyQueue, MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByPeriod: tallyInterval}}
}

// measureArgs finds the workspaces that have reached their quota.
type measureArgs struct{}

func (measureArgs) Kind() string { return "measure_storage" }

// InsertOpts lets no runs pile up behind a long one, and allows no retry: the next run is one.
func (measureArgs) InsertOpts() river.InsertOpts {
	unfinished := []rivertype.JobState{rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled}
	return river.InsertOpts{Queue: storageQueue, MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByPeriod: sweepTimeout, ByState: unfinished}}
}

// watchTickArgs queues the watches that are due.
type watchTickArgs struct{}

func (watchTickArgs) Kind() string { return "watch_tick" }

// InsertOpts keeps the tick out of the queue that it fills.
func (watchTickArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: tallyQueue, MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByPeriod: watch.TickInterval}}
}
