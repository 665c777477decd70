package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/mcp/tool"
	"github.com/postern-mcp/postern/mcp/tools"
)

// growthLimit is how much more CPU a fixed job may take on a hundred times the data.
const growthLimit = 3

// everything takes the tour of all tools and pages, and runs all commands, on a workspace and on one a hundred times as large.
func everything(ctx context.Context, b *bench) error {
	const fewest = 100 // that the modules' seeders work with
	steps := tour()
	stops := make([]stop, len(steps))
	var worlds [2]*world
	for size, rows := range []int{1_000, 100_000} {
		w, err := b.newWorld(ctx, max(fewest, b.scaled(rows)))
		if err != nil {
			return fmt.Errorf("fill a workspace: %w", err)
		}
		if err := errors.Join(missedTools(steps), missedPages(w, steps)); err != nil {
			return err
		}
		tolls, err := b.takeTours(ctx, w, steps)
		if err != nil {
			return fmt.Errorf("on %d rows: %w", w.rows, err)
		}
		for i := range stops {
			stops[i].step, stops[i].at[size] = steps[i], tolls[i]
		}
		worlds[size] = w
	}
	if err := b.rank(stops, worlds); err != nil {
		return err
	}
	return b.runCommands(ctx, worlds)
}

// toll is what a step took.
type toll struct {
	took, cpu    time.Duration
	trips, bytes int
}

// stop is a step with its tolls, on the small workspace and the large.
type stop struct {
	step

	at [2]toll
}

func (s stop) growth() float64 { return ratio(s.at[1].cpu, s.at[0].cpu) }

// takeTours times the later tours, by when Postgres has settled on its plans. Round trips are the fewest of
// up to three more, which leaves out the preparing of statements.
func (b *bench) takeTours(ctx context.Context, w *world, steps []step) ([]toll, error) {
	tours := func(server *process, n int) (byStep [][]toll, err error) {
		byStep = make([][]toll, len(steps))
		for range n {
			v, err := b.newVisit(w, server)
			if err != nil {
				return nil, err
			}
			for i, s := range steps {
				r, failure := v.take(ctx, s)
				byStep[i], err = append(byStep[i], r), errors.Join(err, failure)
			}
			if err != nil {
				return nil, err
			}
		}
		return byStep, nil
	}
	timed, err := tours(w.postern, 2*b.Rounds-1)
	if err != nil {
		return nil, err
	}
	counted, err := tours(w.counted, min(b.Rounds, 3))
	if err != nil {
		return nil, err
	}
	tolls := make([]toll, len(steps))
	for i := range steps {
		warm := timed[i][b.Rounds-1:]
		tolls[i] = medianBy(warm, func(r toll) time.Duration { return r.cpu })
		tolls[i].took = medianBy(warm, func(r toll) time.Duration { return r.took }).took
		tolls[i].trips = slices.MinFunc(counted[i], func(a, b toll) int { return a.trips - b.trips }).trips
	}
	return tolls, nil
}

func missedTools(steps []step) (err error) {
	registry, err := tool.NewRegistry(tools.All(tools.Services{})...)
	if err != nil {
		return err
	}
	for _, t := range registry.All() {
		if !slices.ContainsFunc(steps, func(s step) bool { return s.tool == t.Name }) {
			err = errors.Join(err, fmt.Errorf("no step calls %s", t.Name))
		}
	}
	return err
}

func missedPages(w *world, steps []step) (err error) {
	app, err := w.App()
	if err != nil {
		return err
	}
	opened := map[string]bool{}
	for _, s := range steps {
		if path, _, _ := strings.Cut(s.path, "?"); path != "" {
			c := app.NewContext(nil, nil)
			app.Router().Find(http.MethodGet, path, c)
			opened[c.Path()] = true
		}
	}
	for _, route := range app.Routes() {
		if route.Method == echo.GET && !opened[route.Path] && unopened[route.Path] == "" {
			err = errors.Join(err, fmt.Errorf("no step opens %s, and unopened gives no reason", route.Path))
		}
	}
	return err
}

func (b *bench) rank(stops []stop, worlds [2]*world) error {
	fixed := slices.DeleteFunc(slices.Clone(stops), func(s stop) bool { return s.grows != "" })
	growing := slices.DeleteFunc(slices.Clone(stops), func(s stop) bool { return s.grows == "" })
	count := func(is func(stop) bool) int {
		return len(fixed) - len(slices.DeleteFunc(slices.Clone(fixed), is))
	}
	took := func(s stop) float64 { return float64(s.at[1].took) }
	summary := fmt.Sprintf("%d calls and pages, on %s rows of each kind and on %s. %d have a fixed job: their median takes %s ms on the larger, "+
		"%d take over %d times the CPU there, and %d take more round trips. Growth is in CPU.",
		len(stops), humanize.Comma(int64(worlds[0].rows)), humanize.Comma(int64(worlds[1].rows)), len(fixed), tenths(medianBy(fixed, took).at[1].took),
		count(func(s stop) bool { return s.growth() > growthLimit }), growthLimit, count(func(s stop) bool { return s.at[1].trips > s.at[0].trips }))

	for _, ranking := range []struct {
		title, note string
		stops       []stop
		by          func(stop) float64
	}{
		{"Everything: the slowest", summary, fixed, took},
		{"Everything: the fastest growing", "Of those with a fixed job.", fixed, stop.growth},
		{"Everything: the most round trips", "Of those with a fixed job.", fixed, func(s stop) float64 { return float64(s.at[1].trips) }},
		{"Everything: the largest answers", "Of those with a fixed job. A tool's answer counts once, as its model reads it.", fixed, func(s stop) float64 { return float64(s.at[1].bytes) }},
		{"Everything: jobs that grow with the data", "The slowest, each with what it must go through.", growing, took},
	} {
		t := &table{title: ranking.title, note: ranking.note, columns: []string{"Call or page", "ms", "CPU ms", "Growth", "Round trips", "KB"}}
		slices.SortStableFunc(ranking.stops, func(a, b stop) int { return cmp.Compare(ranking.by(b), ranking.by(a)) })
		for _, s := range ranking.stops[:min(b.Top, len(ranking.stops))] {
			t.add(s.cells()...)
		}
		if err := b.print(t); err != nil {
			return err
		}
	}
	return nil
}

// cells has the larger workspace's tolls, after the smaller's where those matter.
func (s stop) cells() []string {
	small, large := s.at[0], s.at[1]
	name, trips := s.name(), fmt.Sprint(large.trips)
	if s.grows != "" {
		name += " (" + s.grows + ")"
	}
	if small.trips != large.trips {
		trips = fmt.Sprint(small.trips, " → ", large.trips)
	}
	return []string{name, tenths(large.took), tenths(small.cpu) + " → " + tenths(large.cpu), fmt.Sprintf("%.1f", s.growth()), trips, fmt.Sprintf("%.1f", float64(large.bytes)/1000)}
}

func tenths(d time.Duration) string { return fmt.Sprintf("%.1f", d.Seconds()*1000) }
