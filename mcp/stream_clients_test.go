package mcp_test

import (
	"bufio"
	"context"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/postern-mcp/postern/mcp/mcptest"
)

// ladder is the list that each role gives a key, in the order that the tests climb.
var ladder = []struct{ role, tools string }{
	{"viewer", "search query read"},
	{"member", "search query read write edit_content organize propose_memory"},
	{"admin", "search query read write edit_content organize delete propose_memory"},
}

func TestTheOfficialTypeScriptClientHearsOfChanges(t *testing.T) {
	t.Parallel()
	r := startReplicas(t)
	for revision, end := range map[string]string{mcptest.Modern: "graceful", mcptest.Legacy: "GET 401"} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			r := replicas{t, r.here, r.there, r.owner}
			member := r.here.Member(r.owner, ladder[0].role)
			key := r.here.Key(member, workspaceScopes...)
			cmd := mcptest.Node(t, "listen.js", r.there.MCPURL(), revision)
			cmd.Env, cmd.Stderr = append(os.Environ(), "TOKEN="+key.Token), t.Output()
			stdout, err := cmd.StdoutPipe()
			check(t, err)
			check(t, cmd.Start())
			defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
			lines := bufio.NewScanner(stdout)
			expect := func(want string) {
				t.Helper()
				if lines.Scan(); lines.Text() != want {
					t.Errorf("the client printed %q, want %q", lines.Text(), want)
				}
			}

			for _, step := range ladder {
				r.setRole(member, step.role)
				expect(step.tools)
			}
			r.revoke(key)
			expect(end)
			check(t, cmd.Wait())
		})
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestTheOfficialGoClientHearsOfChanges(t *testing.T) {
	t.Parallel()
	r := startReplicas(t)
	for _, revision := range eras {
		t.Run(revision, func(t *testing.T) {
			r := replicas{t, r.here, r.there, r.owner}
			member := r.here.Member(r.owner, ladder[0].role)
			key := r.here.Key(member, workspaceScopes...)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()

			// A signal comes when the stream opens, and at each change.
			signals := make(chan struct{}, len(ladder))
			opened := sync.OnceFunc(func() { signals <- struct{}{} })
			client := sdk.NewClient(&sdk.Implementation{Name: "listener", Version: "1"}, &sdk.ClientOptions{
				ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { signals <- struct{}{} },
			})
			session, err := client.Connect(ctx, &sdk.StreamableClientTransport{
				Endpoint: r.there.MCPURL(),
				HTTPClient: &http.Client{Transport: roundTripper(func(request *http.Request) (*http.Response, error) {
					request = request.Clone(request.Context())
					request.Header.Set("Authorization", "Bearer "+key.Token)
					response, err := http.DefaultTransport.RoundTrip(request)
					if err == nil && response.Header.Get("Content-Type") == "text/event-stream" {
						opened()
					}
					return response, err
				})},
			}, &sdk.ClientSessionOptions{ProtocolVersion: revision})
			check(t, err)
			defer session.Close()

			for _, step := range ladder {
				r.setRole(member, step.role)
				select {
				case <-signals:
				case <-ctx.Done():
					t.Fatalf("as %s, the client heard nothing", step.role)
				}
				var names []string
				for tool, err := range session.Tools(ctx, nil) {
					check(t, err)
					names = append(names, tool.Name)
				}
				if got := strings.Join(names, " "); got != step.tools {
					t.Errorf("as %s, the client lists %s, want %s", step.role, got, step.tools)
				}
			}
		})
	}
}
