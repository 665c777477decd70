package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/watch"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

const (
	// usualTimeout leaves a job River's own limit, a minute.
	usualTimeout = 0
	// extractTimeout covers starting the PDF engine. Each file has a shorter limit of its own.
	extractTimeout = 5 * time.Minute
)

// workers says what each kind of job does. Once stopping is closed, a webhook's worker begins no further delivery.
func (c Config) workers(stopping <-chan struct{}) *river.Workers {
	w := river.NewWorkers()
	add(w, sweepTimeout, c.sweep)
	add(w, transferTimeout, c.transfer)
	add(w, usualTimeout, c.sendMail)
	add(w, usualTimeout, c.findOutcome)
	add(w, webhook.Turn+2*webhook.Timeout, func(ctx context.Context, job *river.Job[event.Job]) error {
		return c.Webhooks.Deliver(ctx, job.Args, stopping)
	})
	add(w, extractTimeout, func(ctx context.Context, job *river.Job[document.ExtractJob]) error {
		return c.Documents.Extract(ctx, job.Args, job.Attempt >= job.MaxAttempts)
	})
	add(w, sweepTimeout, func(ctx context.Context, _ *river.Job[record.IndexJob]) error { return c.Records.IndexLarge(ctx) })
	add(w, sweepTimeout, func(ctx context.Context, _ *river.Job[measureArgs]) error { return c.Storage.MeasureDue(ctx) })
	add(w, usualTimeout, func(ctx context.Context, _ *river.Job[tallyArgs]) error { return audit.Tally(ctx, c.DB) })
	add(w, usualTimeout, func(ctx context.Context, _ *river.Job[watchTickArgs]) error { return c.Watches.Tick(ctx) })
	add(w, watch.SyncTimeout, func(ctx context.Context, job *river.Job[watch.SyncJob]) error { return c.Watches.Sync(ctx, job.Args) })
	add(w, usualTimeout, func(ctx context.Context, job *river.Job[mailbox.CheckJob]) error {
		return c.Mailboxes.Check(ctx, job.Args)
	})
	add(w, usualTimeout, func(ctx context.Context, job *river.Job[mailbox.PartJob]) error {
		_, err := c.Mailboxes.Part(ctx, job.Args)
		return err
	})
	return w
}

func (c Config) sendMail(ctx context.Context, job *river.Job[account.MailJob]) error {
	if c.Courier == nil {
		return errors.New("POSTERN_SMTP_URL is not set") // another replica may have it
	}
	return c.Courier.Deliver(ctx, job.Args)
}

func (c Config) findOutcome(ctx context.Context, job *river.Job[draft.OutcomeJob]) error {
	wait, err := c.Drafts.FindOutcome(ctx, job.Args)
	if err == nil && wait > 0 {
		return river.JobSnooze(wait)
	}
	return err
}

// worker is river.WorkFunc with a time limit.
type worker[Args river.JobArgs] struct {
	river.WorkerDefaults[Args]

	timeout time.Duration
	work    func(context.Context, *river.Job[Args]) error
}

func (w *worker[Args]) Timeout(*river.Job[Args]) time.Duration { return w.timeout }

func (w *worker[Args]) Work(ctx context.Context, job *river.Job[Args]) error { return w.work(ctx, job) }

// add has work do the jobs of its kind.
func add[Args river.JobArgs](workers *river.Workers, timeout time.Duration, work func(context.Context, *river.Job[Args]) error) {
	river.AddWorker(workers, &worker[Args]{timeout: timeout, work: work})
}
