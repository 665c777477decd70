package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize/english"

	"github.com/postern-mcp/postern/internal/offboard"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/storage"
	"github.com/postern-mcp/postern/server"
)

// ofWorkspace is the first argument of the commands about a workspace itself.
type ofWorkspace struct {
	Slug string `arg:"" help:"The workspace, as it is named in URLs."`
}

func (w ofWorkspace) asOperator(ctx context.Context, fn func(*server.Server, access.Principal) error) error {
	return inWorkspace{w.Slug}.asOperator(ctx, fn)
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

type workspaceExportCommand struct {
	ofWorkspace

	File string `arg:"" help:"The zip file to make, or - for standard output."`
}

func (c workspaceExportCommand) Run(ctx context.Context) error {
	return untilSignalled(ctx, func(ctx context.Context) error {
		return c.asOperator(ctx, func(s *server.Server, operator access.Principal) error {
			err := writeWhole(c.File, func(to *os.File) error { return offboard.Export(ctx, s.DB, operator.Workspace, to) })
			if err == nil {
				note("Exported %s, with its members' private channels, events and signed PDFs.", c.Slug)
			}
			return err
		})
	})
}

type workspaceDeleteCommand struct {
	ofWorkspace

	Confirm string `placeholder:"SLUG" help:"The slug again. Without this, it is asked for."`
}

func (c workspaceDeleteCommand) Run(ctx context.Context) error {
	return c.asOperator(ctx, func(s *server.Server, operator access.Principal) error {
		if c.Confirm == "" {
			note("This erases %q for good, with all that it holds and the accounts that are in no other workspace.\nType its slug to go on:", operator.Workspace.Name)
			c.Confirm, _ = bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a wrong one
		}
		if strings.TrimSpace(c.Confirm) != c.Slug {
			return errors.New("the slug was not repeated, so nothing was deleted")
		}
		deleted, err := offboard.Delete(ctx, s.DB, s.Mailboxes, operator.Workspace)
		if err != nil {
			return err
		}
		note("Deleted the workspace %s and %s. Earlier backups still hold them.", c.Slug, english.Plural(deleted.Accounts, "account", ""))
		if deleted.Grants > 0 {
			note("A running server now revokes %s at Google; `postern jobs` shows any failure.", english.Plural(deleted.Grants, "grant", ""))
		}
		return nil
	})
}
