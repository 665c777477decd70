package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

func describeRun(out io.Writer, o options, pg *postgres) error {
	model := runtime.GOARCH
	info, err := os.ReadFile("/proc/cpuinfo")
	if err != nil {
		return err
	}
	if match := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); match != nil {
		model = string(match[1])
	}
	_, err = fmt.Fprintf(out, "%d cores (%s), %s, Postgres %s. Scale %g, medians of %d turns of %s.\n",
		runtime.NumCPU(), model, runtime.Version(), pg.version, o.Scale, o.Rounds, o.Round)
	return err
}

// table is one part of the report.
type table struct {
	title, note string
	columns     []string
	rows        [][]string
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (b *bench) print(t *table) error {
	var text strings.Builder
	line := func(cells []string) { text.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	fmt.Fprintf(&text, "\n### %s\n\n%s\n\n", t.title, t.note)
	line(t.columns)
	text.WriteString(strings.Repeat("|---", len(t.columns)) + "|\n")
	for _, row := range t.rows {
		line(row)
	}
	_, err := io.WriteString(b.out, text.String())
	return err
}

// atMost words a target and whether got meets it.
func atMost(got, limit float64) string {
	if got <= limit {
		return fmt.Sprintf("≤ %g: met", limit)
	}
	return fmt.Sprintf("≤ %g: **missed**", limit)
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func micros(d time.Duration) string { return humanize.Comma(d.Round(time.Microsecond).Microseconds()) }

// contest compares the CPU time of Postern and its baselines, in both eras of the protocol, with one client and with many.
type contest struct {
	title, note string
	// sides returns Postern, then the baselines that the target is set against, then as many as shown that it is not.
	sides func(revision string) []*side
	shown int
	// target is the most CPU that Postern may take, as a share of the cheapest baseline's.
	target float64
}

func (b *bench) hold(ctx context.Context, c contest) error {
	t := &table{title: c.title, note: c.note, columns: []string{
		"Revision", "Clients", "Server", "CPU µs", "of which Postgres", "Latency µs", "Requests/s", "Postern's CPU ÷ this", "Target",
	}}
	for _, revision := range []string{legacy, modern} {
		sides := c.sides(revision)
		for _, clients := range []int{1, manyClients} {
			costs, err := b.compare(ctx, fmt.Sprint(revision, " c", clients), clients, sides...)
			if err != nil {
				return err
			}
			cheapest := slices.MinFunc(costs[1:len(costs)-c.shown], func(a, b cost) int { return cmp.Compare(a.cpu(), b.cpu()) })
			for i, got := range costs {
				var share, verdict string
				if i > 0 {
					share = fmt.Sprintf("%.2f", ratio(costs[0].cpu(), got.cpu()))
				}
				if got == cheapest {
					verdict = atMost(ratio(costs[0].cpu(), got.cpu()), c.target)
				}
				t.add(revision, fmt.Sprint(clients), sides[i].name, micros(got.cpu()), micros(got.postgresCPU),
					micros(got.latency), humanize.Comma(int64(got.perSecond)), share, verdict)
			}
		}
	}
	return b.print(t)
}
