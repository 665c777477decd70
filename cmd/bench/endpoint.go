package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	// verifyEvery keeps the endpoint's own work, which shares the cores, the same for both sides.
	verifyEvery   = 100
	arrivalsLimit = 5 * time.Minute
)

// endpoint takes webhooks on loopback, and times them.
type endpoint struct {
	url string
	// verifier is nil for a baseline, which signs nothing.
	verifier *standardwebhooks.Webhook

	mu          sync.Mutex
	ids         map[string]bool
	want        int
	first, last time.Time
	done        chan error
}

func newEndpoint(ctx context.Context) (*endpoint, error) {
	e := &endpoint{}
	addr, err := serveHTTP(ctx, e)
	e.url = "http://" + addr
	return e, err
}

func (e *endpoint) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.last = time.Now(); len(e.ids) == 0 {
		e.first = e.last
	}
	if err == nil && e.verifier != nil && len(e.ids)%verifyEvery == 0 {
		err = e.verifier.Verify(body, r.Header)
	}
	id := r.Header.Get("Webhook-Id")
	if e.ids[id] {
		err = fmt.Errorf("event %s came twice", id)
	}
	if e.ids[id] = true; err != nil || len(e.ids) == e.want {
		select {
		case e.done <- err:
		default:
		}
	}
}

// expect returns when the first and the last of the n events that send causes arrived.
func (e *endpoint) expect(ctx context.Context, n int, send func() error) (first, last time.Time, err error) {
	done := make(chan error, 1)
	e.mu.Lock()
	e.ids, e.want, e.done = make(map[string]bool, n), n, done
	e.mu.Unlock()
	if err = send(); err == nil {
		select {
		case err = <-done:
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(arrivalsLimit):
			err = errors.New("some events did not arrive")
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.first, e.last, err
}

// rate is expect as events a second.
func (e *endpoint) rate(ctx context.Context, n int, send func() error) (float64, error) {
	first, last, err := e.expect(ctx, n, send)
	return float64(n) / max(last.Sub(first), time.Microsecond).Seconds(), err
}
