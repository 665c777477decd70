// Package jobs runs Postern's background work on River. A worker only calls a
// service; the work itself belongs to the feature.
package jobs

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivertype"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/watch"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/tenant/storage"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

// rescueAfter is how long a job stays with a replica that was killed, or could not record its end.
// River's default is an hour. A kind with a longer timeout keeps that.
const rescueAfter = 2 * time.Minute

const (
	// mailWorkers is few, because relays limit a sender's connections.
	mailWorkers = 2
	// gmailWorkers mostly wait for Google. A slow mailbox holds one, since it syncs one at a time.
	gmailWorkers = 32
)

// Client is River on Postern's transactions.
type Client = river.Client[*sql.Tx]

// Config is what the workers need.
type Config struct {
	DB  *db.DB
	Log *slog.Logger
	// DrainTimeout is how long running jobs get to finish once the client is stopping.
	DrainTimeout time.Duration
	// Unscheduled leaves out the periodic jobs.
	Unscheduled bool

	Accounts  *account.Service
	Records   *record.Service
	Webhooks  *webhook.Service
	Documents *document.Service
	Drafts    *draft.Service
	Transfer  *transfer.Service
	Mailboxes *mailbox.Service
	Watches   *watch.Service
	Storage   *storage.Service
	// Courier is nil without SMTP.
	Courier *account.Courier
}

// Start works jobs until ctx ends. The client's Stopped says when the last has finished.
func Start(ctx context.Context, config Config) (*Client, error) {
	pool, _ := config.DB.Drivers()
	client, err := river.NewClient(riverdatabasesql.NewWithPgxListener(pool, config.DB.ListenPool()), &river.Config{
		Workers: config.workers(ctx.Done()),
		Queues: map[string]river.QueueConfig{
			event.Queue:           webhookQueue,
			sweepQueue:            {MaxWorkers: 1},
			account.MailQueue:     {MaxWorkers: mailWorkers},
			mailbox.Queue:         {MaxWorkers: gmailWorkers},
			storageQueue:          {MaxWorkers: 1},
			tallyQueue:            {MaxWorkers: 1},
			transfer.Queue:        {MaxWorkers: transferWorkers},
			river.QueueDefault:    {MaxWorkers: 4},
			document.ExtractQueue: {MaxWorkers: 2},
		},
		PeriodicJobs:         config.schedule(),
		RescueStuckJobsAfter: rescueAfter,
		SoftStopTimeout:      config.DrainTimeout,
		ErrorHandler:         failureLog{config.Log},
		Logger:               slog.New(warningsOnly{config.Log.Handler()}),
	})
	if err != nil {
		return nil, fmt.Errorf("set up the workers: %w", err)
	}
	if err := client.Start(ctx); err != nil {
		return nil, fmt.Errorf("start the workers: %w", err)
	}
	go wakeWebhooks(ctx, config.Webhooks, config.Log)
	return client, nil
}

// failureLog reports a job's failure, which River only stores, and leaves the retry to it.
type failureLog struct{ log *slog.Logger }

func (f failureLog) HandleError(ctx context.Context, job *rivertype.JobRow, err error) *river.ErrorHandlerResult {
	f.log.ErrorContext(ctx, "job failed", "kind", job.Kind, "id", job.ID, "attempt", job.Attempt, "error", err)
	return nil
}

func (f failureLog) HandlePanic(ctx context.Context, job *rivertype.JobRow, value any, stack string) *river.ErrorHandlerResult {
	return f.HandleError(ctx, job, fmt.Errorf("panic: %v\n%s", value, stack))
}

// warningsOnly drops River's running commentary.
type warningsOnly struct{ slog.Handler }

func (w warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
