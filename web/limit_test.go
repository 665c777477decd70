package web_test

import (
	"net/http"
	"testing"

	"github.com/postern-mcp/postern/oauth"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/web"
)

func TestRoutesThatCallAnotherServerAreRateLimited(t *testing.T) {
	t.Parallel()
	s := startWithSSO(t, func(c *server.Config) { c.OAuthRateLimit = 1 })
	b := browserOf(t, s.Server, s.Workspace("acme"))
	b.Get(web.SSOCallbackPath).Expect(http.StatusForbidden)

	for _, route := range []pageRoute{{http.MethodGet, web.SSOCallbackPath}, {http.MethodPost, "/sign-in/sso"}, {http.MethodGet, oauth.AuthorizePath}} {
		if route.visit(b).Expect(http.StatusTooManyRequests).Header.Get("Retry-After") == "" {
			t.Errorf("%v gives no Retry-After", route)
		}
	}
	b.Get("/w/acme").Expect(http.StatusOK)
}
