package jobs

import (
	"context"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/webhook"
)

// wakeInterval is how late a retry can be.
const wakeInterval = 2 * time.Second

// webhookQueue has many workers because each mostly waits: an endpoint that hangs keeps one at most.
var webhookQueue = river.QueueConfig{MaxWorkers: 1000, FetchCooldown: 10 * time.Millisecond}

// wakeWebhooks runs on every replica until ctx ends. As a periodic job it would stop with
// a killed leader, and leave a row every few seconds where nothing was due.
func wakeWebhooks(ctx context.Context, webhooks *webhook.Service, log *slog.Logger) {
	ticker := time.NewTicker(wakeInterval)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := webhooks.Wake(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.WarnContext(ctx, "webhook retries are held up", "error", err)
		}
		failing = err != nil
	}
}
