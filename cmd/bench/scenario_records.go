package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// manyRecords holds filters, searches, aggregates and imports against plain SQL, at two sizes.
func manyRecords(ctx context.Context, b *bench) error {
	transfers := newTransferTable()
	small, err := b.newCRM(ctx, b.scaled(100_000), transfers)
	if err != nil {
		return err
	}
	large, err := b.newCRM(ctx, b.scaled(1_000_000), transfers)
	if err != nil {
		return err
	}
	if err := b.print(transfers); err != nil {
		return err
	}
	// A guide takes no query, but is authenticated and audited like any call.
	empty := client{large.postern, large.key, modern}.call("read", `{"refs":["guide:user"]}`, func(jsontext.Value) error { return nil })
	costs, err := b.compare(ctx, "empty call", 1, cycling("Postern", large.postern, empty))
	if err != nil {
		return err
	}
	overhead := costs[0].latency

	t := &table{
		title: "Questions about many records",
		note: fmt.Sprintf("Median latency in ms for one client, through `/mcp`, at %s and %s leads. An empty call takes %s ms. "+
			"The ratio is Postern's time over that of the SQL and an empty call together. In brackets is the stricter one: "+
			"Postern's time less an empty call, over the SQL's. Growth is the larger size's time over the smaller's.",
			humanize.Comma(int64(small.leads)), humanize.Comma(int64(large.leads)), millis(overhead)),
		columns: []string{"Question", "Smaller: SQL", "Postern", "Ratio", "Larger: SQL", "Postern", "Ratio", "Growth"},
	}
	for _, q := range questions() {
		row, err := b.ask(ctx, q, overhead, small, large)
		if err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
		t.add(row...)
	}
	return b.print(t)
}

func (b *bench) ask(ctx context.Context, q question, overhead time.Duration, small, large *crm) ([]string, error) {
	smallSides, smallErr := small.sides(ctx, q)
	largeSides, largeErr := large.sides(ctx, q)
	if err := errors.Join(smallErr, largeErr); err != nil {
		return nil, err
	}
	costs, err := b.compare(ctx, q.name, 1, slices.Concat(smallSides, largeSides)...)
	if err != nil {
		return nil, err
	}
	row := []string{q.name}
	for pair := range slices.Chunk(costs, 2) {
		plain, postern := pair[0].latency, pair[1].latency
		share := ratio(postern, plain+overhead)
		row = append(row, millis(plain), millis(postern), fmt.Sprintf("%.1f %s (%.1f)", share, atMost(share, 3), ratio(postern-overhead, plain)))
	}
	growth := ratio(costs[3].latency, costs[1].latency)
	if q.selective {
		return append(row, fmt.Sprintf("%.1f %s", growth, atMost(growth, 2))), nil
	}
	return append(row, fmt.Sprintf("%.1f", growth)), nil
}

func millis(d time.Duration) string { return fmt.Sprintf("%.2f", d.Seconds()*1000) }

// sides returns plain SQL and Postern. Postern must give the answer that the SQL gives.
func (c *crm) sides(ctx context.Context, q question) ([]*side, error) {
	_, pool := c.DB.Drivers()
	want, err := askPlain(ctx, pool, q)
	if err != nil {
		return nil, err
	}
	plain := &side{name: fmt.Sprint("SQL ", c.leads), do: func(ctx context.Context, _ int) error {
		_, err := askPlain(ctx, pool, q)
		return err
	}}
	call := client{c.postern, c.key, modern}.call(q.tool, q.arguments, func(content jsontext.Value) error { return sameLines(content, want) })
	return []*side{plain, cycling(fmt.Sprint("Postern ", c.leads), c.postern, call)}, nil
}

// sameLines compares a page's names and total, or its groups' sizes, or its hits' titles.
// The two sides rank differently, so hits are compared as a set, and by number if there are more.
func sameLines(content jsontext.Value, want []string) error {
	var answer struct {
		Rows []struct {
			Values struct{ Name string }
		}
		Total  int
		Groups []struct{ Count int }
		Hits   []struct{ Title string }
		More   string `json:"next_cursor"`
	}
	if err := json.Unmarshal(content, &answer, json.MatchCaseInsensitiveNames(true)); err != nil {
		return err
	}
	var got []string
	for _, row := range answer.Rows {
		got = append(got, row.Values.Name)
	}
	for _, group := range answer.Groups {
		got = append(got, fmt.Sprint(group.Count))
	}
	for _, hit := range answer.Hits {
		got = append(got, hit.Title)
	}
	switch {
	case answer.Rows != nil:
		got = append(got, fmt.Sprint(answer.Total))
	case answer.Hits != nil && answer.More != "" && len(got) == len(want):
		return nil
	case answer.Hits != nil:
		got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("wrong answer:\n got %q\nwant %q", got, want)
	}
	return nil
}
