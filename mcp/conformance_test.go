package mcp_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
)

// scenarios are those of the official suite that need none of its sample tools,
// and no feature that Postern does not declare. docs/mcp.md lists them.
var scenarios = map[string][]string{
	mcptest.Modern: {
		"server-stateless", "tools-list", "resources-list", "prompts-list", "caching", "http-header-validation",
		"sep-2164-resource-not-found", "dns-rebinding-protection", "server-sse-multiple-streams",
	},
	mcptest.Legacy: {"server-initialize", "ping", "tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"},
	"2025-06-18":   {"server-initialize", "ping", "tools-list"},
}

// The suite also succeeds when it has skipped a scenario.
var somePassed = regexp.MustCompile(`Passed: [1-9]`)

func TestOfficialConformanceScenarios(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	member := s.Member(owner, "admin")
	token := s.Key(member).Token
	var changes atomic.Int64
	target, err := url.Parse(s.URL)
	check(t, err)
	// The suite cannot send a token. Host and Origin pass through, because it tests them.
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		// The suite calls this to make the list change, which here takes a change of access.
		if r.In.Header.Get("Mcp-Name") == "test_trigger_tool_change" {
			role := []string{"admin", "viewer"}[changes.Add(1)%2]
			if err := s.Accounts.ChangeRole(t.Context(), owner.Principal, member.Member.ID, role); err != nil {
				t.Error(err)
			}
		}
		r.SetURL(target)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+token)
	}})
	t.Cleanup(proxy.Close)

	for revision, names := range scenarios {
		for _, name := range names {
			t.Run(revision+"/"+name, func(t *testing.T) {
				output, err := mcptest.Node(t, "--import", "./patient.js", "node_modules/@modelcontextprotocol/conformance/dist/index.js", "server",
					"--url", proxy.URL+mcp.Path, "--spec-version", revision, "--scenario", name,
					"--expected-failures", "expected-failures.yml").CombinedOutput()
				if err != nil || !somePassed.Match(output) {
					t.Errorf("the scenario did not pass (%v):\n%s", err, output)
				}
			})
		}
	}
}

// It is written on the socket because an HTTP client would trim the header itself.
func TestAPaddedNameHeaderIsAccepted(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	conn, err := net.Dial("tcp", s.Config.Addr)
	check(t, err)
	defer conn.Close()
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search","arguments":{"query":"a"},"_meta":{` +
		`"io.modelcontextprotocol/protocolVersion":"` + mcptest.Modern + `","io.modelcontextprotocol/clientCapabilities":{}}}}`
	fmt.Fprintf(conn, "POST /mcp HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n"+
		"Mcp-Protocol-Version: %s\r\nMcp-Method: tools/call\r\nMcp-Name:   search  \r\n\r\n%s", s.Key(s.Workspace("acme")).Token, len(body), mcptest.Modern, body)

	answer, err := io.ReadAll(conn)
	check(t, err)
	if !bytes.Contains(answer, []byte(`"structuredContent":{"hits":[]}`)) {
		t.Errorf("got %s", answer)
	}
}
