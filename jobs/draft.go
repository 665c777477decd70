package jobs

import (
	"context"

	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/mail/draft"
)

type sendWatcher struct {
	river.WorkerDefaults[draft.OutcomeJob]

	drafts *draft.Service
}

func (w *sendWatcher) Work(ctx context.Context, job *river.Job[draft.OutcomeJob]) error {
	wait, err := w.drafts.FindOutcome(ctx, job.Args)
	if err == nil && wait > 0 {
		return river.JobSnooze(wait)
	}
	return err
}
