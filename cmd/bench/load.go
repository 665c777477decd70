package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	manyClients = 16
	// overrun is how long past its end a turn waits for an answer.
	overrun     = 2 * time.Minute
	profileTime = 3 * time.Second
)

// side is one contestant in a comparison.
type side struct {
	name string
	// server is charged for its CPU time, along with Postgres. It is nil for a side that is Postgres alone.
	server *process
	// do makes the side's nth request, and fails unless the answer is right.
	do func(ctx context.Context, n int) error

	requests atomic.Int64
}

// cost is what a request took.
type cost struct {
	serverCPU, postgresCPU time.Duration
	// latency is the median, as the client saw it.
	latency   time.Duration
	perSecond float64
}

func (c cost) cpu() time.Duration { return c.serverCPU + c.postgresCPU }

// compare warms each side up and then has them take turns, so that a change in the machine's
// speed falls on all alike. It returns each one's median turn by CPU, with its median latency and rate.
func (b *bench) compare(ctx context.Context, label string, clients int, sides ...*side) ([]cost, error) {
	for _, s := range sides {
		if err := b.warmUp(ctx, s, clients); err != nil {
			return nil, fmt.Errorf("%s, %s: %w", label, s.name, err)
		}
	}
	turns := make([][]cost, len(sides))
	for round := range b.Rounds {
		for offset := range sides {
			i := (round + offset) % len(sides)
			turn, err := b.measure(ctx, sides[i], clients)
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", label, sides[i].name, err)
			}
			turns[i] = append(turns[i], turn)
		}
	}
	costs := make([]cost, len(sides))
	for i, s := range sides {
		costs[i] = medianBy(turns[i], cost.cpu)
		costs[i].latency = medianBy(turns[i], func(c cost) time.Duration { return c.latency }).latency
		costs[i].perSecond = medianBy(turns[i], func(c cost) float64 { return c.perSecond }).perSecond
		if err := b.profile(ctx, label, s, clients); err != nil {
			return nil, fmt.Errorf("profile %s: %w", s.name, err)
		}
	}
	return costs, nil
}

// warmUp takes turns until every connection has had time to settle on its plans, which takes Postgres five runs of each.
func (b *bench) warmUp(ctx context.Context, s *side, clients int) error {
	const requestsEach, mostTurns = 30, 5
	enough, end := s.requests.Load()+int64(clients*requestsEach), time.Now().Add(mostTurns*b.Round)
	for {
		if _, err := s.load(ctx, clients, b.Round); err != nil || s.requests.Load() >= enough || time.Now().After(end) {
			return err
		}
	}
}

func (b *bench) measure(ctx context.Context, s *side, clients int) (cost, error) {
	before, err := b.cpuSoFar(s)
	if err != nil {
		return cost{}, err
	}
	started := time.Now()
	latencies, err := s.load(ctx, clients, b.Round)
	if err != nil {
		return cost{}, err
	}
	took := time.Since(started)
	after, err := b.cpuSoFar(s)
	n := time.Duration(len(latencies))
	return cost{
		serverCPU: (after.serverCPU - before.serverCPU) / n, postgresCPU: (after.postgresCPU - before.postgresCPU) / n,
		latency: median(latencies), perSecond: float64(n) / took.Seconds(),
	}, err
}

func (b *bench) cpuSoFar(s *side) (used cost, err error) {
	if used.postgresCPU, err = cpuOf(b.postgres.pid); err == nil && s.server != nil {
		used.serverCPU, err = cpuOf(s.server.PID)
	}
	return used, err
}

// load has each client make one request after another, and at least one, and returns how long each took.
func (s *side) load(ctx context.Context, clients int, length time.Duration) ([]time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, length+overrun)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	end := time.Now().Add(length)
	latencies := make([][]time.Duration, clients)
	for client := range clients {
		group.Go(func() error {
			for more := true; more; more = time.Now().Before(end) {
				started := time.Now()
				if err := s.next(ctx); err != nil {
					return err
				}
				latencies[client] = append(latencies[client], time.Since(started))
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.Concat(latencies...), err
}

func (s *side) next(ctx context.Context) error { return s.do(ctx, int(s.requests.Add(1)-1)) }

var notInFileNames = regexp.MustCompile(`[^a-z0-9]+`)

func (b *bench) profile(ctx context.Context, label string, s *side, clients int) error {
	if b.Profile == "" || s.server == nil || s.server.ProfileURL == "" {
		return nil
	}
	if err := os.MkdirAll(b.Profile, 0o750); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		_, err := s.load(ctx, clients, profileTime)
		return err
	})
	group.Go(func() error {
		profile, err := fetch(ctx, http.MethodGet, fmt.Sprint(s.server.ProfileURL, "?seconds=", profileTime.Seconds()), nil, nil)
		if err != nil {
			return err
		}
		name := notInFileNames.ReplaceAllString(strings.ToLower(b.scenario+" "+label+" "+s.name), "-")
		return os.WriteFile(filepath.Join(b.Profile, name+".pprof"), profile, 0o600)
	})
	return group.Wait()
}

func median[T cmp.Ordered](values []T) T { return medianBy(values, func(v T) T { return v }) }

func medianBy[T any, Key cmp.Ordered](values []T, key func(T) Key) T {
	return slices.SortedFunc(slices.Values(values), func(a, b T) int { return cmp.Compare(key(a), key(b)) })[len(values)/2]
}
