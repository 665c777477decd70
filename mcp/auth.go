package mcp

import (
	"context"
	"net/http"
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
		return access.Principal{}, challenge(x, "", "Send an API key in the header Authorization: Bearer <key>.")
	}
	ctx, cancel := context.WithTimeout(x.request.Context(), authTimeout)
	defer cancel()
	x.token = strings.TrimSpace(token)
	p, err := e.config.Authenticate(ctx, x.token)
	switch {
	case fault.CodeOf(err) == fault.Unauthenticated:
		return p, challenge(x, "invalid_token", "The credential is unknown, expired or revoked.")
	case err != nil:
		// Never 401, which would make a client throw away a good credential.
		return p, e.failed(ctx, "authenticate", err)
	}
	return p, nil
}

// challenge is the only source of a 401. A request with no token gets no error code (RFC 6750, 3.1).
func challenge(x *exchange, code, message string) *failure {
	value := `Bearer realm="postern"`
	if code != "" {
		value += `, error="` + code + `"`
	}
	x.header.Set("WWW-Authenticate", value)
	return httpFailure(http.StatusUnauthorized, "%s", message)
}
