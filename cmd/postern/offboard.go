package main

import (
	"bufio"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/postern-mcp/postern/internal/offboard"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server"
)

type workspaceExportCommand struct {
	ofWorkspace

	File string `arg:"" help:"The zip file to make, or - for standard output."`
}

func (c workspaceExportCommand) Run(ctx context.Context) error {
	return untilSignalled(ctx, func(ctx context.Context) error {
		return c.asOperator(ctx, func(s *server.Server, operator access.Principal) error {
			err := writeWhole(c.File, func(to *os.File) error { return offboard.Export(ctx, s.DB, operator.Workspace, to) })
			if err == nil {
				note("Exported %s. It holds what not even its owners can read: members' private channels, events, memory and signed PDFs.", c.Slug)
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
