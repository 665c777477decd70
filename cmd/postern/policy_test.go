package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/tenant/policy"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
)

func TestKeyCommandsObeyThePolicy(t *testing.T) {
	t.Parallel()
	address := dbtest.URL(t)
	sh := newShell(t, "DATABASE_URL="+address, "POSTERN_SECRET="+strings.Repeat("test", 8))
	f := tenanttest.New(t, dbtest.Open(t, address), nil)
	owner := f.Workspace("acme")
	create := func(flags ...string) []string {
		return append([]string{"key", "create", "--workspace", "acme", "--member", "owner@acme.example"}, flags...)
	}
	old := sh.ok(create("--name", "Old", "--scopes", "mcp:read")...)
	f.Exec(`UPDATE credential_secrets SET created_at = now() - interval '31 days'`)
	sh.ok(create("--name", "Wide", "--scopes", "mcp:read,mcp:delete")...)
	f.SetPolicy(owner, policy.Settings{Off: []string{"mcp:delete"}, MaxKeyDays: 30})

	sh.fails(exitFailure, "switches off mcp:delete", create("--scopes", "mcp:delete")...)
	sh.fails(exitFailure, "at most 30 days", create("--scopes", "mcp:read", "--expires", "never")...)
	sh.ok(create("--name", "Usual", "--scopes", "mcp:read")...)
	list := sh.ok("key", "list", "--workspace", "acme")
	if !regexp.MustCompile(`(?s)Usual +\S+ +active .*Wide +\S+ +capped .*Old +\S+ +blocked `).MatchString(list) {
		t.Errorf("the list is:\n%s", list)
	}

	sh.ok("key", "revoke", "--workspace", "acme", old)
	if list := sh.ok("key", "list", "--workspace", "acme"); !strings.Contains(list, "revoked") {
		t.Errorf("a blocked key was not revoked:\n%s", list)
	}
}
