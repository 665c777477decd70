package mailbox

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/mail/backend"
)

const (
	// linger is how long freed places stay with a replica, and how often one that waits for another's asks again.
	linger        = 50 * time.Millisecond
	heartbeat     = flightLease / 3
	settleTimeout = 10 * time.Second
	// trustedFor is how long the last usage seen answers for what fits.
	trustedFor = time.Second
)

// gate admits one replica's calls to one Google account. The account's usage is one row, which a
// gate replaces only if it is still as last seen. All calls that wait share that one round trip.
type gate struct {
	db      *db.DB
	now     func() time.Time
	limits  Limits
	address string
	holder  string
	wake    chan struct{}

	mu      sync.Mutex
	waiting []*ticket
	flying  int
	running bool
	seen    storedUsage
}

type ticket struct {
	cost    Cost
	verdict chan error
}

type storedUsage struct {
	usage

	encoded []byte
	readAt  time.Time
}

func (s *Service) gateOf(address string) *gate {
	g, _ := s.gates.get(address, func() (*gate, error) {
		return &gate{db: s.db, now: s.now, limits: s.config.Limits, address: address, holder: rand.Text(), wake: make(chan struct{}, 1)}, nil
	})
	return g
}

// enter waits for a place and charges the cost. Unless it fails, leave must follow.
func (g *gate) enter(ctx context.Context, cost Cost) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	t := &ticket{cost: cost, verdict: make(chan error, 1)}
	g.mu.Lock()
	g.waiting = append(g.waiting, t)
	if g.running {
		g.nudge()
	} else {
		g.running = true
		go g.run()
	}
	g.mu.Unlock()

	select {
	case err := <-t.verdict:
		return err
	case <-ctx.Done():
	}
	g.mu.Lock()
	withdrawn := g.withdraw(t)
	g.mu.Unlock()
	if !withdrawn && <-t.verdict == nil {
		g.leave()
	}
	return ctx.Err()
}

func (g *gate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.flying--
	g.nudge()
}

func (g *gate) nudge() {
	select {
	case g.wake <- struct{}{}:
	default:
	}
}

func (g *gate) withdraw(t *ticket) bool {
	i := slices.Index(g.waiting, t)
	if i >= 0 {
		g.waiting = slices.Delete(g.waiting, i, i+1)
	}
	return i >= 0
}

// run lasts while the gate has calls, or the row says that it has.
func (g *gate) run() {
	for {
		err := g.settle()
		g.mu.Lock()
		_, listed := g.seen.Flights[g.holder]
		if len(g.waiting)+g.flying == 0 && (!listed || err != nil) {
			g.running = false
			g.mu.Unlock()
			return
		}
		delay := heartbeat
		if len(g.waiting) > 0 || g.seen.Flights[g.holder] != (flight{Calls: g.flying, Until: g.seen.Flights[g.holder].Until}) {
			delay = linger
		}
		g.mu.Unlock()
		g.rest(delay)
	}
}

// rest returns after delay, or as soon as a call can be admitted. A call that ends shortens it to linger.
func (g *gate) rest(delay time.Duration) {
	timer := time.NewTimer(delay)
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
			return
		case <-g.wake:
		}
		g.mu.Lock()
		ready := len(g.waiting) > 0 && g.flying < g.limits.Calls
		g.mu.Unlock()
		if ready {
			return
		}
		if delay > linger {
			delay = linger
			timer.Reset(delay)
		}
	}
}

// settle writes this gate's part of the usage, and answers the calls that it decided on.
func (g *gate) settle() error {
	ctx, cancel := context.WithTimeout(context.Background(), settleTimeout)
	defer cancel()
	for {
		g.mu.Lock()
		tickets, flying, seen := slices.Clone(g.waiting), g.flying, g.seen
		g.mu.Unlock()
		costs := make([]Cost, len(tickets))
		for i, t := range tickets {
			costs[i] = t.cost
		}
		next, decisions := seen.admit(g.limits, g.holder, flying, costs, g.now())
		swapped, err := g.swap(ctx, seen, next)
		if swapped || err != nil {
			g.answer(tickets, decisions, err)
			return err
		}
	}
}

func (g *gate) answer(tickets []*ticket, decisions []decision, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for i, t := range tickets {
		switch d := decisions[i]; {
		case err == nil && d == decision{}, !g.withdraw(t):
		case err != nil:
			t.verdict <- err
		case d.admitted:
			g.flying++
			t.verdict <- nil
		default:
			t.verdict <- &backend.Error{Kind: backend.ErrRateLimited, Detail: "budget", RetryAt: d.retryAt}
		}
	}
}

const swapUsage = `
INSERT INTO mailbox_usage AS stored (address, usage, updated_at) VALUES ($1, $3, now())
ON CONFLICT (address) DO UPDATE SET usage = CASE WHEN stored.usage = $2 THEN excluded.usage ELSE stored.usage END, updated_at = now()
RETURNING usage`

// swap stores next if the row is still as seen. Either way the gate learns what it holds.
func (g *gate) swap(ctx context.Context, seen storedUsage, next usage) (bool, error) {
	encoded, err := json.Marshal(next)
	if err != nil {
		return false, fmt.Errorf("encode a mailbox's usage: %w", err)
	}
	stored, err := g.query(ctx, swapUsage, seen.encoded, encoded)
	if err != nil {
		return false, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.seen = stored
	return bytes.Equal(stored.encoded, encoded), nil
}

func (g *gate) query(ctx context.Context, query string, args ...any) (storedUsage, error) {
	stored := storedUsage{readAt: time.Now()}
	err := g.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(query, append([]any{g.address}, args...)...).QueryRow(func(row pgx.Row) error { return row.Scan(&stored.encoded) })
	})
	if err == nil {
		err = json.Unmarshal(stored.encoded, &stored.usage)
	}
	if err != nil {
		return storedUsage{}, fmt.Errorf("count a mailbox's usage: %w", err)
	}
	return stored, nil
}

// remaining returns the units that the budget has left.
func (g *gate) remaining(ctx context.Context) (_ Cost, err error) {
	g.mu.Lock()
	seen := g.seen
	g.mu.Unlock()
	if time.Since(seen.readAt) > trustedFor {
		if seen, err = g.query(ctx, `SELECT coalesce((SELECT usage FROM mailbox_usage WHERE address = $1), '{}')`); err != nil {
			return 0, err
		}
	}
	return g.limits.Units - seen.at(g.now()).total(), nil
}
