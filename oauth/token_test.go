package oauth_test

import (
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
	"github.com/postern-mcp/postern/oauth"
	"github.com/postern-mcp/postern/oauth/oauthtest"
	"github.com/postern-mcp/postern/server"
)

const formType = "application/x-www-form-urlencoded"

func TestACodeNeedsItsVerifierClientAndRedirect(t *testing.T) {
	f := setup(t)
	address, other := f.allow(f.app), oauthtest.Register(t, f.URL, "Other", callback)
	// In this order: a wrong verifier must not leave the code open to none.
	for _, change := range [][]string{
		{"code_verifier", oauthtest.Verifier + "x"}, {"code_verifier", ""}, {"client_id", other.ID},
		{"redirect_uri", callback + "/"}, {"redirect_uri", ""}, {"code", "a\x00b"},
	} {
		f.refused(strings.Join(change, "="), f.app.Redeem(address, change...), http.StatusBadRequest, "invalid_grant")
	}
	if pair := f.works(f.app.Redeem(address)); pair.Header.Get("Cache-Control") != "no-store" {
		t.Errorf("tokens may be cached: %v", pair.Header)
	}
}

func TestACodeWithoutAChallengeIsWorthless(t *testing.T) {
	f := setup(t)
	address := f.allow(f.app)
	f.exec(`UPDATE oauth_tokens SET challenge = ''`)
	for _, verifier := range []string{"", oauthtest.Verifier} {
		f.refused("verifier "+verifier, f.app.Redeem(address, "code_verifier", verifier), http.StatusBadRequest, "invalid_request")
	}
}

func TestParallelFlowsOfOneClientStayApart(t *testing.T) {
	f := setup(t)
	const verifier, challenge = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk", "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM" // RFC 7636, appendix B
	first, second := f.allow(f.app), f.allow(f.app, "code_challenge", challenge)
	f.refused("the other's verifier", f.app.Redeem(first, "code_verifier", verifier), http.StatusBadRequest, "invalid_grant")
	f.works(f.app.Redeem(second, "code_verifier", verifier))
	f.works(f.app.Redeem(first))
}

func TestAReplayedCodeEndsItsConnection(t *testing.T) {
	f := setup(t)
	address := f.allow(f.app)
	pair := f.works(f.app.Redeem(address))
	f.pass("10 minutes")
	f.refused("without the verifier", f.app.Redeem(address, "code_verifier", ""), http.StatusBadRequest, "invalid_grant")
	f.works(pair)

	f.refused("replay", f.app.Redeem(address), http.StatusBadRequest, "invalid_grant")
	f.endedFor(credential.CodeReplayed, pair)
}

// atOnce sends five requests together, spread over two replicas.
func (f *fixture) atOnce(other *fixture, send func(oauthtest.Client) oauthtest.Answer) (answers [5]oauthtest.Answer) {
	var all sync.WaitGroup
	for i := range answers {
		all.Go(func() { answers[i] = send([]*fixture{f, other}[i%2].app) })
	}
	all.Wait()
	return answers
}

func TestSimultaneousRedemptionsGiveOnePair(t *testing.T) {
	f := setup(t)
	address, issued := f.allow(f.app), 0
	for _, a := range f.atOnce(f.replica(), func(c oauthtest.Client) oauthtest.Answer { return c.Redeem(address) }) {
		if a.Status == http.StatusOK {
			issued++
		} else {
			f.refused("a loser", a, http.StatusBadRequest, "invalid_grant")
		}
	}
	if issued != 1 {
		t.Errorf("one code gave %d pairs", issued)
	}
}

func TestSimultaneousRefreshesOnTwoReplicasShareOneWorkingPair(t *testing.T) {
	f := setup(t)
	other, pair := f.replica(), f.connect(f.app)
	for range 5 {
		answers := f.atOnce(other, func(c oauthtest.Client) oauthtest.Answer { return c.Refresh(pair.RefreshToken) })
		for _, a := range answers {
			if other.works(a); a.RefreshToken == pair.RefreshToken || a.RefreshToken != answers[0].RefreshToken || a.AccessToken != answers[0].AccessToken {
				t.Fatalf("got %s and %s, want one new pair", answers[0].Body, a.Body)
			}
		}
		f.works(pair) // calls in flight still hold the old access token
		pair = answers[0]
	}
}

func TestReuseAfterTheGraceEndsTheConnection(t *testing.T) {
	f := setup(t)
	first := f.connect(f.app)
	second := f.works(f.app.Refresh(first.RefreshToken))
	f.pass("40 seconds")
	if again := f.works(f.app.Refresh(first.RefreshToken)); again.RefreshToken != second.RefreshToken {
		t.Error("a repeat in the grace got another pair")
	}
	f.pass("21 seconds") // which the repeat has not prolonged
	f.refused("reuse", f.app.Refresh(first.RefreshToken), http.StatusBadRequest, "invalid_grant")
	f.endedFor(credential.RefreshReused, first, second)
}

