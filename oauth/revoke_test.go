package oauth_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/oauth"
	"github.com/postern-mcp/postern/oauth/oauthtest"
)

func TestRevokingAnAccessTokenSparesTheConnectionAndARefreshTokenEndsIt(t *testing.T) {
	f := setup(t)
	first := f.connect(f.app)
	second := f.works(f.app.Refresh(first.RefreshToken))
	f.refused("an access token", f.app.Post(oauth.RevokePath, "token", first.AccessToken, "token_type_hint", "refresh_token"), http.StatusOK, "")
	if f.works(second); f.opens(first.AccessToken) {
		t.Error("the revoked access token works")
	}
	for range 2 {
		f.refused("a spent refresh token", f.app.Post(oauth.RevokePath, "token", first.RefreshToken, "token_type_hint", "access_token"), http.StatusOK, "")
	}
	f.endedFor(credential.SignedOut, first, second)
}

func TestAClientCanNeitherRevokeNorInspectWhatIsNotItsOwn(t *testing.T) {
	f := setup(t)
	pair, key, other := f.connect(f.app), f.Key(f.owner).Token, f.confidential()
	for _, token := range []string{pair.AccessToken, pair.RefreshToken, key, "nonsense"} {
		f.refused("revoke", other.Post(oauth.RevokePath, "token", token), http.StatusOK, "")
		if got := other.Post(oauth.IntrospectPath, "token", token).Body; got != `{"active":false}` {
			t.Errorf("introspection shows %s", got)
		}
	}
	if f.works(pair); !f.opens(key) {
		t.Error("a client revoked a key")
	}
	for _, path := range []string{oauth.RevokePath, oauth.IntrospectPath} {
		f.refused(path, other.Post(path, "token", pair.AccessToken, "client_secret", ""), http.StatusUnauthorized, "invalid_client")
		f.refused(path, other.Post(path), http.StatusBadRequest, "invalid_request")
	}
}

func TestIntrospectionTellsKindsApartAndFollowsTheConnection(t *testing.T) {
	f := setup(t)
	inspect := func(token string) oauthtest.Answer { return f.app.Post(oauth.IntrospectPath, "token", token) }
	first := f.connect(f.app)
	second := f.works(f.app.Refresh(first.RefreshToken))
	audience := `"aud":"` + f.MCPURL() + `"`
	if got := inspect(second.AccessToken); !got.Active || got.ClientID != f.app.ID || got.Scope != second.Scope || !strings.Contains(got.Body, audience) {
		t.Errorf("an access token: %s", got.Body)
	}
	if got := inspect(second.RefreshToken); !got.Active || strings.Contains(got.Body, audience) {
		t.Errorf("a refresh token: %s", got.Body)
	}
	if inspect(first.RefreshToken).Active {
		t.Error("a spent token is active")
	}
	f.check(f.Credentials.Revoke(t.Context(), f.owner.Principal, f.connection().ID))
	if inspect(second.AccessToken).Active || inspect(second.RefreshToken).Active {
		t.Error("a revoked connection's token is active")
	}
}
