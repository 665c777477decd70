package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/workspace/document"
)

// extractTimeout covers starting the PDF engine. Each file has a shorter limit of its own.
const extractTimeout = 5 * time.Minute

type extractor struct {
	river.WorkerDefaults[document.ExtractJob]

	documents *document.Service
}

func (*extractor) Timeout(*river.Job[document.ExtractJob]) time.Duration { return extractTimeout }

func (w *extractor) Work(ctx context.Context, job *river.Job[document.ExtractJob]) error {
	return w.documents.Extract(ctx, job.Args, job.Attempt >= job.MaxAttempts)
}
