package jobs

import (
	"context"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/triage"
	"github.com/postern-mcp/postern/internal/offboard"
	"github.com/postern-mcp/postern/internal/pdf"
	"github.com/postern-mcp/postern/internal/suite/calendar"
	"github.com/postern-mcp/postern/internal/tenant/approval"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/idempotency"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/oauth"
)

const (
	sweepQueue    = "sweeps"
	sweepInterval = time.Hour
	sweepTimeout  = 30 * time.Minute
)

// sweepArgs names one kind of expired data to delete.
type sweepArgs struct {
	Of string `json:"of"`
}

func (sweepArgs) Kind() string { return "sweep" }

// InsertOpts allows one sweep of a kind in each interval, however often replicas restart.
// One that keeps failing gives way to the next.
func (sweepArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: sweepQueue, MaxAttempts: 3, UniqueOpts: river.UniqueOpts{ByArgs: true, ByPeriod: sweepInterval}}
}

func (c Config) sweeps() map[string]func(context.Context) error {
	return map[string]func(context.Context) error{
		"activity":           func(ctx context.Context) error { return audit.Sweep(ctx, c.DB) },
		"approvals":          func(ctx context.Context) error { return approval.Sweep(ctx, c.DB) },
		"cancelled events":   func(ctx context.Context) error { return calendar.Sweep(ctx, c.DB) },
		"trash":              c.Records.PurgeTrash,
		"drafts":             func(ctx context.Context) error { return draft.Sweep(ctx, c.DB) },
		"deleted workspaces": func(ctx context.Context) error { return offboard.Sweep(ctx, c.DB) },
		"drives":             c.Documents.Sweep,
		"record indexes":     c.Records.IndexLarge,
		"idempotency keys":   func(ctx context.Context) error { return idempotency.Sweep(ctx, c.DB) },
		"mail cache":         func(ctx context.Context) error { return inbox.Sweep(ctx, c.DB) },
		"mail verdicts":      func(ctx context.Context) error { return triage.Sweep(ctx, c.DB) },
		"mailboxes":          c.Mailboxes.Sweep,
		"watches":            c.Watches.Sweep,
		"memory":             func(ctx context.Context) error { return memory.Sweep(ctx, c.DB) },
		"pdfs":               func(ctx context.Context) error { return pdf.Sweep(ctx, c.DB) },
		"oauth":              func(ctx context.Context) error { return oauth.Sweep(ctx, c.DB) },
		"sessions":           c.Accounts.Sweep,
		"uploads":            c.Transfer.Sweep,
		"webhooks":           c.Webhooks.Sweep,
	}
}

func (c Config) sweep(ctx context.Context, job *river.Job[sweepArgs]) error {
	sweep, ok := c.sweeps()[job.Args.Of]
	if !ok {
		return fmt.Errorf("there is no sweep of %q", job.Args.Of) // a newer replica may know it
	}
	return sweep(ctx)
}
