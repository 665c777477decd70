package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/workspace/lookup"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// batches counts the round trips of a call with one member and with as many as it takes.
func batches(ctx context.Context, b *bench) error {
	s, err := b.newSite(ctx)
	if err != nil {
		return err
	}
	named := func(i int) record.Values { return record.Values{"name": encode(companyName(i + 1))} }
	companies, err := s.create(ctx, "companies", record.MaxBatch, named)
	if err != nil {
		return err
	}
	contacts, err := s.create(ctx, "contacts", record.MaxBatch, func(i int) record.Values {
		return record.Values{"name": encode(word(uint64(i))), "company": encode(companies[i])}
	})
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

	// Each write takes new unique values, and names its company.
	serial := 0
	data := func(i int) string {
		serial++
		return fmt.Sprintf(`"data":{"name":"Contact","email":"%d@acme.example","company":%q}`, serial, companyName(i+1))
	}
	t := &table{
		title: "Batches", note: "Database round trips for a whole call, with its authentication and audit row.",
		columns: []string{"Call", "One member", "Members", "Round trips", "Target"},
	}
	for _, batch := range []struct {
		name, tool, arguments string
		most                  int
		member                func(i int) string
	}{
		{"`read`", "read", `{"refs":[%s]}`, lookup.MaxRefs, func(i int) string { return string(encode(contacts[i])) }},
		{"`write`, create", "write", `{"action":"create","object":"contacts","items":[%s]}`, record.MaxBatch, func(i int) string { return "{" + data(i) + "}" }},
		{"`write`, update", "write", `{"action":"update","items":[%s]}`, record.MaxBatch, func(i int) string { return fmt.Sprintf(`{"ref":%q,%s}`, contacts[i], data(i)) }},
	} {
		var trips []int
		for _, size := range []int{1, batch.most} {
			n, err := counter.perRequest(ctx, &side{do: func(ctx context.Context, _ int) error {
				members := make([]string, size)
				for i := range members {
					members[i] = batch.member(i)
				}
				return client{postern, s.key, modern}.call(batch.tool, fmt.Sprintf(batch.arguments, strings.Join(members, ",")), answersAll(size)).send(ctx)
			}})
			if err != nil {
				return fmt.Errorf("%s: %w", batch.name, err)
			}
			trips = append(trips, n)
		}
		t.add(batch.name, fmt.Sprint(trips[0]), fmt.Sprint(batch.most), fmt.Sprint(trips[1]), atMost(float64(trips[1]), float64(trips[0])))
	}
	return b.print(t)
}

// answersAll returns a check that every member of a batch came back with a version, which a refused one lacks.
func answersAll(size int) func(jsontext.Value) error {
	return func(content jsontext.Value) error {
		var answer struct{ Results, Records []struct{ Version int } }
		err := json.Unmarshal(content, &answer, json.MatchCaseInsensitiveNames(true))
		answered := 0
		for _, member := range append(answer.Results, answer.Records...) {
			answered += min(member.Version, 1)
		}
		if err == nil && answered != size {
			err = fmt.Errorf("%d of %d members succeeded: %.300s", answered, size, content)
		}
		return err
	}
}
