package mcp_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
)

func TestOnlyABearerHeaderAuthenticates(t *testing.T) {
	t.Parallel()
	f := setup(t)
	const pointer = `, resource_metadata="https://postern.example/.well-known/oauth-protected-resource/mcp", scope="mcp:read mcp:write"`
	const bare, invalid = `Bearer realm="postern"` + pointer, `Bearer realm="postern", error="invalid_token"` + pointer
	anonymous := mcptest.New(t, f.url+"?access_token="+reader, "").With("Authorization", "").With("Cookie", "token="+reader)
	for what, tc := range map[string]struct {
		response  mcptest.Response
		challenge string
	}{
		"no header":    {anonymous.Call("look", "{}"), bare},
		"GET":          {anonymous.Do(http.MethodGet, nil), bare},
		"other scheme": {anonymous.With("Authorization", "Basic "+reader).Call("look", "{}"), bare},
		"bad token":    {f.as("wrong").Call("look", "{}"), invalid},
	} {
		wantError(t, what, tc.response, 401, 401)
		if got := tc.response.Header.Get("WWW-Authenticate"); got != tc.challenge {
			t.Errorf("%s: challenge = %s, want %s", what, got, tc.challenge)
		}
	}
	anonymous.With("Authorization", "bearer  "+reader).Call("look", "{}").OK()
}

