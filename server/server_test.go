package server_test

import (
	"bufio"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
)

func TestMain(m *testing.M) {
	pdfengine.ServeIfChild()
	dbtest.Main(m)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func statusOf(t *testing.T, url string) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	check(t, err)
	request.Header.Set("X-Forwarded-For", "203.0.113.7")
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestOnlyReadinessFollowsTheDatabase(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	expect := func(when string, ready int) {
		if h, r := statusOf(t, s.URL+"/healthz"), statusOf(t, s.URL+"/readyz"); h != http.StatusOK || r != ready {
			t.Errorf("%s: /healthz %d and /readyz %d, want 200 and %d", when, h, r, ready)
		}
	}

	expect("at first", http.StatusOK)
	restore := s.Outage()
	expect("in an outage", http.StatusServiceUnavailable)
	restore()
	expect("afterwards", http.StatusOK)
}

func TestLogHoldsNoSecrets(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(c *server.Config) { c.LogLevel = slog.LevelDebug })
	link, err := s.SetUpLink(t.Context())
	check(t, err)
	token := link[strings.LastIndex(link, "/")+1:]
	for _, url := range []string{link, link + "/mistyped", s.URL + "/mistyped/" + token, s.URL + "/sign-in?next=" + token} {
		statusOf(t, url)
	}
	key := s.Key(s.Workspace("acme")).Token
	mcptest.New(t, s.MCPURL(), key).Call("search", map[string]string{"query": "confidential"}).OK()
	s.Stop()

	log := s.Logs()
	for _, hidden := range []string{token, key, "confidential", "203.0.113.7"} {
		if strings.Contains(log, hidden) {
			t.Errorf("the log holds %q", hidden)
		}
	}
	for _, shown := range []string{"route=/setup/:token status=200", "level=DEBUG msg=request method=POST route=/mcp", "from=127.0.0.1"} {
		if !strings.Contains(log, shown) {
			t.Errorf("the log lacks %q", shown)
		}
	}
}

func TestStopLetsARequestInFlightFinish(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	key := s.Key(s.Workspace("acme")).Token
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", s.Config.Addr)
		check(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	spare, busy := dial(), dial()
	replies := bufio.NewReader(busy)
	expect := func(status int) {
		response, err := http.ReadResponse(replies, nil)
		check(t, err)
		defer response.Body.Close()
		if response.StatusCode != status {
			t.Fatalf("status = %d, want %d", response.StatusCode, status)
		}
	}

	const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search","arguments":{"query":"anything"}}}`
	fmt.Fprintf(busy, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", key, len(body))
	expect(http.StatusContinue)

	go s.Stop()
	if _, err := spare.Read(make([]byte, 1)); err == nil {
		t.Fatal("a connection that sent nothing got an answer")
	}
	fmt.Fprint(busy, body)
	expect(http.StatusOK)
}
