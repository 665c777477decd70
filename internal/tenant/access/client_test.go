package access_test

import (
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

func TestClientRulesAreReadAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]access.ClientRule{
		"Chat.Example":                          "chat.example",
		"https://chat.example/":                 "chat.example",
		"https://chat.example/OAuth/Client":     "https://chat.example/OAuth/Client",
		"chat.example/client.json":              "https://chat.example/client.json",
		"https://chat.example:8443/client.json": "https://chat.example:8443/client.json",
		"localhost":                             access.Loopback,
		"localhost:4711":                        access.Loopback,
		"http://127.0.0.1:4711/callback":        access.Loopback,
		"[::1]":                                 access.Loopback,
		"Cursor://":                             "cursor://",
		"cursor://anysphere.cursor-mcp/oauth":   "cursor://",
		"com.example.app:/callback":             "com.example.app://",
	} {
		got, err := access.ParseClientRule(" " + text + "\r")
		if again, _ := access.ParseClientRule(string(got)); err != nil || got != want || again != want {
			t.Errorf("%q is read as %q and then %q (%v), want %q", text, got, again, err, want)
		}
	}
	for _, text := range []string{
		"Claude", "Claude Code", "*.chat.example", "http://chat.example", "chat.example:8443", "a.example, b.example", "bücher.example",
		"https://chat.example@other.example/", "https://chat.example/a#b", "https://", "://", "https://chat.example/" + strings.Repeat("a", 512),
	} {
		if got, err := access.ParseClientRule(text); fault.CodeOf(err) != fault.ValueInvalid {
			t.Errorf("%q is read as %q (%v), want a refusal", text, got, err)
		}
	}
}

func TestARuleAdmitsOnlyWhatAClientCannotMerelyClaim(t *testing.T) {
	t.Parallel()
	const document = "https://chat.example/client.json"
	for _, tc := range []struct {
		rule               access.ClientRule
		document, redirect string
		admitted           bool
	}{
		{"chat.example", "", "https://CHAT.example:8443/back", true},
		{"chat.example", "", "https://pages.chat.example/back", false},
		{"chat.example", "", "https://chat.example.other.example/back", false},
		{"chat.example", "", "https://other.example/chat.example", false},
		{"chat.example", "", "http://chat.example/back", false},
		{"chat.example", "", "other://chat.example/back", false},
		{"chat.example", document, "https://other.example/back", false},
		{document, document, "http://localhost:4711/", true},
		{document, document + "2", "https://chat.example/back", false},
		{document, "", "https://chat.example/back", false},
		{"https://chat.example/back", "", "https://chat.example/back", true},
		{access.Loopback, "", "http://[::1]:4711/", true},
		{access.Loopback, "", "https://localhost.other.example/", false},
		{access.Loopback, "", "other://localhost/", false},
		{"cursor://", "", "cursor://any/thing", true},
		{"cursor://", "", "https://cursor/", false},
		{"", "", "http://chat.example/back", false},
	} {
		policy := access.Policy{OnlyListed: true, Clients: []access.ClientRule{tc.rule}}
		if got := policy.Admits(access.ClientAt(tc.document, tc.redirect)); got != tc.admitted {
			t.Errorf("%q admits %q at %q: %t", tc.rule, tc.document, tc.redirect, got)
		}
	}
}
