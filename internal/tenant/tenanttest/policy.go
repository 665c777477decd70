package tenanttest

import (
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/policy"
)

// SetPolicy replaces the policy of the workspace of in.
func (f *Fixture) SetPolicy(in access.Principal, settings policy.Settings) {
	f.tb.Helper()
	f.check(policy.New(f.DB).Set(f.tb.Context(), access.Operator(in.Workspace), settings))
}
