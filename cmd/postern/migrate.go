package main

import (
	"context"

	"github.com/postern-mcp/postern/server"
)

type migrateCommand struct{}

func (migrateCommand) Run(ctx context.Context) error {
	return withServer(ctx, server.ToPrepare, func(*server.Server) error {
		note("The database is up to date.")
		return nil
	})
}
