package main

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/mcp/mcptest"
)

func TestKeys(t *testing.T) {
	t.Parallel()
	sh := withDatabase(t)
	endpoint := sh.start("serve").await("MCP clients")
	create := func(flags ...string) []string {
		return append([]string{"key", "create", "--workspace", "acme", "--member", "ada@acme.example"}, flags...)
	}

	full := sh.ok(create("--scopes", "mcp:read,mcp:write,mcp:delete", "--no-approval")...)
	narrowed := sh.ok(create("--scopes", "mcp:read,mcp:write", "--role", "viewer", "--name", "Reports", "--expires", "never")...)
	if a, b := mcptest.New(t, endpoint, full).Names(), mcptest.New(t, endpoint, narrowed).Names(); len(a) != 8 || len(b) != 3 {
		t.Errorf("the keys list %v and %v, want eight tools and three", a, b)
	}

	sh.fails(exitFailure, `"mcp:everything"`, create("--scopes", "mcp:everything")...)
	sh.fails(exitFailure, "boss", create("--scopes", "mcp:read", "--role", "boss")...)
	sh.fails(exitFailure, "bob@acme.example", "key", "create", "--workspace", "acme", "--member", "bob@acme.example", "--scopes", "mcp:read")
	sh.fails(exitFailure, `"globex"`, "key", "list", "--workspace", "globex")

	list := sh.ok("key", "list", "--workspace", "acme")
	row := regexp.MustCompile(`(?m)^(\S+) .* Reports +ada@acme.example +active +never +\S+ +viewer +mcp:read,mcp:write$`).FindStringSubmatch(list)
	if row == nil || strings.Count(list, "\n") != 2 || strings.Contains(list, narrowed) {
		t.Fatalf("want a heading and two keys without their secrets, got:\n%s", list)
	}

	sh.ok("key", "revoke", "--workspace", "acme", row[1])
	sh.ok("key", "revoke", "--workspace", "acme", full)
	for _, key := range []string{full, narrowed} {
		if got := mcptest.New(t, endpoint, key).Request("tools/list", nil).Status; got != http.StatusUnauthorized {
			t.Errorf("a revoked key gets %d", got)
		}
	}
	sh.fails(exitFailure, "neither", "key", "revoke", "--workspace", "acme", full)
}
