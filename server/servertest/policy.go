package servertest

import (
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/policy"
)

// SetPolicy replaces the policy of the workspace of in.
func (s *Server) SetPolicy(in User, settings policy.Settings) {
	s.tb.Helper()
	s.check(policy.New(s.DB).Set(s.tb.Context(), access.Operator(in.Workspace), settings))
}
