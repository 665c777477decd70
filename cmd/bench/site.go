package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/server"
)

const (
	ownerEmail    = "owner@acme.example"
	ownerPassword = "a password for benchmarks"
	benchSecret   = "benchbenchbenchbenchbenchbenchbenchbench"
)

// site is one installation: a database with a workspace in it, and Postern running on that.
type site struct {
	// Server is the services in this process, for loading data and checking it.
	*server.Server

	postern *process
	owner   access.Principal
	// key is the owner's, with every scope.
	key string
}

func (b *bench) newSite(ctx context.Context) (*site, error) { return b.newSiteWith(ctx, launch{}) }

// newSiteWith fills in l's program and database.
func (b *bench) newSiteWith(ctx context.Context, l launch) (_ *site, err error) {
	l.Program = "postern"
	if l.DatabaseURL, err = b.newMigratedDatabase(ctx); err != nil {
		return nil, err
	}
	s := &site{}
	if s.Server, err = openPostern(ctx, l, server.ToPrepare); err != nil {
		return nil, err
	}
	b.onClose(func() error { s.Close(); return nil })
	if err := s.found(ctx); err != nil {
		return nil, fmt.Errorf("make a workspace: %w", err)
	}
	s.postern, err = b.start(ctx, l)
	return s, err
}

func (s *site) found(ctx context.Context) error {
	operator := s.Accounts.Operator()
	if _, err := operator.CreateUser(ctx, account.NewUser{Name: "Owner", Email: ownerEmail, Password: ownerPassword}); err != nil {
		return err
	}
	founded, err := operator.CreateWorkspace(ctx, account.NewWorkspace{Name: "Acme", Slug: "acme"}, ownerEmail)
	if err != nil {
		return err
	}
	s.owner = founded.Owner
	key, err := s.Credentials.CreateKey(ctx, s.owner, credential.NewKey{Name: "Bench", Scopes: access.AllScopes()})
	s.key = key.Token
	return err
}

// signIn returns the header of the owner's browser.
func (s *site) signIn(ctx context.Context) (http.Header, error) {
	session, err := s.Accounts.SignIn(ctx, account.Attempt{Email: ownerEmail, Password: ownerPassword})
	return http.Header{"Cookie": {"postern_session=" + session.Token}}, err
}

// settings are the defaults. The rate limit stays on, as it has a cost, but out of reach.
func settings(databaseURL string) []string {
	return []string{
		"DATABASE_URL=" + databaseURL, "POSTERN_ADDR=" + loopback,
		"POSTERN_SECRET=" + benchSecret, "POSTERN_RATE_LIMIT=1000000000", "POSTERN_OUTBOUND_ALLOW=127.0.0.1/32",
	}
}

func openPostern(ctx context.Context, l launch, purpose server.Purpose) (*server.Server, error) {
	config, err := server.LoadConfig(append(settings(l.DatabaseURL), l.Settings...))
	if err != nil {
		return nil, err
	}
	if l.Gmail != "" {
		config.UseSimulator(l.Gmail)
	}
	return server.Open(ctx, config, slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})), purpose)
}

// servePostern does what `postern serve` does, workers included.
func servePostern(ctx context.Context, l launch, ready func(string)) error {
	s, err := openPostern(ctx, l, server.ToServe)
	if err != nil {
		return err
	}
	defer s.Close()
	wait, err := s.Listen(ctx)
	if err != nil {
		return err
	}
	ready(s.Config.Addr)
	return wait()
}
