package webhook

import (
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
)

// outcome is how one attempt ended.
type outcome struct {
	due

	// withheld marks an event that the credential may not read. It is not sent, and not kept.
	withheld bool
	attempt  Attempt
	// asked is the endpoint's Retry-After.
	asked time.Duration
}

// leased is a webhook as its sender last saw it. It is not open if it is disabled, paused, gone or another's.
type leased struct {
	open              bool
	url               string
	secret, oldSecret []byte
}

const (
	// failingSince forgets failures that a long silence has followed, or one slip after it would disable the webhook.
	failingSince = `CASE WHEN (last_attempt ->> 'at')::timestamptz > now() - @failing_limit::interval THEN failing_since END`

	renewLease = `
UPDATE webhooks SET leased_until = now() + @lease_length::interval,
    last_attempt  = coalesce(@last::jsonb, last_attempt),
    paused_until  = greatest(paused_until, now() + nullif(@pause::interval, '0')),
    failing_since = CASE WHEN @succeeded THEN NULL WHEN @failed THEN coalesce(` + failingSince + `, now()) ELSE failing_since END,
    disabled_for  = CASE WHEN @gone THEN '` + string(Gone) + `'
                         WHEN @failed AND NOT @succeeded AND ` + failingSince + ` < now() - @failing_limit::interval THEN '` + string(Failing) + `'
                         ELSE disabled_for END
WHERE workspace_id = @workspace AND id = @webhook AND lease = @lease
RETURNING ` + isOpen + `, url, secret, CASE WHEN old_secret_until > now() THEN old_secret END`

	thisDelivery = ` WHERE workspace_id = $1 AND webhook_id = $2 AND id = $3`
	// Resending has no end, so only the last 20 attempts are kept.
	addAttempt = `UPDATE webhook_deliveries
		SET attempts = CASE WHEN jsonb_array_length(attempts) >= 20 THEN attempts - 0 ELSE coalesce(attempts, '[]') END || $4::jsonb, `
)

// queueOutcomes stores the unsaved outcomes, and what they say of the endpoint's health.
// The webhook's row comes first, as in every change that locks both.
func (s *sender) queueOutcomes(batch *pgx.Batch, state *leased) {
	var last *Attempt
	var succeeded, failed, gone bool
	var pause time.Duration
	for _, o := range s.unsaved {
		if !o.withheld {
			last, pause = &o.attempt, max(pause, o.asked)
			succeeded = succeeded || o.attempt.OK()
			failed = failed || !o.attempt.OK() && o.kind != Test
			gone = gone || o.attempt.Status == http.StatusGone
		}
	}
	batch.Queue(renewLease, pgx.StrictNamedArgs{
		"workspace": s.workspace, "webhook": s.webhook, "lease": s.lease, "lease_length": leaseLength, "failing_limit": failingLimit,
		"last": last, "pause": pause, "succeeded": succeeded, "failed": failed, "gone": gone,
	}).QueryRow(func(row pgx.Row) error {
		if err := row.Scan(&state.open, &state.url, &state.secret, &state.oldSecret); !db.IsNoRows(err) {
			return err
		}
		return nil
	})

	for _, o := range s.unsaved {
		switch wait, again := nextWait(o.failures, o.asked); {
		case o.withheld:
			batch.Queue(`DELETE FROM webhook_deliveries`+thisDelivery, s.workspace, s.webhook, o.id)
		case o.attempt.OK():
			batch.Queue(addAttempt+`due_at = NULL`+thisDelivery, s.workspace, s.webhook, o.id, o.attempt)
		case again && o.kind != Test:
			batch.Queue(addAttempt+`failures = failures + 1, due_at = now() + $5::interval`+thisDelivery, s.workspace, s.webhook, o.id, o.attempt, wait)
		default:
			batch.Queue(addAttempt+`failures = failures + 1, due_at = 'infinity'`+thisDelivery, s.workspace, s.webhook, o.id, o.attempt)
		}
	}
}
