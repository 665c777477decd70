package sso_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/postern-mcp/postern/internal/base/sso"
	"github.com/postern-mcp/postern/internal/base/sso/ssotest"
)

// answer takes person to the provider, and returns the query that they come back with.
func answer(t *testing.T, person ssotest.Person, attempt sso.Attempt) (*sso.Provider, url.Values) {
	t.Helper()
	mock := ssotest.Start(t)
	mock.QueueUser(person)
	provider := &sso.Provider{Issuer: mock.Issuer(), ClientID: mock.ClientID, ClientSecret: mock.ClientSecret, RedirectURL: mock.Addr() + "/back"}
	address, err := provider.Begin(t.Context(), attempt, false)
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(address, string(attempt)) || !strings.Contains(address, "code_challenge_method=S256") {
		t.Fatalf("the request gives the secret away, or lacks PKCE: %s", address)
	}
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return provider, response.Request.URL.Query()
}

func TestWhatProvidersSayOfAPerson(t *testing.T) {
	t.Parallel()
	const email = "ada@acme.example"
	for name, tc := range map[string]struct {
		token, info jwt.MapClaims
		want        sso.Identity
	}{
		"verified":          {token: jwt.MapClaims{"name": "Ada", "email": email, "email_verified": true}, want: sso.Identity{Name: "Ada", Email: email, EmailVerified: true}},
		"true as a string":  {token: jwt.MapClaims{"email": email, "email_verified": "true"}, want: sso.Identity{Email: email, EmailVerified: true}},
		"false as a string": {token: jwt.MapClaims{"email": email, "email_verified": "false"}, want: sso.Identity{Email: email}},
		"silent on proof":   {token: jwt.MapClaims{"preferred_username": "ada", "email": email}, want: sso.Identity{Name: "ada", Email: email}},
		"a thin token":      {info: jwt.MapClaims{"sub": "1", "email": email, "email_verified": true}, want: sso.Identity{Email: email, EmailVerified: true}},
		"proof of nothing":  {token: jwt.MapClaims{"email_verified": true}, info: jwt.MapClaims{"sub": "1", "email": email}, want: sso.Identity{Email: email}},
	} {
		attempt := sso.NewAttempt()
		provider, query := answer(t, ssotest.Person{Subject: "1", Token: tc.token, Info: tc.info}, attempt)
		tc.want.Issuer, tc.want.Subject = provider.Issuer, "1"
		if got, err := provider.Finish(t.Context(), attempt, query.Get("code")); err != nil || got != tc.want {
			t.Errorf("%s: %+v (error: %v), want %+v", name, got, err, tc.want)
		}
	}
}

func TestATokenMeantForSomethingElseIsRefused(t *testing.T) {
	t.Parallel()
	for want, token := range map[string]jwt.MapClaims{
		"nonce":              {"nonce": "another"},
		"audience":           {"aud": "another"},
		"another client":     {"azp": "another"},
		"different provider": {"iss": "https://other.example"},
		"expired":            {"exp": 1},
		"no usable subject":  {"sub": ""},
		"another subject":    {},
	} {
		attempt := sso.NewAttempt()
		provider, query := answer(t, ssotest.Person{Subject: "1", Token: token, Info: jwt.MapClaims{"sub": "2"}}, attempt)
		if _, err := provider.Finish(t.Context(), attempt, query.Get("code")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %v: error = %v, want one about %q", token, err, want)
		}
	}
}

func TestAnAnswerIsUselessToAnotherAttempt(t *testing.T) {
	t.Parallel()
	attempt, other := sso.NewAttempt(), sso.NewAttempt()
	provider, query := answer(t, ssotest.Verified("1", "Ada", "ada@acme.example"), attempt)
	if state := query.Get("state"); !attempt.Expects(state) || other.Expects(state) || attempt.Expects("") {
		t.Errorf("the state %q does not single out its attempt", state)
	}
	if _, err := provider.Finish(t.Context(), other, query.Get("code")); err == nil || !strings.Contains(err.Error(), "code verifier") {
		t.Errorf("error = %v, want the provider to refuse the verifier", err)
	}
}
