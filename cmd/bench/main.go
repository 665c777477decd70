// Bench measures Postern against baselines, on a throw-away Postgres. See docs/performance.md.
//
// Standard output is Markdown. A missed target is part of the report; only a wrong answer or a failure is an error.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

// scenario is one question about speed, in a file of its own.
type scenario struct {
	name string
	run  func(context.Context, *bench) error
}

var scenarios = []scenario{
	{"list", listTools},
	{"read", readRecord},
	{"auth", authenticate},
	{"activity", activityPage},
	{"batches", batches},
	{"records", manyRecords},
	{"webhooks", webhooks},
	{"gmail", gmailCalls},
	{"drafts", draftCalls},
	{"modules", moduleLists},
	{"pdf", pdfForms},
	{"idle", idleServer},
	{"everything", everything},
	{"faults", faults}, // last, as it restarts Postgres
}

type options struct {
	Scenarios []string      `arg:"" optional:"" help:"Any of ${scenarios}. Default: all."`
	Scale     float64       `default:"1" help:"Multiplies the number of rows that a scenario loads."`
	Rounds    int           `default:"5" help:"Turns that each side takes. The report gives their median."`
	Round     time.Duration `default:"1s" help:"The length of a turn."`
	Module    string        `placeholder:"NAME" help:"Of the modules, measure only those whose title has this word."`
	Top       int           `default:"10" help:"Rows in each ranking of everything."`
	Profile   string        `type:"path" placeholder:"DIR" help:"Save a CPU profile of each server here, from an extra turn."`
}

func (o options) Validate() error {
	for _, name := range o.Scenarios {
		if !slices.Contains(scenarioNames(), name) {
			return fmt.Errorf("there is no scenario %q; the scenarios are %v", name, scenarioNames())
		}
	}
	if o.Scale <= 0 || o.Rounds <= 0 || o.Round <= 0 || o.Top <= 0 {
		return errors.New("--scale, --rounds, --round and --top must be above zero")
	}
	return nil
}

func scenarioNames() (names []string) {
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}

func main() {
	serveIfChild()
	var o options
	command := kong.Parse(&o, kong.Name("bench"), kong.Vars{"scenarios": fmt.Sprint(scenarioNames())})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, os.Stdout)
	stop()
	command.FatalIfErrorf(err)
}

func run(ctx context.Context, o options, out io.Writer) (err error) {
	pg, err := startPostgres(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pg.stop()) }()
	if err := describeRun(out, o, pg); err != nil {
		return err
	}
	binary := sync.OnceValues(func() (string, error) { return buildPostern(ctx, pg.scratch.Dir) })
	for _, s := range scenarios {
		if len(o.Scenarios) > 0 && !slices.Contains(o.Scenarios, s.name) {
			continue
		}
		b := &bench{options: o, scenario: s.name, postgres: pg, binary: binary, out: out}
		if err := errors.Join(s.run(ctx, b), b.close()); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// bench is what one scenario runs on. Whatever it starts is stopped when the scenario ends.
type bench struct {
	options

	scenario string
	postgres *postgres
	// binary builds cmd/postern, once in a run.
	binary   func() (string, error)
	out      io.Writer
	cleanups []func() error
}

// scaled returns a full-size number of rows under --scale.
func (b *bench) scaled(rows int) int { return max(1, int(float64(rows)*b.Scale)) }

func (b *bench) onClose(cleanup func() error) { b.cleanups = append(b.cleanups, cleanup) }

func (b *bench) close() (err error) {
	for _, cleanup := range slices.Backward(b.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}
