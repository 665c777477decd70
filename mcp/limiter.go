package mcp

import (
	"net/http"
	"strconv"
	"time"

	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// spend charges x's credential for one message.
func (e *Endpoint) spend(x *exchange) *failure {
	wait := e.limiter.Take(x.principal.CredentialID(), time.Now())
	if wait == 0 {
		return nil
	}
	if err := e.config.Audit.Rebuff(x.request.Context(), x.principal, audit.RateLimited); err != nil {
		e.logFailure(x.request.Context(), "audit a rate limit", err)
	}
	x.header.Set("Retry-After", strconv.Itoa(wait))
	return httpFailure(http.StatusTooManyRequests,
		"This credential is over its limit of %d requests a minute. Try again in %d s.", e.config.RateLimit, wait)
}
