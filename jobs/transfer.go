package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

const (
	transferWorkers = 3
	transferTimeout = 2 * time.Hour
	abandonTimeout  = 5 * time.Second
)

// transferWorker runs the previews, imports and exports that are too long for a request.
type transferWorker struct {
	river.WorkerDefaults[transfer.Job]

	accounts  *account.Service
	transfers *transfer.Service
}

func (*transferWorker) Timeout(*river.Job[transfer.Job]) time.Duration { return transferTimeout }

func (w *transferWorker) Work(ctx context.Context, job *river.Job[transfer.Job]) error {
	p, err := w.accounts.Actor(ctx, job.Args.Workspace, job.Args.Member)
	if fault.CodeOf(err) != "" {
		return w.transfers.Abandon(ctx, job.Args, err)
	}
	if err == nil {
		err = w.transfers.Work(ctx, p, job.Args)
	}
	if err == nil || job.Attempt < job.MaxAttempts {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abandonTimeout)
	defer cancel()
	return errors.Join(err, w.transfers.Abandon(ctx, job.Args, err))
}
