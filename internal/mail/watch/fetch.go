package watch

import (
	"context"
	"sync"
	"time"

	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/tenant/event"
)

type fetched struct {
	message backend.Message
	told    event.Message
	err     error
}

func (r *run) fetch(ctx context.Context, ids []string) []fetched {
	all := make([]fetched, len(ids))
	var calls sync.WaitGroup
	for i, id := range ids {
		calls.Go(func() {
			m, err := r.box.GetMessage(ctx, id, backend.Metadata, "From", "Subject")
			all[i] = fetched{message: m, err: err, told: event.Message{
				ID: m.ID, ThreadID: m.ThreadID, LabelIDs: m.LabelIDs, Snippet: m.Snippet, Date: m.Received.Format(time.RFC3339),
				From: m.Payload.Headers.Get("From"), Subject: m.Payload.Headers.Get("Subject"),
			}}
		})
	}
	calls.Wait()
	return all
}
