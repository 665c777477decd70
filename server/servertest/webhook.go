package servertest

import (
	"net/netip"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/internal/webhook/webhooktest"
	"github.com/postern-mcp/postern/server"
)

// AllowLoopback lets a server's webhooks reach a test's receivers.
func AllowLoopback(c *server.Config) {
	c.OutboundAllow = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
}

// Subscribe opens a webhook from one of user's credentials to a new receiver, which has its secret.
// With no types it gets all that the credential may read. The server needs AllowLoopback.
func (s *Server) Subscribe(user User, credential uuid.UUID, types ...event.Type) (*webhooktest.Receiver, webhook.Subscribed) {
	s.tb.Helper()
	receiver := webhooktest.New(s.tb)
	made, err := s.Webhooks.Add(s.tb.Context(), user.Principal, credential, webhook.Request{URL: receiver.URL, Types: types})
	s.check(err)
	receiver.Secret = made.Secret
	return receiver, made
}
