package main

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/server"
)

// fleet is replicas of the binary behind a proxy that gives each request to the next, with a simulator for Google.
type fleet struct {
	// shell has the replicas' settings.
	shell

	url      string
	sim      *gmailsim.Simulator
	simURL   string
	replicas []*replica
}

type replica struct {
	*daemon

	addr     string
	requests atomic.Int64
}

// startFleet starts all of its replicas at once, with settings that name their database.
func startFleet(t *testing.T, size int, settings ...string) *fleet {
	t.Helper()
	f := &fleet{sim: gmailsim.New(gmailsim.Options{})}
	simURL, stopSim, err := f.sim.Listen(t.Context())
	check(t, err)
	t.Cleanup(func() { check(t, stopSim()) })

	var turn atomic.Int64
	proxy := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		next := f.replicas[int(turn.Add(1))%size]
		next.requests.Add(1)
		r.Out.URL.Scheme, r.Out.URL.Host = "http", next.addr
		r.SetXForwarded()
	}})
	t.Cleanup(proxy.Close)
	f.url, f.simURL = "http://"+proxy.Listener.Addr().String(), simURL

	var google server.GmailConfig
	google.UseSimulator(simURL)
	f.shell = newShell(t, settings...).with(
		"POSTERN_URL="+f.url, "POSTERN_ADDR=127.0.0.1:0", "POSTERN_TRUSTED_PROXIES=127.0.0.1", "POSTERN_SECRET="+strings.Repeat("test", 8), demoOutbound,
		"POSTERN_GOOGLE_CLIENT_ID="+google.GoogleClientID, "POSTERN_GOOGLE_CLIENT_SECRET="+google.GoogleClientSecret,
		"POSTERN_GOOGLE_PUBSUB_TOPIC="+google.GoogleTopic, "POSTERN_GOOGLE_PUSH_ACCOUNT="+google.GooglePushAccount,
		"POSTERN_GOOGLE_API_URL="+google.GoogleAPIURL, "POSTERN_GOOGLE_AUTH_URL="+google.GoogleAuthURL, "POSTERN_GOOGLE_TOKEN_URL="+google.GoogleTokenURL,
		"POSTERN_GOOGLE_REVOKE_URL="+google.GoogleRevokeURL, "POSTERN_GOOGLE_KEYS_URL="+google.GoogleKeysURL,
	)
	for range size {
		f.replicas = append(f.replicas, &replica{daemon: f.start("serve")})
	}
	for _, r := range f.replicas {
		r.await("MCP clients")
		r.addr = strings.TrimPrefix(r.line(), "This process listens on ")
	}
	proxy.Start()
	return f
}

// only returns a transport that takes every request to r.
func (r *replica) only() http.RoundTripper {
	return &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, r.addr)
	}}
}

// open returns the services on the fleet's database, as a command has them.
func (f *fleet) open() *server.Server {
	f.t.Helper()
	config, err := server.LoadConfig(f.env)
	check(f.t, err)
	s, err := server.Open(f.t.Context(), config, slog.New(slog.NewTextHandler(f.t.Output(), nil)), server.ToPrepare)
	check(f.t, err)
	f.t.Cleanup(s.Close)
	return s
}

// addDemo gives the fleet the demo's data.
func (f *fleet) addDemo(s *server.Server) (report demoReport) {
	f.t.Helper()
	workspaces, err := demo.Seed(f.t.Context(), s.DemoServices())
	check(f.t, err)
	s.ReceivePushes(f.sim)
	gmail, err := demo.AddMail(f.t.Context(), f.sim, f.simURL, workspaces)
	check(f.t, err)
	return demoReport{URL: f.url, MCPURL: s.MCPURL(), Workspaces: workspaces, Gmail: gmail}
}

func column(t *testing.T, s *server.Server, query string) (values []string) {
	t.Helper()
	check(t, s.DB.Unscoped(t.Context(), func(tx *db.Tx) error { return tx.Raw(query).Scan(&values).Error }))
	return values
}

// eventually reports whether done comes true within a minute.
func eventually(done func() bool) bool {
	for deadline, tick := time.Now().Add(time.Minute), time.Tick(20*time.Millisecond); time.Now().Before(deadline); <-tick {
		if done() {
			return true
		}
	}
	return false
}
