package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/uuid"
	"github.com/riverqueue/river"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook"
)

const (
	hangingEndpoints = 50
	// writePause lets each event find the server idle, as most do.
	writePause = 25 * time.Millisecond
)

// webhooks measures how fast a backlog drains, and how late an event is beside endpoints that hang.
func webhooks(ctx context.Context, b *bench) error {
	s, err := b.newSite(ctx)
	if err != nil {
		return err
	}
	healthy, err := newEndpoint(ctx)
	if err != nil {
		return err
	}
	key, err := s.Credentials.Authenticate(ctx, s.key)
	if err != nil {
		return err
	}
	made, err := s.Webhooks.Add(ctx, s.owner, key.CredentialID(), webhook.Request{URL: healthy.url})
	if err != nil {
		return err
	}
	if healthy.verifier, err = standardwebhooks.NewWebhook(made.Secret); err != nil {
		return err
	}
	if err := b.drainBacklogs(ctx, s, healthy); err != nil {
		return err
	}
	return b.besideHanging(ctx, s, healthy)
}

func (b *bench) drainBacklogs(ctx context.Context, s *site, healthy *endpoint) error {
	bare, err := b.bareDrain(ctx)
	if err != nil {
		return err
	}
	postern := func(n int) (float64, error) { return healthy.rate(ctx, n, func() error { return s.emit(ctx, n) }) }
	small, large := b.scaled(10_000), b.scaled(100_000)
	var bareRates, smallRates, largeRates []float64
	var smallPeak, largePeak uint64
	turn := func(rates *[]float64, drain func(int) (float64, error), n int) {
		if err == nil {
			var rate float64
			rate, err = drain(n)
			*rates = append(*rates, rate)
		}
	}
	for range b.Rounds {
		turn(&bareRates, bare, small)
		turn(&smallRates, postern, small)
	}
	if err == nil {
		smallPeak, err = memoryOf(s.postern.PID, peakResident)
	}
	for range min(b.Rounds, 3) {
		turn(&largeRates, postern, large)
	}
	if err == nil {
		largePeak, err = memoryOf(s.postern.PID, peakResident)
	}
	if err != nil {
		return err
	}

	t := &table{
		title: "Webhook backlogs", note: "Events for one loopback endpoint, all due at once, from the first arrival to the last.",
		columns: []string{"Sender", "Backlog", "Events/s", "Peak memory", "Compared", "Target"},
	}
	count := func(n float64) string { return humanize.Comma(int64(n)) }
	slower, longer := median(bareRates)/median(smallRates), median(smallRates)/median(largeRates)
	t.add("Bare River worker", count(float64(small)), count(median(bareRates)), "", "", "")
	t.add("Postern", count(float64(small)), count(median(smallRates)), humanize.Bytes(smallPeak), fmt.Sprintf("%.2f of the bare worker's time", slower), atMost(slower, 2))
	t.add("Postern", count(float64(large)), count(median(largeRates)), humanize.Bytes(largePeak), fmt.Sprintf("%.2f of the time for each event above", longer), atMost(longer, 1.1))
	return b.print(t)
}

// emit commits n events at once. They are as a write makes them, without its cost.
func (s *site) emit(ctx context.Context, n int) error {
	events := make([]event.Event, n)
	for i := range events {
		events[i] = event.New(s.owner, event.RecordUpdated, event.Change{Ref: "record:" + uuid.NewString(), Object: "contacts", Version: 2, Changed: []string{"email"}})
	}
	return s.DB.Tenant(ctx, s.owner.Workspace.ID, func(tx *db.Tx) error { return event.Emit(tx, events...) })
}

// bareDrain starts the baseline on a database of its own, and returns a function that gives its rate on a backlog.
func (b *bench) bareDrain(ctx context.Context) (func(n int) (float64, error), error) {
	url, err := b.newMigratedDatabase(ctx)
	if err != nil {
		return nil, err
	}
	database, err := db.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	b.onClose(func() error { database.Close(); return nil })
	if _, err := b.start(ctx, launch{Program: "bare-river", DatabaseURL: url}); err != nil {
		return nil, err
	}
	e, err := newEndpoint(ctx)
	return func(n int) (float64, error) {
		jobs := make([]river.JobArgs, n)
		for i := range jobs {
			jobs[i] = postJob{URL: e.url, ID: uuid.NewString(), Body: fmt.Sprintf(`{"data":"%0280d"}`, i)} // as long as an event
		}
		return e.rate(ctx, n, func() error { return database.Unscoped(ctx, func(tx *db.Tx) error { return tx.Enqueue(jobs...) }) })
	}, err
}

func (b *bench) besideHanging(ctx context.Context, s *site, healthy *endpoint) error {
	if err := b.settle(ctx, s); err != nil {
		return err
	}
	usual, err := b.delays(ctx, s, healthy)
	if err != nil {
		return err
	}
	if err := b.addHanging(ctx, s); err != nil {
		return err
	}
	beside, err := b.delays(ctx, s, healthy)
	if err != nil {
		return err
	}
	t := &table{
		title: "Webhook delay", note: "From sending a `write` to its event's arrival at a healthy endpoint. The hanging ones are in the same workspace, and get every event too.",
		columns: []string{"Hanging endpoints", "Median µs", "p95 µs", "p95 ÷ usual", "Target"},
	}
	p95 := func(delays []time.Duration) time.Duration {
		return slices.Sorted(slices.Values(delays))[len(delays)*95/100]
	}
	later := ratio(p95(beside), p95(usual))
	t.add("0", micros(median(usual)), micros(p95(usual)), "", "")
	t.add(fmt.Sprint(hangingEndpoints), micros(median(beside)), micros(p95(beside)), fmt.Sprintf("%.2f", later), atMost(later, 2))
	return b.print(t)
}

// delays takes long enough, at full scale, for attempts that hang to time out and be replaced.
func (b *bench) delays(ctx context.Context, s *site, healthy *endpoint) (delays []time.Duration, err error) {
	write := client{s.postern, s.key, modern}.call("write", `{"action":"create","object":"contacts","items":[{"data":{"name":"Ida"}}]}`, answersAll(1))
	for range b.scaled(600) {
		time.Sleep(writePause)
		sent := time.Now()
		_, arrived, err := healthy.expect(ctx, 1, func() error { return write.send(ctx) })
		if err != nil {
			return nil, err
		}
		delays = append(delays, arrived.Sub(sent))
	}
	return delays, nil
}

// addHanging subscribes endpoints that take a request and never answer.
func (b *bench) addHanging(ctx context.Context, s *site) error {
	over := make(chan struct{})
	b.onClose(func() error { close(over); return nil })
	addr, err := serveHTTP(ctx, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-over:
		case <-r.Context().Done():
		}
	}))
	if err != nil {
		return err
	}
	var key credential.Issued
	for i := range hangingEndpoints {
		if i%webhook.MaxPerMember == 0 {
			service, err := s.Accounts.AddServiceMember(ctx, s.owner, fmt.Sprint("Service ", i), access.ViewerRole)
			if err != nil {
				return err
			}
			key, err = s.Credentials.CreateKey(ctx, s.owner, credential.NewKey{Name: "Feed", Member: service.ID, Scopes: []access.Scope{access.WorkspaceRead, access.WebhooksWrite}})
			if err != nil {
				return err
			}
		}
		if _, err := s.Webhooks.Add(ctx, s.owner, key.ID, webhook.Request{URL: fmt.Sprint("http://", addr, "/", i)}); err != nil {
			return err
		}
	}
	return nil
}
