// Package servertest runs the real server on loopback, with a database of its
// own, for one test. The test package's TestMain must call dbtest.Main.
package servertest

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/server"
)

// Server is a running server. Its methods fail the test on any error.
type Server struct {
	*server.Server

	// URL is where it listens, such as http://127.0.0.1:49152, whatever Config.URL says.
	URL string
	// Stop shuts it down gracefully, and returns when it has drained. The end of the test does so too.
	Stop func()

	tb     testing.TB
	log    syncBuffer
	serial atomic.Int64
}

// Start runs a server with the default settings, as changed by configure, except that it has no rate limit.
// It works jobs but runs no periodic ones, which would race with the test: call a sweep or a tick itself.
// A second replica is a second Start whose configure copies the first's DatabaseURL.
func Start(tb testing.TB, configure ...func(*server.Config)) *Server {
	tb.Helper()
	s := &Server{tb: tb}
	config, err := server.LoadConfig([]string{
		"POSTERN_ADDR=127.0.0.1:0", "POSTERN_LOG_FORMAT=text", "POSTERN_RATE_LIMIT=0", "POSTERN_OAUTH_RATE_LIMIT=0", "POSTERN_SECRET=" + strings.Repeat("test", 8),
	})
	s.check(err)
	config.PasswordCost, config.Unscheduled = secret.Cost{MemoryKiB: 8, Passes: 1}, true
	for _, change := range configure {
		change(&config)
	}
	if config.DatabaseURL == "" {
		config.DatabaseURL = dbtest.URL(tb)
	}
	tb.Cleanup(func() {
		if tb.Failed() {
			tb.Logf("the server's log:\n%s", s.Logs())
		}
	})

	s.Server, err = server.Open(tb.Context(), config, config.NewLog(&s.log), server.ToServe)
	s.check(err)
	tb.Cleanup(s.Close)

	// It outlives the test's context, so that later clean-ups can still reach it.
	ctx, stop := context.WithCancel(context.WithoutCancel(tb.Context()))
	tb.Cleanup(stop)
	wait, err := s.Listen(ctx)
	s.check(err)
	s.URL = "http://" + s.Config.Addr
	s.Stop = sync.OnceFunc(func() {
		stop()
		if err := wait(); err != nil {
			tb.Errorf("stop the server: %v", err)
		}
	})
	tb.Cleanup(s.Stop)
	return s
}

// Logs returns all that the server has logged so far.
func (s *Server) Logs() string { return s.log.String() }

// Outage cuts the server off from its database until restore is called.
func (s *Server) Outage() (restore func()) {
	s.tb.Helper()
	return dbtest.Outage(s.tb, s.Config.DatabaseURL)
}

func (s *Server) check(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}

type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
