package server_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
)

func TestAnOutageBehindPgBouncerIsA503ThatPasses(t *testing.T) {
	t.Parallel()
	direct := dbtest.URL(t)
	pooled := servertest.StartPgBouncer(t, direct)
	s := servertest.Start(t, func(c *server.Config) { c.DatabaseURL, c.DirectURL = pooled, direct })
	client := mcptest.New(t, s.MCPURL(), s.Key(s.Workspace("acme")).Token)
	status := func() int { return client.Call("query", `{"object":"deals"}`).Status }

	restore := dbtest.Outage(t, direct)
	if got := status(); got != http.StatusServiceUnavailable {
		t.Errorf("in the outage a call gets %d", got)
	}
	restore()

	for deadline, tick := time.Now().Add(time.Minute), time.Tick(20*time.Millisecond); ; <-tick {
		got := status()
		if got == http.StatusOK {
			break
		}
		if got != http.StatusServiceUnavailable || time.Now().After(deadline) {
			t.Fatalf("after the outage a call gets %d", got)
		}
	}
	client.Call("write", `{"action":"create","object":"contacts","data":{"name":"Ida"}}`).OK()
}
