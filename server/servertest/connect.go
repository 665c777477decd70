package servertest

import (
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
)

// Connect gives client a connection as user without the OAuth flow, and returns an access token of it.
func (s *Server) Connect(user User, client credential.Client, grant credential.Grant) (id uuid.UUID, token string) {
	s.tb.Helper()
	return tenanttest.New(s.tb, s.DB, nil).Connect(user.Principal, client, grant)
}
