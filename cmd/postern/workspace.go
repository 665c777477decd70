package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/postern-mcp/postern/internal/offboard"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/storage"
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

// ofWorkspace is the first argument of the commands about a workspace itself.
type ofWorkspace struct {
	Slug string `arg:"" help:"The workspace, as it is named in URLs."`
}

func (w ofWorkspace) asOperator(ctx context.Context, fn func(*server.Server, access.Principal) error) error {
	return inWorkspace{w.Slug}.asOperator(ctx, fn)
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

type workspaceListCommand struct{}

func (workspaceListCommand) Run(ctx context.Context) error {
	return withServer(ctx, server.ToAdminister, func(s *server.Server) error {
		workspaces, err := offboard.List(ctx, s.DB)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "SLUG\tNAME\tMEMBERS\tSTORAGE\tCREATED\tOWNERS")
		for _, w := range workspaces {
			usage, err := s.Storage.Usage(ctx, access.Operator(w.Workspace))
			if err != nil {
				return err
			}
			fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\t%s\n", w.Slug, w.Name, w.Members, describeUsage(usage), day(&w.CreatedAt), strings.Join(w.Owners, ","))
		}
		return table.Flush()
	})
}

func describeUsage(u storage.Usage) string {
	switch {
	case u.Quota == 0:
		return fmt.Sprintf("%s, no quota", u.Used)
	case u.Full:
		return fmt.Sprintf("%s of %s, full", u.Used, u.Quota)
	default:
		return fmt.Sprintf("%s of %s", u.Used, u.Quota)
	}
}

type workspaceQuotaCommand struct {
	ofWorkspace

	Size quota `arg:"" help:"A size such as 50GB, 0 for no quota, or default."`
}

// quota has no size if it is the default.
type quota struct{ size *storage.Size }

func (q *quota) UnmarshalText(text []byte) error {
	if string(text) == "default" {
		return nil
	}
	q.size = new(storage.Size)
	return q.size.UnmarshalText(text)
}

func (c workspaceQuotaCommand) Run(ctx context.Context) error {
	return c.asOperator(ctx, func(s *server.Server, operator access.Principal) error {
		if err := s.Storage.SetQuota(ctx, operator, c.Size.size); err != nil {
			return err
		}
		usage, err := s.Storage.Usage(ctx, operator)
		if err == nil {
			note("The workspace %s uses %s.", c.Slug, describeUsage(usage))
		}
		return err
	})
}
