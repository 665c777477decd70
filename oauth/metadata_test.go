package oauth_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/oauth"
	"github.com/postern-mcp/postern/server"
)

const serverMetadata = "/.well-known/oauth-authorization-server"

func (f *fixture) publishes(path string, wants ...string) {
	f.t.Helper()
	answer := f.app.Do(http.MethodGet, path, "", "")
	for _, want := range wants {
		if answer.Status != http.StatusOK || !strings.Contains(answer.Body, want) {
			f.t.Errorf("%s: want %s in %d %s", path, want, answer.Status, answer.Body)
		}
	}
}

func TestTheChallengeLeadsToTheServerWhateverTheHostHeaderSays(t *testing.T) {
	f := setup(t)
	token := f.connect(f.app).AccessToken
	refused := f.app.Do(http.MethodPost, mcp.Path+"?app=chat,messages,gmail&access_token="+token, formType, "access_token="+token)
	challenge := regexp.MustCompile(`resource_metadata="` + f.URL + `(/[^"]+)", scope="messages:read messages:write gmail:read gmail:write"$`).
		FindStringSubmatch(refused.Header.Get("WWW-Authenticate"))
	if refused.Status != http.StatusUnauthorized || challenge == nil {
		t.Fatalf("got %d %v", refused.Status, refused.Header)
	}

	f.app.Header = http.Header{"Host": {"evil.example"}, "X-Forwarded-Host": {"evil.example"}, "X-Forwarded-Proto": {"https"}}
	for _, path := range []string{challenge[1], "/.well-known/oauth-protected-resource"} {
		f.publishes(path, `"resource":"`+f.URL+`/mcp"`, `"authorization_servers":["`+f.URL+`"]`, `"scopes_supported":["mcp:read","mcp:write","mcp:delete"]`)
	}
	f.publishes(serverMetadata, `"issuer":"`+f.URL+`"`, `"token_endpoint":"`+f.URL+oauth.TokenPath+`"`, `"code_challenge_methods_supported":["S256"]`,
		`"token_endpoint_auth_methods_supported":["none",`, `"offline_access"`,
		`"client_id_metadata_document_supported":true`, `"authorization_response_iss_parameter_supported":true`)
	for _, path := range []string{"/.well-known/openid-configuration", "/.well-known/oauth-protected-resource/other"} {
		f.refused(path, f.app.Do(http.MethodGet, path, "", ""), http.StatusNotFound, "")
	}
}

func TestIssIsSentEvenWhenNotAdvertised(t *testing.T) {
	f := setup(t, func(c *server.Config) { c.OAuthHideIss = true })
	f.publishes(serverMetadata, `"authorization_response_iss_parameter_supported":false`)
	if address := f.allow(f.app); f.query(address).Get("iss") != f.URL {
		t.Errorf("no iss in %s", address)
	}
}

func TestAnyPageMayCallEveryEndpointButAuthorize(t *testing.T) {
	f := setup(t)
	f.app.Header = http.Header{"Origin": {"https://inspector.example"}, "Access-Control-Request-Headers": {"mcp-protocol-version"}}
	for path, method := range map[string]string{
		serverMetadata: http.MethodGet, "/.well-known/oauth-protected-resource/mcp": http.MethodGet,
		oauth.RegisterPath: http.MethodPost, oauth.TokenPath: http.MethodPost, oauth.RevokePath: http.MethodPost, oauth.AuthorizePath: http.MethodGet,
	} {
		open := path != oauth.AuthorizePath
		preflight, answer := f.app.Do(http.MethodOptions, path, "", "").Header, f.app.Do(method, path, "", "").Header
		if (preflight.Get("Access-Control-Allow-Headers") != "") != open || (answer.Get("Access-Control-Allow-Origin") != "") != open ||
			answer.Get("Access-Control-Allow-Credentials") != "" {
			t.Errorf("%s: preflight %v, answer %v", path, preflight, answer)
		}
	}
}
