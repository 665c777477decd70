package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/workspace/record"
)

// indexer spares a large import the wait for the next sweep of record indexes.
type indexer struct {
	river.WorkerDefaults[record.IndexJob]

	records *record.Service
}

func (*indexer) Timeout(*river.Job[record.IndexJob]) time.Duration { return sweepTimeout }

func (w *indexer) Work(ctx context.Context, _ *river.Job[record.IndexJob]) error {
	return w.records.IndexLarge(ctx)
}
