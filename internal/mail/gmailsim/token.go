package gmailsim

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	methodToken  = "token"
	methodRevoke = "revoke"

	codeLifetime        = 10 * time.Minute
	accessTokenLifetime = 3599 * time.Second
	unusedGrantLifetime = 183 * 24 * time.Hour
)

// grant is one consent, held first by a code and then by a refresh token.
type grant struct {
	account *Account
	scopes  []string
	request url.Values // the authorisation request
	expires time.Time
}

// bearer is an access token. One with no grant is another app's, and lasts for ever.
type bearer struct {
	account *Account
	grant   *grant
	scopes  []string
	expires time.Time
}

// Token returns a bearer token with full access, which belongs to an app other than the OAuth
// client. Its calls are not counted, limited, delayed or disturbed, and it outlives a revocation.
func (a *Account) Token() string {
	defer a.sim.lock()()
	token := randomToken("ya29.")
	a.sim.bearers[token] = &bearer{account: a, scopes: []string{scopeAll}}
	return token
}

// Grant returns a refresh token, as if the owner had consented to the scopes: by default [ScopeModify].
func (a *Account) Grant(scopes ...string) string {
	defer a.sim.lock()()
	if scopes == nil {
		scopes = []string{ScopeModify}
	}
	return a.sim.keep(&grant{account: a, scopes: scopes})
}

// Granted reports whether the OAuth client holds a refresh token for the account.
func (a *Account) Granted() bool {
	defer a.sim.lock()()
	return a.granted()
}

// Revoke ends all of the OAuth client's tokens for the account, and its watch.
func (a *Account) Revoke() {
	defer a.sim.lock()()
	a.revoke()
}

// ExpireAccessTokens ends the OAuth client's access tokens early. A refresh still works.
func (a *Account) ExpireAccessTokens() {
	defer a.sim.lock()()
	a.expireAccessTokens()
}

func (a *Account) granted() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(a.sim.grants)), func(g *grant) bool { return g.account == a })
}

func (a *Account) expireAccessTokens() {
	maps.DeleteFunc(a.sim.bearers, func(_ string, b *bearer) bool { return b.account == a && b.grant != nil })
}

func (a *Account) revoke() {
	a.expireAccessTokens()
	maps.DeleteFunc(a.sim.grants, func(_ string, g *grant) bool { return g.account == a })
	a.watch = nil
}

func (s *Simulator) keep(g *grant) (refreshToken string) {
	refreshToken, g.expires = randomToken("1//0"), s.now().Add(unusedGrantLifetime)
	s.grants[refreshToken] = g
	return refreshToken
}

type tokenReply struct {
	AccessToken  string `json:"access_token"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token,omitempty"`
	Scope        string `json:"scope,omitempty"`
	TokenType    string `json:"token_type"`
	IDToken      string `json:"id_token,omitempty"`
}

func oauthError(code, description string) *Error {
	return &Error{http.StatusBadRequest, code, description}
}

func (s *Simulator) serveToken(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	id, secret, basic := r.BasicAuth()
	if !basic {
		id, secret = r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	}
	var g *grant
	act := func() (any, error) { return nil, oauthError("unsupported_grant_type", "Invalid grant_type") }
	s.mu.Lock()
	switch kind := r.PostFormValue("grant_type"); {
	case id != ClientID || secret != ClientSecret:
		act = func() (any, error) { return nil, &Error{http.StatusUnauthorized, "invalid_client", "Unauthorized"} }
	case kind == "authorization_code":
		g, act = s.codes[r.PostForm.Get("code")], func() (any, error) { return s.exchange(r.PostForm) }
	case kind == "refresh_token":
		token := r.PostForm.Get("refresh_token")
		g, act = s.grants[token], func() (any, error) { return s.refresh(token) }
	}
	s.mu.Unlock()
	s.answerOAuth(w, r, methodToken, g, act)
}

func (s *Simulator) exchange(form url.Values) (*tokenReply, error) {
	g := s.codes[form.Get("code")]
	delete(s.codes, form.Get("code"))
	if g == nil || s.now().After(g.expires) {
		return nil, oauthError("invalid_grant", "Malformed auth code.")
	}
	if form.Get("redirect_uri") != g.request.Get("redirect_uri") {
		return nil, oauthError("redirect_uri_mismatch", "Bad Request")
	}
	proof := form.Get("code_verifier")
	if g.request.Get("code_challenge_method") == "S256" {
		sum := sha256.Sum256([]byte(proof))
		proof = base64.RawURLEncoding.EncodeToString(sum[:])
	}
	if proof != g.request.Get("code_challenge") {
		return nil, oauthError("invalid_grant", "Invalid code verifier.")
	}
	reply := s.issue(g)
	// An account that has consented before gets no second refresh token unless it was asked again.
	if g.request.Get("access_type") == "offline" && (!g.account.granted() || strings.Contains(g.request.Get("prompt"), "consent")) {
		reply.RefreshToken = s.keep(g)
	}
	if slices.Contains(g.scopes, "openid") {
		reply.IDToken = s.idToken(g)
	}
	return reply, nil
}

func (s *Simulator) refresh(token string) (*tokenReply, error) {
	g := s.grants[token]
	if g == nil || s.now().After(g.expires) {
		return nil, oauthError("invalid_grant", "Token has been expired or revoked.")
	}
	g.expires = s.now().Add(unusedGrantLifetime)
	return s.issue(g), nil
}

func (s *Simulator) issue(g *grant) *tokenReply {
	token := randomToken("ya29.")
	s.bearers[token] = &bearer{g.account, g, g.scopes, s.now().Add(accessTokenLifetime)}
	return &tokenReply{AccessToken: token, ExpiresIn: int(accessTokenLifetime.Seconds()), Scope: strings.Join(g.scopes, " "), TokenType: "Bearer"}
}

// serveRevoke takes either kind of token, and ends every grant of that account to the client.
func (s *Simulator) serveRevoke(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	token := r.FormValue("token")
	s.mu.Lock()
	g := s.grants[token]
	if b := s.bearers[token]; b != nil {
		g = b.grant
	}
	s.mu.Unlock()
	s.answerOAuth(w, r, methodRevoke, g, func() (any, error) {
		if g == nil {
			return nil, oauthError("invalid_token", "Token expired or revoked")
		}
		g.account.revoke()
		return struct{}{}, nil
	})
}

// answerOAuth runs act with the lock, under the faults of g's account if the request names a grant.
func (s *Simulator) answerOAuth(w http.ResponseWriter, r *http.Request, method string, g *grant, act func() (any, error)) {
	var reply any
	var err error
	s.mu.Lock()
	s.meter.count(method)
	if g == nil {
		reply, err = act()
		s.mu.Unlock()
	} else {
		g.account.meter.count(method)
		latency := g.account.latency
		s.mu.Unlock()
		time.Sleep(latency)
		reply, err = g.account.disturbed(r.Context(), method, "", act)
	}
	switch refusal, refused := errors.AsType[*Error](err); {
	case refused:
		writeJSON(w, r, refusal.Status, map[string]string{"error": refusal.Reason, "error_description": refusal.Message})
	case err != nil:
		panic(http.ErrAbortHandler)
	default:
		writeJSON(w, r, http.StatusOK, reply)
	}
}
