package jobs

import (
	"context"
	"errors"

	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/tenant/account"
)

// mailWorkers is few, because relays limit a sender's connections.
const mailWorkers = 2

type mailWorker struct {
	river.WorkerDefaults[account.MailJob]

	courier *account.Courier
}

func (w *mailWorker) Work(ctx context.Context, job *river.Job[account.MailJob]) error {
	if w.courier == nil {
		return errors.New("POSTERN_SMTP_URL is not set") // another replica may have it
	}
	return w.courier.Deliver(ctx, job.Args)
}
