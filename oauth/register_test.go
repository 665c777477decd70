package oauth_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/oauth"
	"github.com/postern-mcp/postern/oauth/oauthtest"
	"github.com/postern-mcp/postern/server"
)

func (f *fixture) register(fields string) oauthtest.Answer {
	f.t.Helper()
	return f.app.Do(http.MethodPost, oauth.RegisterPath, "application/json", "{"+fields+"}")
}

// confidential registers a client with a secret, which is the default.
func (f *fixture) confidential() oauthtest.Client {
	f.t.Helper()
	c, made := f.app, f.register(`"redirect_uris":["`+callback+`"]`)
	c.ID, c.Secret = made.ClientID, made.ClientSecret
	return c
}

func TestRegistrationRefusesUnsafeRedirects(t *testing.T) {
	f := setup(t)
	for _, uri := range []string{
		"", "/callback", "http://app.example/cb", "http://localhost.evil.example/", "http://app.localhost/", "https://app.example/cb#", "https://me@app.example/",
		"https:///cb", "https:app.example", `https://evil.example\\.app.example/`, "https://аpp.example/", "https://%D0%B0pp.example/", "https://app.example/a b",
		"javascript://app.example/%0aalert(1)", "JavaScript:alert(1)", "data:text/html,a", "file:///tmp/a", "vbscript:a", "zed://callback",
		callback + strings.Repeat("a", 1024),
	} {
		f.refused(uri, f.register(`"redirect_uris":["`+callback+`","`+uri+`"]`), http.StatusBadRequest, "invalid_redirect_uri")
	}
	f.refused("none", f.register(``), http.StatusBadRequest, "invalid_redirect_uri")
}

func TestRegistrationRefusesWhatCouldNotWork(t *testing.T) {
	f := setup(t)
	for _, field := range []string{
		`"grant_types":["client_credentials"]`, `"response_types":["token"]`, `"token_endpoint_auth_method":"private_key_jwt"`,
		`"client_name":7`, `"redirect_uris":[]`, `"a"`, `"padding":"` + strings.Repeat("x", 17<<10) + `"`,
	} {
		f.refused(field[:min(40, len(field))], f.register(`"redirect_uris":["`+callback+`"],`+field), http.StatusBadRequest, "invalid_client_metadata")
	}
}

func TestAnAppsOwnSchemeRegistersBesideItsOtherRedirects(t *testing.T) {
	f := setup(t, func(c *server.Config) { c.OAuthSchemes = []oauth.Scheme{"zed"} })
	const uris = `"cursor://anysphere.cursor-mcp/oauth/callback","https://app.example/agents/callback","http://localhost:8787/callback","zed://callback"`
	c := f.app
	c.ID = f.register(`"token_endpoint_auth_method":"none","redirect_uris":[` + uris + `]`).ClientID
	for c.RedirectURI = range strings.SplitSeq(strings.ReplaceAll(uris, `"`, ""), ",") {
		f.connect(c)
	}
	if _, err := f.replica().authorize(c, "redirect_uri", "zed://callback"); err == nil {
		t.Error("a scheme that has left the settings still gets codes")
	}
}

func TestTheServerChoosesTheIDAndAnswersWithNoEmptyField(t *testing.T) {
	f := setup(t)
	made := f.register(`"client_id":"` + f.owner.Member.ID.String() + `","client_secret":"mine","client_name":"a\u0000b","client_uri":"","grant_types":null,
		"application_type":"native","redirect_uris":["` + callback + `"]`)
	if made.Status != http.StatusCreated || !strings.HasPrefix(made.ClientID, "pstn_client_") || !strings.HasPrefix(made.ClientSecret, "pstn_cs_") ||
		strings.Contains(made.Body, `""`) || strings.Contains(made.Body, "null") {
		t.Errorf("got %d %s", made.Status, made.Body)
	}
	for _, want := range []string{`"grant_types":["authorization_code","refresh_token"]`, `"response_types":["code"]`, `"client_secret_basic"`, `"client_secret_expires_at":0`} {
		if !strings.Contains(made.Body, want) {
			t.Errorf("%s is not in %s", want, made.Body)
		}
	}
}

func TestASecretIsRequiredButMayComeEitherWay(t *testing.T) {
	f := setup(t)
	c := f.confidential()
	basic := func(secret string) oauthtest.Client {
		return oauthtest.Client{T: t, Origin: f.URL, Header: http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(c.ID+":"+secret))}}}
	}
	token := f.connect(c).RefreshToken
	f.works(basic(c.Secret).Refresh(token))
	for _, wrong := range []string{"", "wrong"} { // in the grace, too
		f.refused("posted", c.Refresh(token, "client_secret", wrong), http.StatusUnauthorized, "invalid_client")
		answer := basic(wrong).Refresh(token)
		if f.refused("basic", answer, http.StatusUnauthorized, "invalid_client"); !strings.HasPrefix(answer.Header.Get("WWW-Authenticate"), "Basic ") {
			t.Errorf("no challenge in %v", answer.Header)
		}
	}
}

func TestRatesAreLimitedWhateverTheHeadersSay(t *testing.T) {
	f := setup(t, func(c *server.Config) { c.OAuthRateLimit = 2 })
	f.app.Refresh(f.connect(f.app).RefreshToken)
	f.app.Header = http.Header{"X-Forwarded-For": {"203.0.113.7"}, "X-Real-Ip": {"203.0.113.7"}}
	for what, answer := range map[string]oauthtest.Answer{"token": f.app.Refresh("a"), "register": f.register(``)} {
		if f.refused(what, answer, http.StatusTooManyRequests, "temporarily_unavailable"); answer.Header.Get("Retry-After") == "" {
			t.Errorf("%s: no Retry-After", what)
		}
	}
	if strings.Contains(f.Logs(), "203.0.113.7") {
		t.Error("a forged address was logged")
	}
}

func TestSweepTakesOnlyWhatHasExpired(t *testing.T) {
	f := setup(t)
	oauthtest.Register(t, f.URL, "Never approved", callback)
	f.works(f.app.Refresh(f.connect(f.app).RefreshToken))
	for _, step := range []struct {
		after string
		want  [4]int // clients; codes and refresh tokens; sealed pairs; access tokens
	}{
		{"0", [4]int{2, 3, 1, 2}}, {"61 minutes", [4]int{2, 2, 0, 2}}, {"7 days", [4]int{1, 2, 0, 0}}, {"30 days", [4]int{1, 0, 0, 0}}, {"1 year", [4]int{}},
	} {
		f.pass(step.after)
		f.check(oauth.Sweep(t.Context(), f.DB))
		got := [4]int{f.count("oauth_clients"), f.count("oauth_tokens"), f.count("oauth_tokens WHERE successor IS NOT NULL"), f.count("credential_secrets")}
		if got != step.want {
			t.Errorf("after %s more: %v rows, want %v", step.after, got, step.want)
		}
	}
}

func TestAFloodOfRegistrationsIsTrimmedFromTheOldest(t *testing.T) {
	f := setup(t)
	pair := f.connect(f.app)
	f.exec(`INSERT INTO oauth_clients (id, name, redirect_uris, expires_at)
		SELECT n, 'Flood', '[]', now() + interval '6 days' FROM generate_series(1, 10100) n`)
	newest := oauthtest.Register(t, f.URL, "Newest", callback)
	f.check(oauth.Sweep(t.Context(), f.DB))
	if n := f.count("oauth_clients"); n != 10_001 {
		t.Errorf("%d clients are left, want 10,000 and the one in use", n)
	}
	f.works(f.app.Refresh(pair.RefreshToken))
	f.connect(newest)
}
