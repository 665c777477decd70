package mcp_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/policy"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
)

// The tests in this file and in tenancy_test.go take their tools from the real
// server, so a new tool is covered as soon as it is registered.

func connect(t *testing.T, s *servertest.Server, token string) mcptest.Client {
	t.Helper()
	return mcptest.New(t, s.URL+mcp.Path, token)
}

func TestEveryToolKeepsTheRules(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	entries := connect(t, s, s.Key(s.Workspace("acme")).Token).Tools()
	if len(entries) != len(s.Tools.All()) {
		t.Fatalf("an owner with every scope sees %d of %d tools", len(entries), len(s.Tools.All()))
	}
	for _, entry := range entries {
		declared, _ := s.Tools.Find(entry.Name)
		hints := entry.Annotations.Hints
		for rule, kept := range map[string]bool{
			"has a portable name":          regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`).MatchString(entry.Name),
			"has a revision":               regexp.MustCompile(`^[0-9a-f]{16}$`).MatchString(entry.Meta.Revision),
			"has one title, twice":         entry.Title != "" && entry.Title == entry.Annotations.Title,
			"ends its description":         strings.HasSuffix(entry.Description, ".") || declared.Toolset == access.TasksTools, // held word for word in exchanges_test.go
			"is dotted just in a module":   strings.HasPrefix(declared.DottedName, string(declared.Toolset)+".") == declared.Toolset.IsModule(),
			"is idempotent if it reads":    hints.Idempotent || !hints.ReadOnly,
			"is destructive if it deletes": hints.Destructive || !strings.HasSuffix(string(declared.Scope), ":delete"),
			"stays home if a verb":         !hints.OpenWorld || declared.Toolset != access.WorkspaceTools,
			// Linking a mailbox is how a Read connection gets anything to read.
			"only reads at the Read level": hints.ReadOnly || declared.Scope.Level() != access.LevelRead || entry.Name == "gmail_connect",
		} {
			if !kept {
				t.Errorf("%s breaks the rule that it %s", entry.Name, rule)
			}
		}

		var schema map[string]any
		check(t, json.Unmarshal(entry.InputSchema, &schema))
		if schema["type"] != "object" || schema["properties"] == nil || schema["anyOf"] != nil {
			t.Errorf("%s: the root of its schema is not a plain object", entry.Name)
		}
		checkSchema(t, entry.Name, schema)

		golden, err := json.Marshal(entry, jsontext.WithIndent("  "))
		check(t, err)
		mcptest.Golden(t, "testdata/tools/"+entry.Name+".json", string(golden)+"\n")
	}
}

// checkSchema holds a schema to the keywords and types that no client chokes on.
func checkSchema(t *testing.T, at string, value any) {
	t.Helper()
	schema, _ := value.(map[string]any)
	kind, _ := schema["type"].(string)
	options, _ := schema["anyOf"].([]any)
	if typed := slices.Contains([]string{"object", "array", "string", "integer", "number", "boolean"}, kind); typed == (options != nil) {
		t.Errorf("%s needs one type, or else anyOf: %v", at, value)
	}
	for keyword := range schema {
		if !slices.Contains(strings.Fields(`type anyOf description enum default minimum maximum minLength maxLength
			minItems maxItems items properties required additionalProperties`), keyword) {
			t.Errorf("%s uses %s", at, keyword)
		}
	}
	if kind == "array" {
		checkSchema(t, at+"[]", schema["items"])
	}
	for _, option := range options {
		checkSchema(t, at, option)
	}
	properties, _ := schema["properties"].(map[string]any)
	for name, property := range properties {
		checkSchema(t, at+"."+name, property)
	}
}

func TestTheWorkspaceVerbsListIn10KB(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	r := connect(t, s, s.Key(s.Workspace("acme")).Token).Request("tools/list", map[string]any{"appId": access.WorkspaceTools})
	if t.Logf("%d tools in %d bytes", len(r.Names()), len(r.Body)); len(r.Body) > 10_000 {
		t.Error("the list is over 10 KB")
	}
}

func TestTheGmailPDFAndWebhookToolsListIn26KB(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	r := mcptest.New(t, s.URL+mcp.Path+"?app=gmail,pdf,webhooks", s.Key(s.Workspace("acme")).Token).Request("tools/list", map[string]any{})
	if t.Logf("%d tools in %d bytes", len(r.Names()), len(r.Body)); len(r.Names()) != 34 || len(r.Body) > 26_000 {
		t.Error("want 34 tools in at most 26 KB")
	}
}

type namedKey struct{ name, token string }

// everyKindOfCredential varies each layer that decides a list: the scopes, both roles, the level and the policy.
func everyKindOfCredential(s *servertest.Server) []namedKey {
	owner := s.Workspace("acme")
	keys := []namedKey{{"owner", s.Key(owner).Token}}
	for _, role := range []string{access.AdminRole, access.MemberRole, access.ViewerRole} {
		keys = append(keys, namedKey{role, s.Key(s.Member(owner, role)).Token})
	}
	keys = append(keys, namedKey{"owner, narrowed to nothing", s.NarrowedKey(owner, s.Role(owner, access.Rights{})).Token})
	for _, action := range access.Actions() {
		role := s.Role(owner, access.Rights{Objects: map[string][]access.Action{"contacts": {action}}})
		keys = append(keys, namedKey{fmt.Sprintf("owner, narrowed to %s contacts", action), s.NarrowedKey(owner, role).Token})
	}
	for _, scope := range access.AllScopes() {
		keys = append(keys, namedKey{"owner, with only " + string(scope), s.Key(owner, scope).Token})
	}
	for _, level := range []access.Level{access.LevelRead, access.LevelWrite, access.LevelFull} {
		keys = append(keys, namedKey{"owner, connected at " + string(level), connectedAt(s, owner, level)})
	}
	return append(keys, underEveryKindOfPolicy(s)...)
}

func connectedAt(s *servertest.Server, user servertest.User, level access.Level) (token string) {
	client := credential.Client{ID: "registered", Name: "Chat", RedirectURI: "https://chat.example/back"}
	_, token = s.Connect(user, client, credential.Grant{Scopes: access.AllScopes(), Level: level})
	return token
}

// underEveryKindOfPolicy sets each policy after its credentials were made.
func underEveryKindOfPolicy(s *servertest.Server) (keys []namedKey) {
	for i, tc := range []struct {
		name     string
		settings policy.Settings
	}{
		{"capped at read", policy.Settings{MaxLevel: access.LevelRead}},
		{"capped at write", policy.Settings{MaxLevel: access.LevelWrite}},
		{"compulsory viewer", policy.Settings{Role: access.ViewerRole}},
		{"reading off", policy.Settings{Off: []string{"mcp:read", "gmail:read"}}},
		{"writing off", policy.Settings{Off: []string{"mcp:write", "gmail:write"}}},
	} {
		owner := s.Workspace(fmt.Sprint("firm", i))
		member := s.Member(owner, s.Role(owner, access.Rights{Everywhere: access.Actions()}))
		keys = append(keys,
			namedKey{tc.name + ", an admin's key", s.Key(owner).Token},
			namedKey{tc.name + ", another's key", s.Key(member).Token},
			namedKey{tc.name + ", another's connection", connectedAt(s, member, access.LevelFull)})
		s.SetPolicy(owner, tc.settings)
	}
	return keys
}

func TestEachCredentialCallsExactlyWhatItLists(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	var lists strings.Builder
	for _, key := range everyKindOfCredential(s) {
		client := connect(t, s, key.token)
		listed := client.Names()
		fmt.Fprintln(&lists, strings.Join(append([]string{key.name + ":"}, listed...), " "))

		for _, declared := range s.Tools.All() {
			for _, name := range slices.Compact([]string{declared.Name, declared.DottedName}) {
				// Only a tool that the credential may call gets as far as its arguments.
				want := "Invalid arguments for tool " + declared.Name + ": "
				switch {
				case slices.Contains(listed, declared.Name):
				case declared.Toolset.IsModule():
					want = "Tool '" + name + "' is not within this token's scopes"
				default:
					want = "Tool " + name + " not found"
				}
				if r := client.Call(name, `{"no_such_argument":1}`); !strings.Contains(r.Body, want) {
					t.Errorf("%s calls %s: got %s, want %q", key.name, name, r.Body, want)
				}
			}
		}
	}
	mcptest.Golden(t, "testdata/lists.txt", lists.String())
}

func TestARealOutageIsNever401(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	client := connect(t, s, s.Key(s.Workspace("acme")).Token)
	restore := s.Outage()
	r := client.Request("tools/list", nil)
	if wantError(t, "in an outage", r, 503, 503); r.Header.Get("WWW-Authenticate") != "" {
		t.Errorf("it came with a challenge: %v", r.Header)
	}
	restore()
	client.Call("read", `{"refs":["schema:*"]}`).OK()
}
