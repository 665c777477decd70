package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	idleLimitMB = 60
	// idleTurns is how long a server is left alone before it is weighed.
	idleTurns = 8
)

// idleServer times the start of `postern serve`, and weighs it at rest.
func idleServer(ctx context.Context, b *bench) error {
	s, err := b.newSite(ctx)
	if err != nil {
		return err
	}
	if err := b.timeStarts(ctx, s); err != nil {
		return err
	}
	t := &table{
		title: "Idle memory", columns: []string{"The program's file", "After", "Resident MB", "of which not that file", "Target"},
		note: fmt.Sprintf("`postern serve` with its workers and without Postgres, left alone for %s. The load is %d clients that list, read and write. "+
			"Linux maps a file that was just written in larger pieces than one that it reads, and counts them all as resident.", idleTurns*b.Round, manyClients),
	}
	if err := b.weighAtRest(ctx, s, t, "Just written"); err != nil {
		return err
	}
	if err := b.uncacheBinary(); err != nil {
		return err
	}
	if err := b.weighAtRest(ctx, s, t, "Read from disk"); err != nil {
		return err
	}
	return b.print(t)
}

func (b *bench) weighAtRest(ctx context.Context, s *site, t *table, file string) error {
	cmd, err := b.command(ctx, s.Config.DatabaseURL, "serve")
	if err != nil {
		return err
	}
	weigh := func(after string) error {
		time.Sleep(idleTurns * b.Round)
		all, allErr := memoryOf(cmd.Process.Pid, resident)
		own, ownErr := memoryOf(cmd.Process.Pid, ownResident)
		t.add(file, after, fmt.Sprintf("%.1f", float64(all)/1e6), fmt.Sprintf("%.1f", float64(own)/1e6), atMost(float64(all)/1e6, idleLimitMB))
		return errors.Join(allErr, ownErr)
	}
	return whileRunning(cmd, func(origin string) error {
		if err := weigh("Starting"); err != nil {
			return err
		}
		c, anything := client{&process{URL: origin}, s.key, modern}, func(jsontext.Value) error { return nil }
		busy := cycling("busy", nil, c.list(anything), c.call("read", `{"refs":["schema:*"]}`, anything),
			c.call("write", `{"action":"create","object":"contacts","data":{"name":"Ida"}}`, anything))
		if _, err := busy.load(ctx, manyClients, 3*b.Round); err != nil {
			return err
		}
		return weigh("Load")
	})
}

func (b *bench) timeStarts(ctx context.Context, s *site) error {
	t := &table{
		title: "Starting", columns: []string{"Database", "ms", "CPU ms"},
		note: "`postern serve`, until it says that it is running. Postgres is up already, and its CPU is not counted.",
	}
	for _, database := range []struct {
		name string
		url  func(context.Context) (string, error)
	}{
		{"Empty", b.newDatabase},
		{"Migrated", func(context.Context) (string, error) { return s.Config.DatabaseURL, nil }},
	} {
		took, cpu := make([]time.Duration, b.Rounds), make([]time.Duration, b.Rounds)
		for i := range b.Rounds {
			url, err := database.url(ctx)
			if err != nil {
				return err
			}
			cmd, err := b.command(ctx, url, "serve")
			if err != nil {
				return err
			}
			started := time.Now()
			if err := whileRunning(cmd, func(string) (err error) {
				took[i] = time.Since(started)
				cpu[i], err = cpuClock(cmd.Process.Pid)
				return err
			}); err != nil {
				return err
			}
		}
		t.add(database.name, wholeMillis(median(took)), wholeMillis(median(cpu)))
	}
	return b.print(t)
}
