package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"
)

// faults breaks replicas, Postgres and Gmail under a mixed load, and then checks what Postern promises.
func faults(ctx context.Context, b *bench) error {
	log, err := os.CreateTemp("", "postern-faults-*.log")
	if err != nil {
		return err
	}
	defer log.Close()
	if err := b.surviveFaults(ctx, log); err != nil {
		return fmt.Errorf("%w (the replicas' log is %s)", err, log.Name())
	}
	return os.Remove(log.Name())
}

func (b *bench) surviveFaults(ctx context.Context, log *os.File) error {
	f, err := b.newFleet(ctx, log)
	if err != nil {
		return err
	}
	began := time.Now()
	for range b.Rounds {
		if err := f.round(ctx); err != nil {
			return err
		}
	}
	took, answers := time.Since(began), f.answerTable()
	if err := f.calmDown(ctx); err != nil {
		return err
	}
	findings, err := f.examine(ctx)
	if err != nil {
		return err
	}

	checks := &table{
		title: "Faults",
		note: fmt.Sprintf("%d clients in %d workspaces on %d replicas, for %s. Replicas were killed %d times, Postgres crashed %d times and was restarted %[6]d, and Gmail was broken %[6]d times.",
			len(f.workers), len(f.tenants), fleetSize, took.Round(time.Second), f.kills, b.Rounds),
		columns: []string{"Check", "Checked", "Failed"},
	}
	var failures []error
	for _, found := range findings {
		checks.add(found.promise, humanize.Comma(int64(found.checked)), humanize.Comma(int64(len(found.failures))))
		failures = append(failures, found.err())
	}
	return errors.Join(b.print(checks), b.print(answers), b.print(f.memoryTable()), errors.Join(failures...))
}

// round runs the load through one fault of each kind, and then reads the memory of the replica that is never killed.
func (f *fleet) round(ctx context.Context) error {
	pause := func() error { return f.resume(ctx) }
	load, stop := context.WithCancel(ctx)
	var clients errgroup.Group
	for _, w := range f.workers {
		clients.Go(func() error { return w.work(ctx, load.Done()) })
	}
	var err error
	for _, step := range []func() error{
		pause, func() error { return f.replace(ctx, 1) },
		pause, f.breakGmail,
		pause, func() error { return f.bench.postgres.restart(ctx, true) },
		pause, func() error { return f.replace(ctx, 1, 2) },
		pause, func() error { return f.bench.postgres.restart(ctx, false) },
		pause,
	} {
		if err = step(); err != nil {
			break
		}
	}
	stop()
	if err := errors.Join(err, clients.Wait()); err != nil {
		return err
	}
	return f.readMemory(ctx)
}

// resume waits for a turn, and until there has been a success for each client, so that the next fault meets work in flight.
func (f *fleet) resume(ctx context.Context) error {
	enough := f.ledger.successes() + len(f.workers)
	if err := sleep(ctx, f.bench.Round); err != nil {
		return err
	}
	if !eventually(ctx, func() bool { return f.ledger.successes() >= enough }) {
		return cmp.Or(ctx.Err(), errors.New("a minute after a fault, calls still fail"))
	}
	return nil
}

// calmDown has a client of each workspace do every kind of work with nothing broken, and waits for the webhooks' backlog.
func (f *fleet) calmDown(ctx context.Context) error {
	for _, t := range f.tenants {
		t.box.ClearFaults()
	}
	var clients errgroup.Group
	for its := range slices.Chunk(f.workers, clientsPerWorkspace) {
		clients.Go(func() error { return its[0].doEverything(ctx) })
	}
	if err := clients.Wait(); err != nil {
		return err
	}
	eventually(ctx, func() bool { return len(f.ledger.announcements().failures) == 0 }) // examine reports what is left
	return ctx.Err()
}

func (f *fleet) answerTable() *table {
	t := &table{title: "Answers under faults", note: "What the clients were told.", columns: []string{"Answer", "Calls"}}
	for _, kind := range slices.Sorted(maps.Keys(f.ledger.answers)) {
		t.add(kind, humanize.Comma(int64(f.ledger.answers[kind])))
	}
	return t
}

// eventually reports whether done comes true within a minute.
func eventually(ctx context.Context, done func() bool) bool {
	for deadline := time.Now().Add(time.Minute); !done(); {
		if sleep(ctx, retryPause) != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
