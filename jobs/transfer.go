package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

const (
	transferWorkers = 3
	transferTimeout = 2 * time.Hour
	abandonTimeout  = 5 * time.Second
)

// transfer runs the previews, imports and exports that are too long for a request.
func (c Config) transfer(ctx context.Context, job *river.Job[transfer.Job]) error {
	p, err := c.Accounts.Actor(ctx, job.Args.Workspace, job.Args.Member)
	if fault.CodeOf(err) != "" {
		return c.Transfer.Abandon(ctx, job.Args, err)
	}
	if err == nil {
		err = c.Transfer.Work(ctx, p, job.Args)
	}
	if err == nil || job.Attempt < job.MaxAttempts {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abandonTimeout)
	defer cancel()
	return errors.Join(err, c.Transfer.Abandon(ctx, job.Args, err))
}
