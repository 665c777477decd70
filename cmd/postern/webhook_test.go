package main

import (
	"bytes"
	"hash/crc32"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook/webhooktest"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/mcp/mcptest"
)

// flakyEndpoint refuses the first attempt at one event in ten, and can stall.
type flakyEndpoint struct {
	mu           sync.Mutex
	tried, taken map[string]bool
	// While stalled is set, an attempt gets no answer until its sender dies or resumed closes.
	stalled, resumed chan struct{}
}

func (e *flakyEndpoint) answer(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get("Webhook-Id")
	e.mu.Lock()
	if stalled, resumed := e.stalled, e.resumed; stalled != nil {
		e.mu.Unlock()
		select {
		case stalled <- struct{}{}:
		default:
		}
		select {
		case <-r.Context().Done():
			return
		case <-resumed: // a sender that lives would time out, and after a second failure wait five minutes
		}
		e.mu.Lock()
	}
	defer e.mu.Unlock()
	if !e.tried[id] && crc32.ChecksumIEEE([]byte(id))%10 == 0 {
		e.tried[id] = true
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	e.taken[id] = true
}

func (e *flakyEndpoint) stall(signal chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stalled, e.resumed = signal, make(chan struct{})
}

func (e *flakyEndpoint) resume() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stalled = nil
	close(e.resumed)
}

func (e *flakyEndpoint) count() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.taken)
}

func execOn(t *testing.T, sh shell, statement string) {
	t.Helper()
	for _, setting := range sh.env {
		if url, ok := strings.CutPrefix(setting, "DATABASE_URL="); ok {
			database, err := db.Open(t.Context(), url)
			check(t, err)
			defer database.Close()
			check(t, database.Unscoped(t.Context(), func(tx *db.Tx) error { return tx.Exec(statement).Error }))
		}
	}
}

func TestNoEventIsLostThroughKills(t *testing.T) {
	t.Parallel()
	const events, rounds = 10_000, 5
	sh := withDatabase(t).with("POSTERN_OUTBOUND_ALLOW=127.0.0.1/32")
	key := sh.ok("key", "create", "--workspace", "acme", "--member", "ada@acme.example", "--scopes", "mcp:read,mcp:write,webhooks:write", "--no-approval")
	var replicas [2]*daemon
	var clients [2]mcptest.Client
	start := func(i int) {
		replicas[i] = sh.start("serve")
		clients[i] = mcptest.New(t, replicas[i].await("MCP clients"), key)
	}
	kill := func(i int) {
		check(t, replicas[i].cmd.Process.Kill())
		_ = replicas[i].cmd.Wait() // it reports the signal
	}
	start(0)
	start(1)

	receiver, endpoint := webhooktest.New(t), &flakyEndpoint{tried: map[string]bool{}, taken: map[string]bool{}}
	receiver.Answer(endpoint.answer)
	var subscribed struct {
		Secret string `json:"secret"`
	}
	clients[0].Call("webhook_subscribe", map[string]any{"url": receiver.URL}).Into(&subscribed)
	receiver.Secret = subscribed.Secret

	items := strings.TrimSuffix(strings.Repeat(`{"data":{"name":"Ida"}},`, record.MaxBatch), ",")
	for round := range rounds {
		batches, stalled := events/rounds/record.MaxBatch, make(chan struct{}, 1)
		for i := range batches {
			if i == batches-1 {
				endpoint.stall(stalled)
			}
			clients[i%2].Call("write", `{"action":"create","object":"contacts","items":[`+items+`]}`).OK()
		}
		// Attempts are now under way, and nothing tells whose, so each replica dies in turn while the other runs.
		<-stalled
		kill(round % 2)
		start(round % 2)
		kill(1 - round%2)
		endpoint.resume()
		start(1 - round%2)
		if round < rounds-1 { // the last lease runs out by itself
			execOn(t, sh, `UPDATE webhooks SET leased_until = now()`)
		}
	}

	bodies, repeats := map[string][]byte{}, 0
	for arrived := endpoint.count(); arrived < events; arrived = endpoint.count() {
		if !eventually(func() bool { return endpoint.count() > arrived }) {
			t.Fatalf("%d of %d events arrived, and no more for a minute", arrived, events)
		}
	}
	for _, e := range receiver.Rest() {
		var change event.Change
		check(t, json.Unmarshal(e.Data, &change))
		if first, seen := bodies[change.Ref]; seen {
			if repeats++; !bytes.Equal(first, e.Body) {
				t.Fatalf("%s came again as %s", first, e.Body)
			}
		}
		bodies[change.Ref] = e.Body
	}
	if len(bodies) != events || repeats < events/20 {
		t.Errorf("%d of %d records were announced, with %d repeats", len(bodies), events, repeats)
	}
}

func TestJobsShowsQueuesFailuresAndBacklogs(t *testing.T) {
	t.Parallel()
	sh := withDatabase(t)
	sh.ok("key", "create", "--workspace", "acme", "--member", "ada@acme.example", "--scopes", "mcp:read,webhooks:write")
	// No server runs, so nothing is sent.
	execOn(t, sh, `INSERT INTO webhooks (workspace_id, id, member_id, credential_id, url, event_types, mailbox_ids, secret, secret_shown, created_at)
		SELECT workspace_id, id, member_id, id, 'https://hooks.example/private-token', '{import.completed}', '{}', '', true, now() FROM credentials`)
	for range 2 {
		sh.piping("name\nIda\n").ok("import", "--workspace", "acme", "--object", "contacts", "-")
	}
	execOn(t, sh, `UPDATE river_job SET state = 'discarded', finalized_at = now(), attempt = 3, errors = ARRAY['{"error":"disk\nfull"}'::jsonb]
		WHERE id = (SELECT min(id) FROM river_job WHERE queue = 'webhooks')`)

	report := strings.Join(strings.Fields(sh.ok("jobs")), " ")
	for _, want := range []string{"webhooks 1 0 0 0 1 ", "deliver_events 3 of 3", "disk full", "hooks.example acme 2 0 0 -"} {
		if !strings.Contains(report, want) {
			t.Errorf("%q is not in %s", want, report)
		}
	}
}
