// Package webhooktest is an endpoint for tests. It checks deliveries with the Standard Webhooks library.
package webhooktest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const patience = time.Minute

// Receiver listens on loopback until its test ends, and answers 200 unless told otherwise.
type Receiver struct {
	URL string
	// Secret verifies what Next and Rest return.
	Secret string

	tb      testing.TB
	answer  atomic.Pointer[http.HandlerFunc]
	arrived chan struct{}

	mu     sync.Mutex
	unread []Event
}

// Event is one request.
type Event struct {
	ID        string         `json:"id"`
	Type      string         `json:"type"`
	Timestamp time.Time      `json:"timestamp"`
	Workspace string         `json:"workspace"`
	Data      jsontext.Value `json:"data"`

	Header http.Header `json:"-"`
	Body   []byte      `json:"-"`
}

// Verifies reports whether the library accepts e under secret.
func (e Event) Verifies(secret string) bool {
	verifier, err := standardwebhooks.NewWebhook(secret)
	return err == nil && verifier.Verify(e.Body, e.Header) == nil
}

// New starts a Receiver.
func New(tb testing.TB) *Receiver {
	tb.Helper()
	r := &Receiver{tb: tb, arrived: make(chan struct{}, 1)}
	server := httptest.NewServer(r)
	tb.Cleanup(func() {
		server.CloseClientConnections() // it ends the answers that hang
		server.Close()
	})
	r.URL = server.URL + "/hook"
	return r
}

// Answer has handler answer from now on. A request is noted before it is answered.
func (r *Receiver) Answer(handler http.HandlerFunc) { r.answer.Store(&handler) }

// AnswerWith is Answer with a status alone.
func (r *Receiver) AnswerWith(status int) {
	r.Answer(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return // the sender was killed
	}
	answer := r.answer.Load() // first, so that a test which has seen the request cannot change its answer
	r.mu.Lock()
	r.unread = append(r.unread, Event{Header: request.Header, Body: body})
	r.mu.Unlock()
	select {
	case r.arrived <- struct{}{}:
	default:
	}
	if answer != nil {
		(*answer)(w, request)
	}
}

// Next waits for a request that has not been returned yet.
func (r *Receiver) Next() Event {
	r.tb.Helper()
	for deadline := time.After(patience); ; {
		if events := r.take(1); len(events) > 0 {
			return events[0]
		}
		select {
		case <-r.arrived:
		case <-deadline:
			r.tb.Fatal("no event arrived")
		}
	}
}

// Rest returns the requests that have not been returned yet, without waiting.
func (r *Receiver) Rest() []Event {
	r.tb.Helper()
	return r.take(1 << 30)
}

func (r *Receiver) take(most int) []Event {
	r.tb.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	n := min(most, len(r.unread))
	taken := r.unread[:n:n]
	r.unread = r.unread[n:]
	for i := range taken {
		e := &taken[i]
		if err := json.Unmarshal(e.Body, e, json.RejectUnknownMembers(true)); err != nil || !e.Verifies(r.Secret) || e.ID != e.Header.Get("Webhook-Id") {
			r.tb.Fatalf("a delivery does not verify (%v): %v %s", err, e.Header, e.Body)
		}
	}
	return taken
}
