package server

import (
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/workspace/activity"
	"github.com/postern-mcp/postern/web"
)

func (s *Server) mountWeb(e *echo.Echo) error {
	pages := &web.Handler{
		URL: s.Config.URL, Log: s.Log, OAuth: s.OAuth, SSO: s.provider(), Activity: activity.New(s.DB, s.Records),
		Accounts: s.Accounts, Credentials: s.Credentials, Records: s.Records, Documents: s.Documents, Memory: s.Memory, Transfer: s.Transfer, Tools: s.Tools,
		Policies: s.Policies, Storage: s.Storage, MCP: s.endpoint, RateLimit: s.Config.OAuthRateLimit,
		Approvals: s.Approvals, Drafts: s.Drafts, Webhooks: s.Webhooks, Chat: s.Chat, Tasks: s.Tasks, Teams: s.Teams, People: people.New(s.DB),
		Calendars: s.Calendars, Calls: s.Calls, Profiles: s.Profiles,
		Mailboxes: s.Mailboxes, Watches: s.Watches,
		PDFs: s.PDFs,
	}
	return pages.Mount(e)
}
