package main

import (
	"context"
	"fmt"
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

	t := &table{
		title: "Authenticating", note: "Database round trips for a whole `tools/list`, counted by a proxy in front of Postgres.",
		columns: []string{"Credential", "Round trips", "Target"},
	}
	for _, credential := range []struct{ name, token string }{{"API key", s.key}} {
		list := client{postern, credential.token, modern}.list(sameTools(encode(entries)))
		trips, err := counter.perRequest(ctx, cycling(credential.name, postern, list))
		if err != nil {
			return fmt.Errorf("%s: %w", credential.name, err)
		}
		t.add(credential.name, fmt.Sprint(trips), atMost(float64(trips), 1))
	}
	return b.print(t)
}
