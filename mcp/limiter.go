package mcp

import (
	"net/http"
	"strconv"
	"time"

	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// spend charges x's credential for one message, and then its workspace, so that one runaway credential cannot use up the others' share.
func (e *Endpoint) spend(x *exchange) *failure {
	now := time.Now()
	whose, limit, wait := "credential", e.config.RateLimit, e.limiter.Take(x.principal.CredentialID(), now)
	if wait == 0 {
		whose, limit, wait = "workspace", e.config.WorkspaceRateLimit, e.shared.Take(x.principal.Workspace.ID, now)
	}
	if wait == 0 {
		return nil
	}
	if err := e.config.Audit.Rebuff(x.request.Context(), x.principal, audit.RateLimited); err != nil {
		e.logFailure(x.request.Context(), "audit a rate limit", err)
	}
	x.header.Set("Retry-After", strconv.Itoa(wait))
	return httpFailure(http.StatusTooManyRequests,
		"This %s is over its limit of %d requests a minute. Try again in %d s.", whose, limit, wait)
}
