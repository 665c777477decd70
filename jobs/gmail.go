package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/watch"
)

// gmailWorkers mostly wait for Google. A slow mailbox holds one, since it syncs one at a time.
const gmailWorkers = 32

type watchTickArgs struct{}

func (watchTickArgs) Kind() string { return "watch_tick" }

// InsertOpts keeps the tick out of the queue that it fills.
func (watchTickArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: tallyQueue, MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByPeriod: watch.TickInterval}}
}

func watchSchedule() *river.PeriodicJob {
	args := func() (river.JobArgs, *river.InsertOpts) { return watchTickArgs{}, nil }
	return river.NewPeriodicJob(river.PeriodicInterval(watch.TickInterval), args, &river.PeriodicJobOpts{RunOnStart: true})
}

func addGmailWorkers(workers *river.Workers, mailboxes *mailbox.Service, watches *watch.Service) {
	river.AddWorker(workers, &syncer{watches: watches})
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[watchTickArgs]) error { return watches.Tick(ctx) }))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[mailbox.CheckJob]) error {
		return mailboxes.Check(ctx, job.Args)
	}))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[mailbox.PartJob]) error {
		_, err := mailboxes.Part(ctx, job.Args)
		return err
	}))
}

type syncer struct {
	river.WorkerDefaults[watch.SyncJob]

	watches *watch.Service
}

func (*syncer) Timeout(*river.Job[watch.SyncJob]) time.Duration { return watch.SyncTimeout }

func (w *syncer) Work(ctx context.Context, job *river.Job[watch.SyncJob]) error {
	return w.watches.Sync(ctx, job.Args)
}
