package main

import (
	"context"
	"fmt"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

// authenticate counts the round trips of a tools/list, which needs the database for nothing but its caller.
func authenticate(ctx context.Context, b *bench) error {
	s, err := b.newSite(ctx)
	if err != nil {
		return err
	}
	counter, err := b.countTrips(ctx, s.Config.DatabaseURL)
	if err != nil {
		return err
	}
	postern, err := b.start(ctx, launch{Program: "postern", DatabaseURL: counter.databaseURL})
	if err != nil {
		return err
	}
	entries, err := catalogue()
	if err != nil {
		return err
	}
	token, err := s.accessToken(ctx)
	if err != nil {
		return err
	}

	t := &table{
		title: "Authenticating", note: "Database round trips for a whole `tools/list`, counted by a proxy in front of Postgres.",
		columns: []string{"Credential", "Round trips", "Target"},
	}
	for _, bearer := range []struct{ name, token string }{{"API key", s.key}, {"OAuth access token", token}} {
		list := client{postern, bearer.token, modern}.list(sameTools(encode(entries)))
		trips, err := counter.perRequest(ctx, cycling(bearer.name, postern, list))
		if err != nil {
			return fmt.Errorf("%s: %w", bearer.name, err)
		}
		t.add(bearer.name, fmt.Sprint(trips), atMost(float64(trips), 1))
	}
	return b.print(t)
}

// accessToken connects an app as the owner, by the steps that consent and the token endpoint take.
func (s *site) accessToken(ctx context.Context) (string, error) {
	app := credential.Client{ID: "https://app.example/client.json", Name: "Bench", RedirectURI: "https://app.example/callback"}
	token := credential.TokenPrefix.New()
	return token, s.DB.Tenant(ctx, s.owner.Workspace.ID, func(tx *db.Tx) error {
		connection, err := credential.Connect(tx, s.owner, app, credential.Grant{Scopes: access.AllScopes(), Level: access.LevelFull}, time.Minute)
		if err != nil {
			return err
		}
		return credential.AddToken(tx, connection, secret.Hash(token), time.Hour)
	})
}
