package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/checkout"
	"github.com/postern-mcp/postern/mcp/tool"
	"github.com/postern-mcp/postern/mcp/tools"
)

// listTools sets an authenticated tools/list against three libraries listing the same tools to anyone.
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
	c := contest{
		title: "Listing tools", target: 0.2,
		note: fmt.Sprintf("`tools/list` of %d tools, %.1f KB. Only Postern authenticates.", len(entries), float64(len(listed))/1000),
	}
	names, servers := []string{"Postern"}, []*process{s.postern}
	for _, l := range listers {
		server, err := l.start(b, ctx, launch{Program: l.program, Tools: listed})
		if errors.Is(err, errNoPeer) {
			c.note += " **" + l.name + " is not installed, and is left out.**"
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %w", l.name, err)
		}
		if names, servers = append(names, l.name), append(servers, server); l.tuned {
			c.shown++
		}
	}
	c.sides = func(revision string) (sides []*side) {
		for i, server := range servers {
			sides = append(sides, cycling(names[i], server, client{server, s.key, revision}.list(sameTools(listed))))
		}
		return sides
	}
	return b.hold(ctx, c)
}

// listers has the tuned ones last. They are shown, and the target is not set against them.
var listers = []struct {
	name, program string
	start         func(*bench, context.Context, launch) (*process, error)
	tuned         bool
}{
	{"go-sdk", "stock-list", (*bench).start, false},
	{"mcp-go", "stock-list", (*bench).startMCPGo, false},
	{"TypeScript SDK", "stock-list", (*bench).startTypeScript, false},
	{"go-sdk, schemas serialised once", "raw-list", (*bench).start, true},
	{"mcp-go, schemas serialised once", "raw-list", (*bench).startMCPGo, true},
}

const listPeersDir = "cmd/bench/testdata/list-peers"

func (b *bench) startMCPGo(ctx context.Context, l launch) (*process, error) {
	binary := checkout.Path(listPeersDir + "/mcp-go/peer")
	return b.startPeer(ctx, l, binary, binary)
}

func (b *bench) startTypeScript(ctx context.Context, l launch) (*process, error) {
	return b.startPeer(ctx, l, checkout.Path(listPeersDir+"/node_modules"), "node", checkout.Path(listPeersDir+"/typescript.js"))
}

// startPeer runs a program that behaves as a child of this one does, if the file that it needs is there.
func (b *bench) startPeer(ctx context.Context, l launch, needs, name string, args ...string) (*process, error) {
	if _, err := os.Stat(needs); errors.Is(err, fs.ErrNotExist) {
		return nil, errNoPeer
	}
	return b.launchChild(exec.CommandContext(context.WithoutCancel(ctx), name, args...), l)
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
		err := json.Unmarshal(bytes.ReplaceAll(list, []byte(`,"required":[]`), nil), &entries) // which mcp-go spells out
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
