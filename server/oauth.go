package server

import (
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/safehttp"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/oauth"
)

func (s *Server) mountOAuth(e *echo.Echo) {
	c := s.Config
	s.OAuth = oauth.New(oauth.Config{
		URL: c.URL, ResourcePath: mcp.Path, RateLimit: c.OAuthRateLimit,
		Schemes: c.OAuthSchemes, Pinned: c.OAuthPinned, NoFetch: c.OAuthNoFetch, HideIss: c.OAuthHideIss,
		Outbound: safehttp.Options{Allowed: c.OutboundAllow, Roots: c.OutboundRoots},
		DB:       s.DB, Secret: c.Secret, Credentials: s.Credentials, Log: s.Log,
	})
	s.OAuth.Mount(e)
}
