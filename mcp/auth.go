package mcp

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// authTimeout turns a database that has stopped answering into a 503.
const authTimeout = 10 * time.Second

// authenticate reads the Authorization header and nothing else: never a cookie or the query.
func (e *Endpoint) authenticate(x *exchange) (access.Principal, *failure) {
	scheme, token, _ := strings.Cut(x.request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return access.Principal{}, e.challenge(x, "", "Sign in with OAuth, or send an API key in the header Authorization: Bearer <key>.")
	}
	ctx, cancel := context.WithTimeout(x.request.Context(), authTimeout)
	defer cancel()
	x.token = strings.TrimSpace(token)
	p, err := e.config.Authenticate(ctx, x.token)
	switch {
	case fault.CodeOf(err) == fault.Unauthenticated && p.Credential != nil: // a good token that policy bars
		return p, e.challenge(x, "invalid_token", err.Error())
	case fault.CodeOf(err) == fault.Unauthenticated:
		return p, e.challenge(x, "invalid_token", "The credential is unknown, expired or revoked. Sign in with OAuth again, or send another API key.")
	case err != nil:
		// Never 401, which would make a client throw away a good credential.
		return p, e.failed(ctx, "authenticate", err)
	}
	return p, nil
}

// challenge is the only source of a 401. A request with no token gets no error code (RFC 6750, 3.1).
func (e *Endpoint) challenge(x *exchange, code, message string) *failure {
	value := `Bearer realm="postern"`
	if code != "" {
		value += `, error="` + code + `"`
	}
	// RFC 9728 fixes the metadata's address.
	value += `, resource_metadata="` + e.config.URL.String() + "/.well-known/oauth-protected-resource" + Path + `", scope="` + scopesFor(x.request.URL) + `"`
	x.header.Set("WWW-Authenticate", value)
	return httpFailure(http.StatusUnauthorized, "%s", message)
}

// scopesFor returns what a client of u should ask for, which is where consent starts:
// the toolsets in ?app=, or else the workspace's, and never at Full.
func scopesFor(u *url.URL) string {
	v, _ := parseView(u) // a mistake in it is reported once the client has signed in
	if len(v.apps) == 0 {
		v.apps = []access.Toolset{access.WorkspaceTools}
	}
	var names []string
	for _, app := range v.apps {
		for _, scope := range app.Scopes() {
			if scope.Level() != access.LevelFull && !slices.Contains(names, string(scope)) {
				names = append(names, string(scope))
			}
		}
	}
	return strings.Join(names, " ")
}
