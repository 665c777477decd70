// Package oauthtest is an OAuth client for tests. Its methods end the test if a request cannot be made.
package oauthtest

import (
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/postern-mcp/postern/oauth"
)

// Verifier is the PKCE verifier of every request that a Client makes.
const Verifier = "a-verifier-for-tests-of-at-least-43-characters"

// Client is one client of the server at Origin. A changed copy is another client, or the same at another replica.
type Client struct {
	T                       testing.TB
	Origin                  string
	ID, Secret, RedirectURI string
	// Header is added to every request.
	Header http.Header
}

// Answer is a response, with the fields that OAuth's endpoints use.
type Answer struct {
	Status int         `json:"-"`
	Header http.Header `json:"-"`
	Body   string      `json:"-"`

	Error        string `json:"error"`
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
	Scope        string `json:"scope"`
	Active       bool   `json:"active"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
}

// Register registers a public client.
func Register(t testing.TB, origin, name, redirectURI string) Client {
	t.Helper()
	c := Client{T: t, Origin: origin, RedirectURI: redirectURI}
	metadata, err := json.Marshal(struct {
		Name       string   `json:"client_name"`
		Redirects  []string `json:"redirect_uris"`
		AuthMethod string   `json:"token_endpoint_auth_method"`
	}{name, []string{redirectURI}, "none"})
	c.check(err)
	answer := c.Do(http.MethodPost, oauth.RegisterPath, "application/json", string(metadata))
	if c.ID = answer.ClientID; answer.Status != http.StatusCreated {
		t.Fatalf("register: %d %s", answer.Status, answer.Body)
	}
	return c
}

// Query returns a sound authorisation request, as changed by pairs of names and values. An empty value removes.
func (c Client) Query(changes ...string) url.Values {
	return with(url.Values{
		"response_type": {"code"}, "client_id": {c.ID}, "redirect_uri": {c.RedirectURI}, "state": {"the state"},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(Verifier)}, "code_challenge_method": {"S256"},
	}, changes)
}

// AuthorizeURL is where c sends a browser, with Query's changes.
func (c Client) AuthorizeURL(changes ...string) string {
	return c.Origin + oauth.AuthorizePath + "?" + c.Query(changes...).Encode()
}

// Redeem exchanges the code in the address that consent led to.
func (c Client) Redeem(address string, changes ...string) Answer {
	c.T.Helper()
	back, err := url.Parse(address)
	c.check(err)
	return c.Post(oauth.TokenPath, append([]string{
		"grant_type", "authorization_code", "code", back.Query().Get("code"), "redirect_uri", c.RedirectURI, "code_verifier", Verifier,
	}, changes...)...)
}

// Refresh exchanges a refresh token.
func (c Client) Refresh(token string, changes ...string) Answer {
	c.T.Helper()
	return c.Post(oauth.TokenPath, append([]string{"grant_type", "refresh_token", "refresh_token", token}, changes...)...)
}

// Post sends pairs of names and values as a form, with c's id and secret.
func (c Client) Post(path string, fields ...string) Answer {
	c.T.Helper()
	form := with(url.Values{}, append([]string{"client_id", c.ID, "client_secret", c.Secret}, fields...))
	return c.Do(http.MethodPost, path, "application/x-www-form-urlencoded", form.Encode())
}

// Do sends any request.
func (c Client) Do(method, path, contentType, body string) Answer {
	c.T.Helper()
	request, err := http.NewRequestWithContext(c.T.Context(), method, c.Origin+path, strings.NewReader(body))
	c.check(err)
	request.Header.Set("Content-Type", contentType)
	maps.Copy(request.Header, c.Header)
	request.Host = c.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(request)
	c.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	c.check(err)
	answer := Answer{Status: response.StatusCode, Header: response.Header, Body: string(text)}
	_ = json.Unmarshal(text, &answer) // a body of another shape leaves the fields empty
	return answer
}

func with(values url.Values, changes []string) url.Values {
	for i := 0; i < len(changes); i += 2 {
		if values.Set(changes[i], changes[i+1]); changes[i+1] == "" {
			values.Del(changes[i])
		}
	}
	return values
}

func (c Client) check(err error) {
	c.T.Helper()
	if err != nil {
		c.T.Fatal(err)
	}
}
