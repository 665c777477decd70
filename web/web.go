// Package web serves Postern's pages. Each screen has a file, whose handlers
// read the request, call a service as the visitor, and render a view or redirect.
//
// A handler returns any error that it does not show beside a field, and
// errors.go turns it into a page.
package web

import (
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/ratelimit"
	"github.com/postern-mcp/postern/internal/base/sso"
	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/watch"
	"github.com/postern-mcp/postern/internal/pdf"
	"github.com/postern-mcp/postern/internal/suite/calendar"
	"github.com/postern-mcp/postern/internal/suite/call"
	"github.com/postern-mcp/postern/internal/suite/chat"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/internal/suite/task"
	"github.com/postern-mcp/postern/internal/suite/team"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/approval"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/policy"
	"github.com/postern-mcp/postern/internal/tenant/storage"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/internal/workspace/activity"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/tool"
	"github.com/postern-mcp/postern/oauth"
	"github.com/postern-mcp/postern/static"
)

// Handler holds what the pages need. Fill in every exported field, then call Mount.
type Handler struct {
	// URL is the public origin. Links are made from it, never from a request's headers.
	URL         *url.URL
	Log         *slog.Logger
	Accounts    *account.Service
	Activity    *activity.Service
	Approvals   *approval.Service
	Credentials *credential.Service
	Policies    *policy.Service
	Storage     *storage.Service
	Documents   *document.Service
	Drafts      *draft.Service
	Records     *record.Service
	Webhooks    *webhook.Service
	Memory      *memory.Service
	Mailboxes   *mailbox.Service
	Watches     *watch.Service
	Chat        *chat.Service
	Calendars   *calendar.Service
	Calls       *call.Service
	People      *people.Service
	Profiles    *profile.Service
	Tasks       *task.Service
	Teams       *team.Service
	PDFs        *pdf.Service
	Transfer    *transfer.Service
	OAuth       *oauth.Server
	Tools       *tool.Registry
	MCP         *mcp.Endpoint
	// SSO is nil without single sign-on.
	SSO *sso.Provider
	// RateLimit is the requests a minute from each network for consent and single sign-on, or 0 for no limit.
	RateLimit int

	callsOut *ratelimit.Limiter[netip.Prefix]
	origins  *http.CrossOriginProtection
	// uploads are the routes that read their own bodies.
	uploads map[string]bool
}

// Mount adds the pages and their assets to e. Other routes of e are left as they are.
func (h *Handler) Mount(e *echo.Echo) error {
	h.origins, h.uploads = http.NewCrossOriginProtection(), map[string]bool{}
	h.callsOut = ratelimit.New[netip.Prefix](h.RateLimit)
	// A proxy may change the Host that an Origin is otherwise compared with.
	if err := h.origins.AddTrustedOrigin(h.link("")); err != nil {
		return err
	}
	e.HTTPErrorHandler = h.errorHandler(e.HTTPErrorHandler)

	for _, asset := range static.All() {
		e.GET(asset.Path, echo.WrapHandler(asset))
	}
	h.routes(e)
	return nil
}

// link returns the public address of a path.
func (h *Handler) link(path string) string { return h.URL.Scheme + "://" + h.URL.Host + path }