func TestALateRepeatGetsTheNewestPair(t *testing.T) {
	f := setup(t)
	first := f.connect(f.app)
	third := f.works(f.app.Refresh(f.app.Refresh(first.RefreshToken).RefreshToken))
	late := f.works(f.app.Refresh(first.RefreshToken))
	if late.AccessToken != third.AccessToken {
		t.Error("the repeat got an older pair")
	}
	f.pass("1 hour")
	f.works(f.app.Refresh(late.RefreshToken))
}

func TestAnotherClientCanNeitherRefreshNorEndAConnection(t *testing.T) {
	f := setup(t)
	first, other := f.connect(f.app), oauthtest.Register(t, f.URL, "Other", callback)
	f.refused("fresh", other.Refresh(first.RefreshToken), http.StatusBadRequest, "invalid_grant")
	second := f.works(f.app.Refresh(first.RefreshToken))
	f.refused("in the grace", other.Refresh(first.RefreshToken), http.StatusBadRequest, "invalid_grant")
	f.pass("2 minutes")
	f.refused("after it", other.Refresh(first.RefreshToken), http.StatusBadRequest, "invalid_grant")
	f.works(second)
}

func TestScopeFollowsTheLiveLevelAndNoRefreshWidensIt(t *testing.T) {
	f := setup(t)
	pair := f.works(f.app.Refresh(f.connect(f.app).RefreshToken, "scope", "mcp:delete gmail:send"))
	f.exec(`UPDATE credentials SET level = 'read'`)
	p, err := f.Credentials.Authenticate(t.Context(), pair.AccessToken)
	f.check(err)
	if next := f.app.Refresh(pair.RefreshToken); pair.Scope != "mcp:read mcp:write" || next.Scope != "mcp:read" || p.Opens(access.WorkspaceWrite) {
		t.Errorf("scope was %q and then %q; the old token writes: %v", pair.Scope, next.Scope, p.Opens(access.WorkspaceWrite))
	}
}

func TestRevocationAndRemovalHoldAtOnceEvenInTheGrace(t *testing.T) {
	f := setup(t)
	admin := f.owner
	for what, end := range map[string]func() error{
		"revoked": func() error { return f.Credentials.Revoke(t.Context(), f.owner.Principal, f.connection().ID) },
		"removed": func() error { return f.Accounts.Remove(t.Context(), admin.Principal, f.owner.Member.ID) },
	} {
		f.owner = f.Member(admin, "member")
		first := f.connect(f.app)
		second := f.works(f.app.Refresh(first.RefreshToken))
		f.check(end())
		for _, pair := range []oauthtest.Answer{first, second} {
			if f.refused(what, f.app.Refresh(pair.RefreshToken), http.StatusBadRequest, "invalid_grant"); f.opens(pair.AccessToken) {
				t.Errorf("%s: an access token still works", what)
			}
		}
	}
}

func TestCodesAndTokensExpireButUseKeepsAConnection(t *testing.T) {
	f := setup(t)
	pair, address := f.connect(f.app), f.allow(f.app)
	f.pass("121 seconds")
	f.refused("an old code", f.app.Redeem(address), http.StatusBadRequest, "invalid_grant")
	if f.pass("58 minutes"); f.opens(pair.AccessToken) {
		t.Error("an access token outlived its hour")
	}
	for range 14 { // longer than an idle client is kept
		f.pass("29 days")
		pair = f.works(f.app.Refresh(pair.RefreshToken))
	}
	f.pass("30 days")
	f.refused("an idle token", f.app.Refresh(pair.RefreshToken), http.StatusBadRequest, "invalid_grant")
}

func TestNoTokenPassesForAnotherKindOrServer(t *testing.T) {
	f := setup(t)
	pair, code := f.connect(f.app), f.query(f.allow(f.app)).Get("code")
	if f.opens(pair.RefreshToken) || f.opens(code) || f.opens(credential.TokenPrefix.New()) {
		t.Error("/mcp accepts what is not an access token of ours")
	}
	f.refused("an access token", f.app.Refresh(pair.AccessToken), http.StatusBadRequest, "invalid_grant")
	f.refused("a code", f.app.Refresh(code), http.StatusBadRequest, "invalid_grant")
	f.refused("a refresh token", f.app.Redeem("", "code", pair.RefreshToken), http.StatusBadRequest, "invalid_grant")
	f.works(f.app.Refresh(pair.RefreshToken))
}

