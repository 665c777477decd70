package servertest

import (
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/server"
)

// Gmail is a running server whose Google is a simulator.
type Gmail struct {
	*Server

	Sim *gmailsim.Simulator
	// SimURL is where the simulator listens.
	SimURL string

	ahead *atomic.Int64
}

// StartGmail is Start on a simulator of its own, which pushes to the server. Reads back off for milliseconds, not seconds.
func StartGmail(tb testing.TB, configure ...func(*server.Config)) *Gmail {
	tb.Helper()
	g := &Gmail{ahead: new(atomic.Int64)}
	g.Sim = gmailsim.New(gmailsim.Options{Now: g.Now})
	google := httptest.NewServer(g.Sim)
	tb.Cleanup(func() {
		google.CloseClientConnections() // a call that the test left held would block Close
		google.Close()
	})
	g.SimURL = google.URL
	g.Server = Start(tb, append([]func(*server.Config){g.useSimulator}, configure...)...)
	g.ReceivePushes(g.Sim)
	return g
}

func (g *Gmail) useSimulator(c *server.Config) {
	c.UseSimulator(g.SimURL)
	c.GmailBackoff, c.GmailNow = 5*time.Millisecond, g.Now
}

// Replica starts another server with the same database, simulator, clock and Gmail settings.
func (g *Gmail) Replica(configure ...func(*server.Config)) *Gmail {
	g.tb.Helper()
	same := func(c *server.Config) { c.DatabaseURL, c.GmailConfig = g.Config.DatabaseURL, g.Config.GmailConfig }
	replica := *g
	replica.Server = Start(g.tb, append([]func(*server.Config){same}, configure...)...)
	return &replica
}

// Now is the time for the simulator and for the server's mail features.
func (g *Gmail) Now() time.Time { return db.Now().Add(time.Duration(g.ahead.Load())) }

// Advance moves Now on. Two minutes renew every quota.
func (g *Gmail) Advance(d time.Duration) { g.ahead.Add(int64(d)) }

// Link takes user through Google's consent for an address, whose account it makes if there is none.
// The simulator's counts for it start afresh.
func (g *Gmail) Link(user User, address string) *gmailsim.Account {
	g.tb.Helper()
	account := g.Sim.Account(address)
	if account == nil {
		account = g.Sim.AddAccount(address, "")
	}
	g.check(demo.LinkMailbox(g.tb.Context(), g.Mailboxes, g.Sim, user.Principal, address))
	account.ResetUsage()
	return account
}
