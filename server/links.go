package server

import (
	"context"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/web"
)

// MCPURL is the address that MCP clients connect to.
func (s *Server) MCPURL() string { return s.link(mcp.Path) }

// SetUpLink returns a one-time link that makes the first account, or "" once there is one.
func (s *Server) SetUpLink(ctx context.Context) (string, error) {
	token, err := s.Accounts.IssueSetUp(ctx)
	if err != nil || token == "" {
		return "", err
	}
	return s.link(web.SetUpPath(token)), nil
}

// ResetLink returns the link at which a reset token sets a password.
func (s *Server) ResetLink(token string) string { return s.link(web.ResetPath(token)) }

func (s *Server) downloadLink(token string) string { return s.link(web.DownloadPath(token)) }

func (s *Server) approvalLink(workspace access.Workspace, id uuid.UUID) string {
	return s.link(web.ApprovalPath(workspace.Slug, id))
}

func (s *Server) link(path string) string { return s.Config.URL.String() + path }
