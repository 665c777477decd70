package oauth_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/oauth"
	"github.com/postern-mcp/postern/oauth/oauthtest"
)

func TestRedirectsMatchExactlyButForALoopbackPort(t *testing.T) {
	f := setup(t)
	for registered, asked := range map[string]struct{ same, different string }{
		callback: {callback, `https://app.example/callback/ https://app.example/Callback https://APP.example/callback https://app.example:443/callback
			https://app.example/callback?a https://app.example/callback# https://app.example/callback/../callback http://app.example/callback
			https://app.example.evil.example/callback https://me@app.example/callback https://app.example/%63allback`},
		"http://localhost/callback": {"http://localhost:58135/callback", `http://127.0.0.1:58135/callback https://localhost:58135/callback
			http://localhost:58135/other http://localhost:1/callback?a http://localhost:1@evil.example/callback http://me@localhost/callback
			http://localhost.evil.example/callback http://localhost:1/callback#a`},
		"http://127.0.0.1:33418/":                      {"http://127.0.0.1:60005/ http://127.0.0.1:33418 http://127.0.0.1", "http://127.0.0.2:33418/"},
		"http://[::1]/cb?app=1":                        {"http://[::1]:5000/cb?app=1", "http://[::1]:5000/cb?app=2 http://[::1]:5000/cb"},
		"https://localhost:8443/cb":                    {"https://localhost:8443/cb", "https://localhost:9443/cb"},
		"cursor://anysphere.cursor-mcp/oauth/callback": {"cursor://anysphere.cursor-mcp/oauth/callback", "cursor://other/oauth/callback"},
	} {
		c := oauthtest.Register(t, f.URL, "App", registered)
		for c.RedirectURI = range strings.FieldsSeq(asked.same) {
			address := f.allow(c)
			if rest, ok := strings.CutPrefix(address, c.RedirectURI); !ok || !strings.HasPrefix(rest[1:], "code=") {
				t.Errorf("asked for %s, sent to %s", c.RedirectURI, address)
			}
			f.works(c.Redeem(address))
		}
		for c.RedirectURI = range strings.FieldsSeq(asked.different) {
			if _, err := f.authorize(c); fault.CodeOf(err) != fault.ValueInvalid {
				t.Errorf("%s for %s: error = %v, want a local one", c.RedirectURI, registered, err)
			}
		}
	}
}

func TestAClientWithOneRedirectNeedNotNameIt(t *testing.T) {
	f := setup(t)
	f.works(f.app.Redeem(f.allow(f.app, "redirect_uri", ""), "redirect_uri", ""))
}

func TestAnUnknownClientIsNeverRedirectedTo(t *testing.T) {
	f := setup(t)
	gone := oauthtest.Register(t, f.URL, "Gone", callback)
	f.exec(`DELETE FROM oauth_clients WHERE name = 'Gone'`)
	for _, id := range []string{"", "app", "a\x00b", gone.ID, "http://localhost/client.json", "https://localhost/", "https://localhost/a/../b", "https://me@localhost/a", "https://localhost/a#b"} {
		if _, err := f.authorize(f.app, "client_id", id, "response_type", "token"); fault.CodeOf(err) != fault.ValueInvalid || strings.Contains(err.Error(), "description") {
			t.Errorf("client %q: error = %v, want a local one with nothing fetched", id, err)
		}
	}
	for _, name := range []string{"client_id", "redirect_uri"} {
		query := f.app.Query()
		query.Add(name, "https://evil.example/")
		if _, err := f.OAuth.Authorize(t.Context(), query); fault.CodeOf(err) != fault.ValueInvalid {
			t.Errorf("%s twice: error = %v, want a local one", name, err)
		}
	}
}

