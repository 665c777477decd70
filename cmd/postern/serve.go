package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/postern-mcp/postern/server"
)

type serveCommand struct{}

func (serveCommand) Run(ctx context.Context) error {
	return untilSignalled(ctx, func(ctx context.Context) error {
		return withServer(ctx, server.ToServe, func(s *server.Server) error {
			return listen(ctx, s, func() error { return announce(ctx, s) })
		})
	})
}

func announce(ctx context.Context, s *server.Server) error {
	if s.Config.Run == server.WorkersOnly {
		_, err := fmt.Printf("Postern's workers are running, and answer probes at http://%s\n", s.Config.Addr)
		return err
	}
	link, err := s.SetUpLink(ctx)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Postern is running at %s\nMCP clients connect to %s\n", s.Config.URL, s.MCPURL())
	if s.Config.URL.Host != s.Config.Addr {
		text += fmt.Sprintf("This process listens on %s\n", s.Config.Addr)
	}
	if link != "" {
		text += fmt.Sprintf("\nMake the first account with this link, which works once:\n\n  %s\n\n", link)
	}
	_, err = fmt.Print(text)
	return err
}

// listen serves until ctx ends, and calls ready once requests are being answered.
func listen(ctx context.Context, s *server.Server, ready func() error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	wait, err := s.Listen(ctx)
	if err != nil {
		return err
	}
	if err = ready(); err != nil {
		stop()
	}
	return errors.Join(err, wait())
}

// untilSignalled runs fn with a context that the first signal ends. A second signal ends the process.
// A command that writes no file needs none of this: dying rolls its transaction back and ends its lease on the database.
func untilSignalled(ctx context.Context, fn func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return fn(ctx)
}
