package webhook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

const (
	// The attempts under way at one endpoint grow by one with each success, and halve with each failure.
	fewestAtOnce = 4
	mostAtOnce   = 32
	// heartbeat is how often a sender that is only waiting renews its lease and looks for new events.
	heartbeat = time.Second
)

// sender works through the deliveries of one webhook while it holds the lease. It holds no connection while it waits.
type sender struct {
	*Service

	workspace, webhook, credential, lease uuid.UUID

	window   int
	underWay []uuid.UUID
	outcomes chan outcome
	// unsaved are stored by the next round.
	unsaved []outcome
	// after is the last delivery taken. Starting there skips what a long backlog leaves dead in the index.
	after due
	// closing stops new attempts.
	closing bool
}

// due is a delivery whose time has come.
type due struct {
	stored

	dueAt    time.Time
	failures int
}

func (s *sender) run(ctx context.Context, stopping <-chan struct{}) error {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	s.window, s.outcomes = fewestAtOnce, make(chan outcome, mostAtOnce)
	beat, turnEnds := time.NewTicker(heartbeat), time.Now().Add(Turn)
	defer beat.Stop()
	for {
		fromStart := s.after.id == uuid.Nil
		taken, err := s.round(ctx)
		switch {
		case ctx.Err() != nil:
			return nil // attempts that a shutdown cut short are still due, and no failure of the endpoint's
		case err != nil:
			return fmt.Errorf("send to webhook %s: %w", s.webhook, err)
		case len(s.underWay) == 0 && (s.closing || taken == 0 && fromStart):
			return nil
		case len(s.underWay) == 0:
			continue
		}
		select {
		case o := <-s.outcomes:
			s.note(o)
		case <-beat.C:
		case <-ctx.Done():
		case <-stopping:
			s.closing, stopping = true, nil
		}
		for range len(s.outcomes) {
			s.note(<-s.outcomes)
		}
		s.closing = s.closing || time.Now().After(turnEnds)
	}
}

func (s *sender) note(o outcome) {
	s.unsaved = append(s.unsaved, o)
	s.underWay = slices.DeleteFunc(s.underWay, func(id uuid.UUID) bool { return id == o.id })
	if o.withheld || o.attempt.OK() {
		s.window = min(s.window+1, mostAtOnce)
	} else {
		s.window = max(s.window/2, fewestAtOnce)
	}
}

const takeDue = `
SELECT id, type, object, data, due_at, failures FROM webhook_deliveries
WHERE workspace_id = $1 AND webhook_id = $2 AND (due_at, id) > ($3, $4) AND due_at <= now() AND id <> ALL (coalesce($5::uuid[], '{}'))
ORDER BY due_at, id LIMIT $6`

// round stores what has happened, renews the lease and starts as many attempts as there is room for, in one
// round trip. It takes no more than it starts, so the rights and secrets that it reads hold for every attempt.
func (s *sender) round(ctx context.Context) (taken int, err error) {
	var state leased
	var next []due
	var principal func() (access.Principal, error)
	room := s.window - len(s.underWay)
	err = s.db.TenantBatch(ctx, s.workspace, func(batch *pgx.Batch) {
		batch.Queue(senderSettings)
		s.queueOutcomes(batch, &state)
		if room <= 0 || s.closing {
			return
		}
		batch.Queue(takeDue, s.workspace, s.webhook, s.after.dueAt, s.after.id, s.underWay, room).Query(func(rows pgx.Rows) (err error) {
			next, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (d due, err error) {
				err = row.Scan(&d.id, &d.kind, &d.object, &d.data, &d.dueAt, &d.failures)
				return d, err
			})
			return err
		})
		principal = credential.QueuePrincipalOf(batch, s.credential)
	})
	if err != nil {
		return 0, err
	}
	s.unsaved, s.closing = s.unsaved[:0], s.closing || !state.open
	if len(next) < room {
		s.after = due{} // a transaction that committed late has left its events further back
	} else if len(next) > 0 {
		s.after = next[len(next)-1]
	}
	if s.closing || len(next) == 0 {
		return 0, nil
	}
	return len(next), s.start(ctx, state, principal, next)
}

func (s *sender) start(ctx context.Context, state leased, principal func() (access.Principal, error), next []due) error {
	p, err := principal()
	switch {
	case errors.Is(err, credential.ErrEnded):
		return s.close(ctx, erase(`id = $1`, s.webhook))
	case fault.CodeOf(err) == fault.Unauthenticated, err == nil && !p.Opens(access.WebhooksWrite):
		return s.close(ctx, s.disable(Forbidden))
	case err != nil:
		return err
	}
	key, err := s.unseal(s.webhook, state.secret)
	if err != nil {
		return s.close(ctx, s.disable(SecretLost))
	}
	to := endpoint{url: state.url, keys: []signingKey{key}}
	if old, err := s.unseal(s.webhook, state.oldSecret); err == nil {
		to.keys = append(to.keys, old)
	}
	for _, d := range next {
		s.underWay = append(s.underWay, d.id)
		go func() { s.outcomes <- s.attempt(ctx, p, to, d) }()
	}
	return nil
}

func (s *sender) attempt(ctx context.Context, p access.Principal, to endpoint, d due) outcome {
	o := outcome{due: d, withheld: !mayRead(p, d.kind, d.object)}
	if o.withheld {
		return o
	}
	if body, err := s.body(p, d.stored); err != nil {
		o.attempt = Attempt{At: time.Now().UTC(), Error: "The server can no longer decrypt this event."}
	} else {
		o.attempt, o.asked = s.post(ctx, to, d.id, body)
	}
	return o
}

func (s *sender) disable(why Reason) func(*pgx.Batch) {
	return func(batch *pgx.Batch) {
		batch.Queue(`UPDATE webhooks SET disabled_for = $2 WHERE id = $1`, s.webhook, string(why))
	}
}

func (s *sender) close(ctx context.Context, last func(*pgx.Batch)) error {
	s.closing = true
	return s.db.TenantBatch(ctx, s.workspace, last)
}