func TestMistakesGoBackToTheClientBeforeConsent(t *testing.T) {
	f := setup(t)
	for _, tc := range []struct {
		want    string
		changes []string
	}{
		{"invalid_request", []string{"code_challenge", "", "code_challenge_method", ""}},
		{"invalid_request", []string{"code_challenge_method", "plain"}},
		{"invalid_request", []string{"code_challenge_method", ""}},
		{"invalid_request", []string{"code_challenge", "short"}},
		{"unsupported_response_type", []string{"response_type", "token"}},
		{"unsupported_response_type", []string{"response_type", "code token"}},
		{"unsupported_response_type", []string{"response_type", ""}},
		{"unsupported_response_mode", []string{"response_mode", "fragment"}},
		{"invalid_target", []string{"resource", "https://other.example/mcp"}},
	} {
		_, err := f.authorize(f.app, tc.changes...)
		refusal, ok := errors.AsType[*oauth.Refusal](err)
		if !ok {
			t.Errorf("%q: error = %v, want a redirect", tc.changes, err)
			continue
		}
		got := f.query(refusal.Address)
		if !strings.HasPrefix(refusal.Address, callback+"?") || got.Get("error") != tc.want || got.Get("iss") != f.URL || got.Get("state") != "the state" {
			t.Errorf("%q: sent to %s, want %s with iss and state", tc.changes, refusal.Address, tc.want)
		}
	}
}

func TestEveryAnswerCarriesIssAndTheClientsOwnState(t *testing.T) {
	f := setup(t)
	for _, state := range []string{"", "x", "vscode://a/b?c=d&e=%2F +é"} {
		request, err := f.authorize(f.app, "state", state)
		f.check(err)
		allowed, denied := f.query(f.allow(f.app, "state", state)), f.query(request.Deny())
		if denied.Get("error") != "access_denied" || denied.Has("code") || denied.Get("iss") != f.URL || allowed.Get("iss") != f.URL ||
			denied.Get("state") != state || allowed.Get("state") != state || allowed.Has("state") != (state != "") {
			t.Errorf("state %q: allowed with %v, denied with %v", state, allowed, denied)
		}
	}
}

func TestQueryResponseModeIsAccepted(t *testing.T) {
	f := setup(t)
	f.works(f.app.Redeem(f.allow(f.app, "response_mode", "query")))
}

func TestAskedScopesAreOnlyASuggestion(t *testing.T) {
	f := setup(t)
	const asked = "openid offline_access mcp:* mcp files:read mcp:delete mcp:delete"
	request, err := f.authorize(f.app, "scope", asked)
	if f.check(err); !slices.Equal(request.Scopes, []access.Scope{access.WorkspaceDelete, access.DriveRead}) {
		t.Errorf("scopes = %v", request.Scopes)
	}
	for _, scope := range []string{asked, ""} {
		if got := f.works(f.app.Redeem(f.allow(f.app, "scope", scope))).Scope; got != "mcp:read mcp:write" {
			t.Errorf("asked for %q and got %q, want what the member chose", scope, got)
		}
	}
}

func TestResourceIsOursOrRefused(t *testing.T) {
	f := setup(t)
	ours := f.MCPURL()
	pair := f.works(f.app.Redeem(f.allow(f.app, "resource", ours), "resource", ours))
	for _, same := range []string{"", ours + "/", ours + "?app=tasks", strings.Replace(ours, "http", "HTTP", 1)} {
		pair = f.works(f.app.Refresh(pair.RefreshToken, "resource", same))
	}
	address := f.allow(f.app)
	for _, foreign := range []string{"https://other.example/mcp", ours + "/sub", ours + "x", ours + "#a", f.URL, "/mcp"} {
		f.refused(foreign, f.app.Redeem(address, "resource", foreign), http.StatusBadRequest, "invalid_target")
		f.refused(foreign, f.app.Refresh(pair.RefreshToken, "resource", foreign), http.StatusBadRequest, "invalid_target")
	}
}

func TestAConnectionAndItsCodeCommitTogether(t *testing.T) {
	f := setup(t)
	request, err := f.authorize(f.app)
	f.check(err)
	f.exec(`ALTER TABLE oauth_tokens ADD CHECK (false)`)
	if address, err := request.Allow(t.Context(), f.owner.Principal, recordsAt(access.LevelRead)); err == nil || address != "" || f.count("credentials") != 0 {
		t.Errorf("Allow = %q, %v, and left %d connections", address, err, f.count("credentials"))
	}
}