func TestBadTokenRequestsGetTheirRFCCodes(t *testing.T) {
	f := setup(t)
	token := f.connect(f.app).RefreshToken
	sound := "grant_type=refresh_token&client_id=" + f.app.ID + "&refresh_token=" + token
	for _, grant := range []string{"password", "implicit", "client_credentials", "refresh_token authorization_code"} {
		answer := f.app.Refresh(token, "grant_type", grant, "username", f.owner.Email, "password", f.owner.Password)
		f.refused(grant, answer, http.StatusBadRequest, "unsupported_grant_type")
	}
	for what, answer := range map[string]oauthtest.Answer{
		"no grant":     f.app.Refresh(token, "grant_type", ""),
		"no token":     f.app.Refresh(""),
		"no client":    f.app.Refresh(token, "client_id", ""),
		"too large":    f.app.Refresh(token, "padding", strings.Repeat("x", 17<<10)),
		"JSON":         f.app.Do(http.MethodPost, oauth.TokenPath, "application/json", "{}"),
		"a repeat":     f.app.Do(http.MethodPost, oauth.TokenPath, formType, sound+"&client_id=x"),
		"in the query": f.app.Do(http.MethodPost, oauth.TokenPath+"?"+sound, formType, "a=b"),
	} {
		f.refused(what, answer, http.StatusBadRequest, "invalid_request")
	}
	f.refused("a strange id", f.app.Refresh(token, "client_id", "a\x00b"), http.StatusUnauthorized, "invalid_client")
	f.works(f.app.Do(http.MethodPost, oauth.TokenPath, formType+"; charset=UTF-8", sound))
	f.exec(`DELETE FROM oauth_clients`)
	f.refused("a deleted client", f.app.Refresh(token), http.StatusUnauthorized, "invalid_client")
}

func TestAnOutageIs503AndCostsNoToken(t *testing.T) {
	f := setup(t)
	pair, address := f.connect(f.app), f.allow(f.app)
	restore := f.Outage()
	for what, answer := range map[string]oauthtest.Answer{
		"redeem":     f.app.Redeem(address),
		"refresh":    f.app.Refresh(pair.RefreshToken),
		"revoke":     f.app.Post(oauth.RevokePath, "token", pair.RefreshToken),
		"introspect": f.app.Post(oauth.IntrospectPath, "token", pair.AccessToken),
		"register":   f.register(`"redirect_uris":["` + callback + `"]`),
	} {
		if f.refused(what, answer, http.StatusServiceUnavailable, "temporarily_unavailable"); answer.Header.Get("Retry-After") == "" {
			t.Errorf("%s: no Retry-After", what)
		}
	}
	restore()
	f.works(f.app.Redeem(address))
	f.works(f.app.Refresh(pair.RefreshToken))
}

func TestOurOwnFailureIsNeverBlamedOnTheClient(t *testing.T) {
	f := setup(t)
	pair := f.connect(f.app)
	f.exec(`ALTER TABLE oauth_clients RENAME TO elsewhere`)
	f.refused("finding the client", f.app.Refresh(pair.RefreshToken), http.StatusInternalServerError, "server_error")
	f.exec(`ALTER TABLE elsewhere RENAME TO oauth_clients`)

	f.exec(`ALTER TABLE oauth_tokens ADD CONSTRAINT broken CHECK (successor IS NULL)`)
	f.refused("the last step", f.app.Refresh(pair.RefreshToken), http.StatusInternalServerError, "server_error")
	f.exec(`ALTER TABLE oauth_tokens DROP CONSTRAINT broken`)
	f.pass("2 minutes")
	f.works(f.app.Refresh(pair.RefreshToken)) // it was not spent
}

func TestNoSecretIsStoredOrLogged(t *testing.T) {
	f := setup(t, func(c *server.Config) { c.LogLevel = slog.LevelDebug })
	c := f.confidential()
	address := f.allow(c)
	first := f.works(c.Redeem(address))
	second := f.works(c.Refresh(first.RefreshToken))
	c.Post(oauth.IntrospectPath, "token", second.AccessToken)
	c.Redeem(address)

	tables := tenanttest.New(t, f.DB, nil)
	if !tables.Stores(c.ID) || !strings.Contains(f.Logs(), oauth.TokenPath) {
		t.Fatal("the search finds nothing at all")
	}
	for _, secret := range []string{c.Secret, oauthtest.Verifier, f.query(address).Get("code"), first.AccessToken, first.RefreshToken, second.AccessToken, second.RefreshToken} {
		if tables.Stores(secret) || strings.Contains(f.Logs(), secret) {
			t.Errorf("%s is in a table or the log", secret)
		}
	}
}
