package server

import (
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/tools"
	"github.com/postern-mcp/postern/views/apps"
)

func (s *Server) mountMCP(e *echo.Echo) error {
	endpoint, err := mcp.New(mcp.Config{
		URL: s.Config.URL, Version: Version(), AllowedOrigins: s.Config.AllowedOrigins, RateLimit: s.Config.RateLimit,
		Tools: s.Tools, Authenticate: s.Credentials.Authenticate, Watcher: s.watcher, Instructions: tools.Instructions(s.Tools, s.Lookup),
		WorkspaceRateLimit: s.Config.workspaceRateLimit(), Observe: s.metrics.observeCall,
		Views: apps.All(), Audit: s.Audit, Log: s.Log,
	})
	if err != nil {
		return err
	}
	s.endpoint = endpoint
	endpoint.Mount(e)
	return nil
}
