package gmailsim

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const maxFormBytes = 1 << 20

// Answer is what a person does on the consent page.
type Answer int

// With UntickGmail the sign-in succeeds, and the grant has no Gmail scope.
const (
	Allow Answer = iota
	UntickGmail
	Deny
)

func (s *Simulator) routeOAuth() {
	s.mux.HandleFunc("GET "+AuthPath, s.showConsent)
	s.mux.Handle("POST "+AuthPath, http.NewCrossOriginProtection().Handler(http.HandlerFunc(s.takeConsent)))
	s.mux.HandleFunc("POST "+TokenPath, s.serveToken)
	s.mux.HandleFunc("POST "+RevokePath, s.serveRevoke)
}

// Consent answers the consent page at authURL as the account with that address, and returns the
// URL that the browser would go to next. An error is what the page would have shown instead.
func (s *Simulator) Consent(authURL, address string, answer Answer) (string, error) {
	parsed, err := url.Parse(authURL)
	if err != nil {
		return "", err
	}
	if parsed.Path != AuthPath {
		return "", errors.New("not the consent page: " + authURL)
	}
	return s.consent(parsed.Query(), address, answer)
}

// checkAuthRequest returns where the answer goes. The client has every loopback and HTTPS address registered.
func checkAuthRequest(request url.Values) (*url.URL, error) {
	redirect, err := url.Parse(request.Get("redirect_uri"))
	challenge, how := request.Get("code_challenge"), request.Get("code_challenge_method")
	switch {
	case request.Get("client_id") != ClientID:
		return nil, oauthError("invalid_client", "The OAuth client was not found.")
	case err != nil || redirect.Fragment != "" ||
		redirect.Scheme != "https" && (redirect.Scheme != "http" || !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, redirect.Hostname())):
		return nil, oauthError("redirect_uri_mismatch", "The redirect URI must be HTTPS, or on loopback.")
	case request.Get("response_type") != "code":
		return nil, oauthError("invalid_request", "Required parameter is missing: response_type")
	case request.Get("scope") == "":
		return nil, oauthError("invalid_request", "Missing required parameter: scope")
	case !slices.Contains([]string{"", "plain", "S256"}, how), challenge+how != "" && (len(challenge) < 43 || len(challenge) > 128):
		return nil, oauthError("invalid_request", "Invalid code challenge.")
	case request.Has("prompt") && request.Has("approval_prompt"):
		return nil, oauthError("invalid_request", "Conflict params: approval_prompt and prompt")
	}
	for scope := range strings.FieldsSeq(request.Get("scope")) {
		if !isGmailScope(scope) && identityScopes[strings.TrimPrefix(scope, userinfoPrefix)] == "" {
			return nil, oauthError("invalid_scope", "Some requested scopes were invalid: "+scope)
		}
	}
	return redirect, nil
}

const userinfoPrefix = "https://www.googleapis.com/auth/userinfo."

// identityScopes gives the spelling in which Google grants each.
var identityScopes = map[string]string{"openid": "openid", "email": userinfoPrefix + "email", "profile": userinfoPrefix + "profile"}

func isGmailScope(scope string) bool {
	return scope == scopeAll || strings.HasPrefix(scope, scopePrefix)
}

func (s *Simulator) consent(request url.Values, address string, answer Answer) (string, error) {
	redirect, err := checkAuthRequest(request)
	if err != nil {
		return "", err
	}
	defer s.lock()()
	result := redirect.Query()
	if request.Has("state") {
		result.Set("state", request.Get("state"))
	}
	switch a := s.account(address); {
	case answer == Deny:
		result.Set("error", "access_denied")
	case a == nil:
		return "", oauthError("invalid_request", "Couldn't find your Google Account.")
	default:
		g := &grant{account: a, request: request, expires: s.now().Add(codeLifetime)}
		for scope := range strings.FieldsSeq(request.Get("scope")) {
			if answer == Allow || !isGmailScope(scope) {
				g.scopes = append(g.scopes, cmp.Or(identityScopes[scope], scope))
			}
		}
		code := randomToken("4/0A")
		s.codes[code] = g
		result.Set("code", code)
		result.Set("scope", strings.Join(g.scopes, " "))
	}
	redirect.RawQuery = result.Encode()
	return redirect.String(), nil
}

type consentPage struct {
	Client   string
	Accounts []Alias
	Chosen   string
}

func (s *Simulator) showConsent(w http.ResponseWriter, r *http.Request) {
	redirect, err := checkAuthRequest(r.URL.Query())
	if err != nil {
		showPage(w, http.StatusBadRequest, "refusal", err)
		return
	}
	page := consentPage{Client: redirect.Host}
	s.mu.Lock()
	for i, a := range s.accounts {
		page.Accounts = append(page.Accounts, a.aliases[0])
		if i == 0 || strings.EqualFold(a.Address, r.URL.Query().Get("login_hint")) {
			page.Chosen = a.Address
		}
	}
	s.mu.Unlock()
	showPage(w, http.StatusOK, "consent", page)
}

func (s *Simulator) takeConsent(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	answer := Allow
	switch {
	case r.PostFormValue("answer") == "deny":
		answer = Deny
	case r.PostFormValue("gmail") == "":
		answer = UntickGmail
	}
	next, err := s.consent(r.URL.Query(), r.PostFormValue("account"), answer)
	if err != nil {
		showPage(w, http.StatusBadRequest, "refusal", err)
		return
	}
	http.Redirect(w, r, next, http.StatusFound) //nolint:gosec // Returning to the client is the page's job.
}
