package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/server"
)

// inWorkspace is the flag of every command that works in one workspace.
type inWorkspace struct {
	Workspace string `required:"" placeholder:"SLUG" help:"The workspace, as it is named in URLs."`
}

// asOperator runs fn with every right in the workspace.
func (w inWorkspace) asOperator(ctx context.Context, fn func(*server.Server, access.Principal) error) error {
	return withServer(ctx, server.ToAdminister, func(s *server.Server) error {
		operator, err := s.Accounts.Operator().In(ctx, w.Workspace)
		if err != nil {
			return err
		}
		return fn(s, operator)
	})
}

type workspaceCreateCommand struct {
	Slug  string `arg:"" help:"The workspace's name in URLs and commands."`
	Owner string `required:"" placeholder:"EMAIL" help:"Its owner. One who has no account gets a link to set a password, which is printed."`
	Name  string `help:"Its name for people. The default is the slug."`
}

func (c workspaceCreateCommand) Run(ctx context.Context) error {
	return withServer(ctx, server.ToPrepare, func(s *server.Server) error {
		founded, err := s.Accounts.Operator().CreateWorkspace(ctx, account.NewWorkspace{Slug: c.Slug, Name: cmp.Or(c.Name, c.Slug)}, c.Owner)
		if err != nil {
			return err
		}
		note("Made the workspace %s, owned by %s.", founded.Owner.Workspace.Slug, c.Owner)
		if founded.ResetToken == "" {
			return nil
		}
		return printResetLink(s, founded.ResetToken)
	})
}

type userResetCommand struct {
	Email string `arg:"" help:"The user's email address."`
}

func (c userResetCommand) Run(ctx context.Context) error {
	return withServer(ctx, server.ToAdminister, func(s *server.Server) error {
		token, err := s.Accounts.Operator().IssueReset(ctx, c.Email)
		if err != nil {
			return err
		}
		return printResetLink(s, token)
	})
}

func printResetLink(s *server.Server, token string) error {
	note("This link sets their password, and works once:")
	_, err := fmt.Println(s.ResetLink(token))
	return err
}
