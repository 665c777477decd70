package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
)

func TestMain(m *testing.M) {
	serveIfChild()
	dbtest.Main(m)
}

// The scenarios check every answer themselves. Nothing here depends on a time.
func TestEveryScenarioRuns(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("measuring CPU needs Linux")
	}
	var report strings.Builder
	if err := run(t.Context(), options{Scale: 0.001, Rounds: 1, Round: time.Millisecond, Top: 1}, &report); err != nil {
		t.Fatal(err)
	}
	if tables := strings.Count(report.String(), "\n### "); tables < len(scenarios) {
		t.Errorf("%d scenarios printed %d tables:\n%s", len(scenarios), tables, &report)
	}
}

func TestAWrongAnswerEndsTheLoad(t *testing.T) {
	t.Parallel()
	const right = `{"result":{"structuredContent":{"n":1}}}`
	for name, wrong := range map[string]string{
		"another value":    `{"result":{"structuredContent":{"n":2}}}`,
		"a refusal":        `{"result":{"structuredContent":{"n":1},"isError":true}}`,
		"a protocol error": `{"error":{"code":-32602}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			answers := make(chan string, 3)
			answers <- right
			answers <- right
			answers <- wrong
			close(answers)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(<-answers)) }))
			defer server.Close()

			s := cycling(name, nil, client{server: &process{URL: server.URL}}.call("count", `{}`, equalTo(jsontext.Value(`{"n": 1}`))))
			if passed, err := s.load(t.Context(), 1, time.Minute); err == nil || len(passed) != 2 {
				t.Errorf("%d answers passed (%v), want the first two", len(passed), err)
			}
		})
	}
}

func TestProxyCountsRoundTripsNotStatements(t *testing.T) {
	t.Parallel()
	b := &bench{options: options{Rounds: 1}}
	defer b.close()
	counter, err := b.countTrips(t.Context(), dbtest.UnmigratedURL(t))
	if err != nil {
		t.Fatal(err)
	}
	conn, err := pgx.Connect(t.Context(), counter.databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	twoStatements := func() *pgx.Batch {
		batch := &pgx.Batch{}
		batch.Queue("SELECT 1")
		batch.Queue("SELECT 2")
		return batch
	}

	for want, do := range map[int]func(context.Context, int) error{
		1: func(ctx context.Context, _ int) error { return conn.SendBatch(ctx, twoStatements()).Close() },
		3: func(ctx context.Context, _ int) error {
			return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return tx.SendBatch(ctx, twoStatements()).Close() })
		},
	} {
		if got, err := counter.perRequest(t.Context(), &side{do: do}); got != want || err != nil {
			t.Errorf("counted %d round trips (%v), want %d", got, err, want)
		}
	}
}