// statusBeforeBody announces a body, never sends it, and returns the status that comes anyway.
func statusBeforeBody(t *testing.T, f *fixture, token string, size int) int {
	t.Helper()
	target, err := url.Parse(f.url)
	check(t, err)
	conn, err := net.Dial("tcp", target.Host)
	check(t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n", token, size)
	check(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestBodiesAreLimitedBeforeTheyAreRead(t *testing.T) {
	t.Parallel()
	f := setup(t)
	for _, tc := range []struct {
		token      string
		size, want int
	}{
		{"wrong", 10, 401},
		{reader, 4 << 20, http.StatusContinue},
		{reader, 4<<20 + 1, 413},
		{everyone, 40 << 20, http.StatusContinue},
		{everyone, 40<<20 + 1, 413},
	} {
		if got := statusBeforeBody(t, f, tc.token, tc.size); got != tc.want {
			t.Errorf("%d bytes as %s: got %d, want %d", tc.size, tc.token, got, tc.want)
		}
	}

	// MultiReader hides the length, so the body is sent in chunks.
	padded := func() io.Reader {
		return io.MultiReader(strings.NewReader(callMessage(1) + strings.Repeat(" ", 4<<20)))
	}
	wantError(t, "chunked", f.as(reader).In(mcptest.Legacy).Do(http.MethodPost, padded()), 413, 413)
	f.as(everyone).In(mcptest.Legacy).Do(http.MethodPost, padded()).OK()
}

func TestOnlyJSONIsPosted(t *testing.T) {
	t.Parallel()
	eachPath(t, func(t *testing.T, f *fixture) {
		c := f.as(reader)
		for _, method := range []string{http.MethodGet, http.MethodDelete} {
			r := c.Do(method, nil)
			if wantError(t, method, r, 405, 405); r.Header.Get("Allow") != http.MethodPost {
				t.Errorf("Allow = %q", r.Header.Get("Allow"))
			}
		}
		wantError(t, "a form", c.With("Content-Type", "text/plain").Call("look", "{}"), 415, 415)
		c.With("Content-Type", "application/json; charset=utf-8").With("Accept", "application/json").Call("look", "{}").OK()
	})
}

func TestHostAndOriginAreChecked(t *testing.T) {
	t.Parallel()
	f := setup(t)
	for _, tc := range []struct {
		host, origin string
		want         int
	}{
		{"postern.example", "", 200},
		{"POSTERN.example:443", "https://postern.example", 200},
		{"localhost:9000", "https://chat.example", 200},
		{"[::1]", "", 200},
		{"postern.example", "https://chatgpt.com", 200},
		{"other.example", "", 403},
		{"postern.example.other.example", "https://postern.example.other.example", 403},
		{"postern.example", "https://other.example", 403},
		{"postern.example", "http://postern.example", 403},
		{"postern.example", "https://chat.example:8443", 403},
		{"postern.example", "null", 403},
	} {
		c := f.as(reader).With("Host", tc.host).With("Origin", tc.origin)
		r := c.Request("server/discover", nil)
		preflight := c.With("Authorization", "").With("Access-Control-Request-Headers", "authorization, mcp-name").Do(http.MethodOptions, nil)
		wantOrigin, wantPreflight, wantHeaders := tc.origin, 204, "authorization, mcp-name"
		if tc.want == 403 {
			wantOrigin, wantPreflight, wantHeaders = "", 403, ""
		}
		if r.Status != tc.want || r.Header.Get("Access-Control-Allow-Origin") != wantOrigin {
			t.Errorf("%+v: got %d %v", tc, r.Status, r.Header)
		}
		if preflight.Status != wantPreflight || preflight.Header.Get("Access-Control-Allow-Headers") != wantHeaders {
			t.Errorf("%+v: preflight got %d %v", tc, preflight.Status, preflight.Header)
		}
	}
	r := f.as("wrong").With("Origin", "https://chat.example").Call("look", "{}")
	if !strings.Contains(r.Header.Get("Access-Control-Expose-Headers"), "WWW-Authenticate") {
		t.Errorf("a page cannot read the challenge: %v", r.Header)
	}
}

func TestEachCredentialAndEachMemberIsRateLimited(t *testing.T) {
	t.Parallel()
	f := setup(t, func(c *mcp.Config) { c.RateLimit = 3 })
	c := f.as(reader).In(mcptest.Oldest)
	c.Call("look", "{}").OK()
	batch := c.Post("[" + strings.Join([]string{callMessage(1), callMessage(2), callMessage(3), notification}, ",") + "]")
	if got, want := outcomes(t, batch), "1:0 2:0 3:429"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	r := c.Call("look", "{}")
	wantError(t, "past the limit", r, 429, 429)
	if wait, _ := strconv.Atoi(r.Header.Get("Retry-After")); wait < 1 || wait > 20 {
		t.Errorf("Retry-After = %q, want up to a third of a minute", r.Header.Get("Retry-After"))
	}
	if rows := strings.Join(f.audited(), "; "); strings.Count(rows, " ok") != 3 || !strings.Contains(rows, "refused RATE_LIMITED") {
		t.Errorf("audited %q, want three calls and the limit", rows)
	}
	f.as(everyone).Call("look", "{}").OK()
}

func TestServerCardIsPublic(t *testing.T) {
	t.Parallel()
	c := mcptest.New(t, setup(t).url+"/server-card", "").With("Authorization", "").With("Origin", "https://other.example")
	r := c.Do(http.MethodGet, nil)
	var card struct {
		Version string `json:"version"`
		Remotes []struct {
			URL string `json:"url"`
		} `json:"remotes"`
	}
	check(t, json.Unmarshal([]byte(r.Body), &card))
	if card.Version != "1.2.3" || card.Remotes[0].URL != "https://postern.example/mcp" || !strings.Contains(r.Body, `"tasks_list_tasks"`) {
		t.Errorf("got %s", r.Body)
	}
	if !strings.Contains(r.Body, "OAuth") || !strings.Contains(r.Body, `"isRequired":false`) {
		t.Errorf("the card would have a client ask for a key: %s", r.Body)
	}
	if r.Header.Get("Content-Type") != "application/mcp-server-card+json" || r.Header.Get("Access-Control-Allow-Origin") != "*" {
		t.Errorf("got %v", r.Header)
	}
	if again := c.With("If-None-Match", r.Header.Get("ETag")).Do(http.MethodGet, nil); again.Status != 304 {
		t.Errorf("with its ETag: got %d", again.Status)
	}
}
