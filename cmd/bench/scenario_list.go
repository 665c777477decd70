package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/mcp/tool"
	"github.com/postern-mcp/postern/mcp/tools"
)

// listTools sets an authenticated tools/list against go-sdk listing the same tools to anyone.
func listTools(ctx context.Context, b *bench) error {
	s, err := b.newSite(ctx)
	if err != nil {
		return err
	}
	entries, err := catalogue()
	if err != nil {
		return err
	}
	listed := encode(entries)
	stock, err := b.start(ctx, launch{Program: "stock-list", Tools: listed})
	if err != nil {
		return err
	}
	raw, err := b.start(ctx, launch{Program: "raw-list", Tools: listed})
	if err != nil {
		return err
	}
	return b.hold(ctx, contest{
		title:  "Listing tools",
		note:   fmt.Sprintf("`tools/list` of %d tools, %.1f KB. Only Postern authenticates.", len(entries), float64(len(listed))/1000),
		target: 0.5,
		sides: func(revision string) []*side {
			lister := func(name string, server *process) *side {
				return cycling(name, server, client{server, s.key, revision}.list(sameTools(listed)))
			}
			return []*side{lister("Postern", s.postern), lister("go-sdk", stock), lister("go-sdk, schemas serialised once", raw)}
		},
	})
}

// catalogue returns the entry of every tool.
func catalogue() ([]jsontext.Value, error) {
	registry, err := tool.NewRegistry(tools.All(tools.Services{})...)
	if err != nil {
		return nil, err
	}
	var entries []jsontext.Value
	for _, t := range registry.All() {
		entries = append(entries, t.Entry(tool.Portable))
	}
	return entries, nil
}

// sameTools returns a check for a list of the same tools as want, in any order.
func sameTools(want jsontext.Value) func(jsontext.Value) error {
	byName := func(list jsontext.Value) (jsontext.Value, error) {
		var entries []tool.Entry
		err := json.Unmarshal(list, &entries)
		named := map[string][]tool.Entry{}
		for _, entry := range entries {
			named[entry.Name] = append(named[entry.Name], entry)
		}
		return encode(named), err
	}
	return func(got jsontext.Value) error {
		a, errA := byName(got)
		b, errB := byName(want)
		return errors.Join(errA, errB, equalTo(b)(a))
	}
}
