package mcp_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
)

func callMessage(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"look"}}`, id)
}

const notification = `{"jsonrpc":"2.0","method":"notifications/initialized"}`

func initialize(c mcptest.Client, revision string) mcptest.Response {
	return c.In(mcptest.Oldest).Request("initialize", map[string]any{
		"protocolVersion": revision, "capabilities": struct{}{}, "clientInfo": map[string]string{"name": "test", "version": "1"},
	})
}

func TestHandshakeInEveryRevision(t *testing.T) {
	t.Parallel()
	f := setup(t)
	type handshake struct {
		Revision     string                    `json:"protocolVersion"`
		Revisions    []string                  `json:"supportedVersions"`
		Capabilities map[string]map[string]any `json:"capabilities"`
		Instructions string                    `json:"instructions"`
	}
	capabilities := map[string]map[string]any{"tools": {"listChanged": true}, "prompts": {}, "resources": {}, "extensions": {"io.modelcontextprotocol/ui": map[string]any{}}}
	expect := func(r mcptest.Response, want handshake) {
		t.Helper()
		var got handshake
		r.Decode(&got)
		if diff := cmp.Diff(want, got); diff != "" || r.Header.Get("Mcp-Session-Id") != "" {
			t.Errorf("%v\n%s", r.Header, diff)
		}
	}
	for asked, agreed := range map[string]string{
		mcptest.Oldest: mcptest.Oldest, "2025-06-18": "2025-06-18", mcptest.Legacy: mcptest.Legacy, "2099-01-01": mcptest.Legacy,
	} {
		expect(initialize(f.as(reader), asked), handshake{Revision: agreed, Capabilities: capabilities, Instructions: "You hold mcp:read"})
	}
	expect(f.as("tasks:read").Request("server/discover", nil),
		handshake{Revisions: eras, Capabilities: capabilities, Instructions: "You hold tasks:read"})
}

func TestNothingMayBeCachedOrShared(t *testing.T) {
	t.Parallel()
	eachPath(t, func(t *testing.T, f *fixture) {
		for _, method := range []string{"server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list"} {
			var got struct {
				TTL   *int   `json:"ttlMs"`
				Scope string `json:"cacheScope"`
			}
			r := f.as(reader).Request(method, nil)
			if r.Decode(&got); got.TTL == nil || *got.TTL != 0 || got.Scope != "private" || r.Header.Get("Cache-Control") != "no-store" {
				t.Errorf("%s: got %v %s", method, r.Header, r.Body)
			}
		}
	})
}

func TestAPanicUnderTheSDKIsContained(t *testing.T) {
	t.Parallel()
	f := setup(t, func(c *mcp.Config) {
		c.Instructions = func(context.Context, access.Principal) (string, error) { panic("a private panic") }
	})
	r := initialize(f.as(reader), mcptest.Legacy)
	if wantError(t, "initialize", r, 500, -32603); r.Error.Message != "Internal server error" {
		t.Errorf("got %s", r.Body)
	}
}

func TestBadMessagesGetJSONRPCErrorsAndRunNothing(t *testing.T) {
	t.Parallel()
	f := setup(t)
	c := f.as(reader).In(mcptest.Oldest)
	call := `"method":"tools/call","params":{"name":"look"}`
	for _, tc := range []struct {
		body         string
		status, code int
	}{
		{``, 400, -32700},
		{`{"jsonrpc":`, 400, -32700},
		{`[{"jsonrpc":`, 400, -32700},
		{callMessage(1) + callMessage(2), 400, -32700},
		{`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"change","name":"look"}}`, 400, -32700},
		{`{"jsonrpc":"2.0","id":"` + "\xff" + `",` + call + `}`, 400, -32700},
		{`1`, 400, -32600},
		{`null`, 400, -32600},
		{`[]`, 400, -32600},
		{"[" + strings.Repeat(callMessage(1)+",", 100) + callMessage(1) + "]", 400, -32600},
		{`{"id":1,` + call + `}`, 400, -32600},
		{`{"jsonrpc":"2.0",` + call + `}`, 400, -32600},
		{`{"jsonrpc":"2.0","id":null,` + call + `}`, 400, -32600},
		{`{"jsonrpc":"2.0","id":1.5,` + call + `}`, 400, -32600},
		{`{"jsonrpc":"2.0","id":1,"method":"tools/call"}`, 400, -32600},
		{`{"jsonrpc":"2.0","id":1,"method":"logging/setLevel"}`, 200, -32601},
		{`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"look","arguments":` + strings.Repeat("[", 100_000), 400, -32600},
	} {
		wantError(t, fmt.Sprintf("%.100q", tc.body), c.Post(tc.body), tc.status, tc.code)
	}
	wantError(t, "modern unknown method", f.as(reader).Request("nothing", nil), 404, -32601)
	wantError(t, "late batch", c.In(mcptest.Legacy).Post("["+callMessage(1)+"]"), 400, -32600)
	wantError(t, "unknown revision", c.In("2024-01-01").Post(callMessage(1)), 400, -32022)
	wantError(t, "other name in the header", f.as(reader).With("Mcp-Name", "change").Call("look", "{}"), 400, -32020)
	if rows := f.audited(); rows != nil {
		t.Errorf("ran %q", rows)
	}
}

func TestNotificationsAreAccepted(t *testing.T) {
	t.Parallel()
	c := setup(t).as(reader)
	for _, r := range []mcptest.Response{c.Post(notification), c.In(mcptest.Oldest).Post("[" + notification + "]")} {
		if r.Status != 202 || r.Body != "" {
			t.Errorf("got %d %s", r.Status, r.Body)
		}
	}
}

// outcomes returns "id:code" for each member of a batch's answer, with code 0 for a result.
func outcomes(t *testing.T, r mcptest.Response) string {
	t.Helper()
	var members []mcptest.Message
	if err := json.Unmarshal([]byte(r.Body), &members); err != nil || r.Status != 200 {
		t.Fatalf("got %d %s", r.Status, r.Body)
	}
	var got []string
	for _, m := range members {
		got = append(got, fmt.Sprintf("%s:%d", m.ID, m.Error.Code))
	}
	return strings.Join(got, " ")
}

func TestABatchAnswersEachMemberInPlace(t *testing.T) {
	t.Parallel()
	r := setup(t).as(reader).In(mcptest.Oldest).Post("[" + strings.Join([]string{
		callMessage(1), notification, `{"jsonrpc":"2.0","id":2,"method":"ping"}`, `7`,
		`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"change"}}`, `{"jsonrpc":"2.0","id":4,"method":"tools/list"}`,
	}, ",") + "]")
	if got, want := outcomes(t, r), "1:0 2:0 null:-32600 3:-32602 4:0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
