package tool_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
)

// echo declares a tool that returns its arguments as Run got them.
func echo[Args any](changes ...func(*tool.Spec[Args, Args])) tool.Tool {
	spec := tool.Spec[Args, Args]{
		Name: "tasks.do-it", Title: "Do it", Description: "Does it.", Toolset: access.TasksTools, Scope: access.TasksRead,
		Run: func(_ context.Context, _ access.Principal, args Args) (Args, error) { return args, nil },
	}
	for _, change := range changes {
		change(&spec)
	}
	return tool.New(spec)
}

type none struct{}

type noneSpec = tool.Spec[none, none]

func entry(t *testing.T, declared tool.Tool, naming tool.Naming) tool.Entry {
	t.Helper()
	var e tool.Entry
	if err := json.Unmarshal(declared.Entry(naming), &e); err != nil {
		t.Fatal(err)
	}
	return e
}

func TestEntryStatesEveryHint(t *testing.T) {
	t.Parallel()
	declared := echo[none]()
	want := `{"name":"tasks_do_it","title":"Do it","description":"Does it.",` +
		`"inputSchema":{"type":"object","properties":{},"additionalProperties":false},` +
		`"annotations":{"title":"Do it","readOnlyHint":false,"destructiveHint":false,"idempotentHint":false,"openWorldHint":false},` +
		`"_meta":{"new.standards/contract":"` + entry(t, declared, tool.Portable).Meta.Revision + `"}}`
	if diff := cmp.Diff(want, string(declared.Entry(tool.Portable))); diff != "" {
		t.Error(diff)
	}
}

func TestSchemaFollowsTheStruct(t *testing.T) {
	t.Parallel()
	type paging struct {
		Limit int `json:"limit,omitzero" min:"1" max:"50" default:"20"`
	}
	type args struct {
		Zeta  string   `json:"zeta" doc:"First." max:"9"`
		Kinds []string `json:"kinds,omitempty" enum:"a,b" min:"1"`
		paging
		Data  map[string]jsontext.Value `json:"data,omitzero"`
		Value jsontext.Value            `json:"value,omitzero" anyOf:"boolean,array"`
		Inner *struct {
			On bool `json:"on"`
		} `json:"inner,omitzero"`
	}
	want := `{"type":"object","properties":{` +
		`"zeta":{"type":"string","description":"First.","maxLength":9},` +
		`"kinds":{"type":"array","minItems":1,"items":{"type":"string","enum":["a","b"]}},` +
		`"limit":{"type":"integer","default":20,"minimum":1,"maximum":50},` +
		`"data":{"type":"object"},` +
		`"value":{"anyOf":[{"type":"boolean"},{"type":"array","items":{"anyOf":[{"type":"string"},{"type":"number"}]}}]},` +
		`"inner":{"type":"object","properties":{"on":{"type":"boolean"}},"required":["on"],"additionalProperties":false}` +
		`},"required":["zeta"],"additionalProperties":false}`
	if diff := cmp.Diff(want, string(entry(t, echo[args](), tool.Portable).InputSchema)); diff != "" {
		t.Error(diff)
	}
}

func TestRevisionMovesWithTheContractAlone(t *testing.T) {
	t.Parallel()
	type plain struct {
		A string `json:"a"`
	}
	type documented struct {
		A string `json:"a" doc:"A."`
	}
	type spec = tool.Spec[plain, plain]
	base := entry(t, echo[plain](), tool.Portable).Meta.Revision

	for name, tc := range map[string]struct {
		entry tool.Entry
		moves bool
	}{
		"wording and hints": {entry(t, echo(func(s *spec) { s.Title, s.Description, s.Hints.ReadOnly = "x", "y", true }), tool.Portable), false},
		"name":              {entry(t, echo(func(s *spec) { s.Name = "other" }), tool.Portable), true},
		"dotted name":       {entry(t, echo[plain](), tool.Dotted), true},
		"an argument's doc": {entry(t, echo[documented](), tool.Portable), true},
	} {
		if moved := tc.entry.Meta.Revision != base; moved != tc.moves {
			t.Errorf("%s: moved = %t, want %t", name, moved, tc.moves)
		}
	}
}

type tree struct {
	Children []tree `json:"children"`
}

func TestRegistryRefusesFlaws(t *testing.T) {
	t.Parallel()
	for want, tools := range map[string][]tool.Tool{
		"must match":           {echo(func(s *noneSpec) { s.Name = "Do" })},
		"needs a title":        {echo(func(s *noneSpec) { s.Title = "" })},
		"over 2048":            {echo(func(s *noneSpec) { s.Description = strings.Repeat("a", 2049) })},
		"does not belong":      {echo(func(s *noneSpec) { s.Scope = access.GmailSend })},
		"both read-only":       {echo(func(s *noneSpec) { s.Hints = tool.Hints{ReadOnly: true, Destructive: true} })},
		"no Run":               {echo(func(s *noneSpec) { s.Run = nil })},
		"another tool":         {echo[none](), echo(func(s *noneSpec) { s.Name = "tasks_do_it" })},
		"not a struct":         {echo[string]()},
		"contains itself":      {echo[tree]()},
		"json name of its own": {echo[struct{ A string }]()},
		"has no schema": {echo[struct {
			A any `json:"a"`
		}]()},
		"needs an anyOf": {echo[struct {
			A jsontext.Value `json:"a"`
		}]()},
		"its default": {echo[struct {
			A int `json:"a" max:"5" default:"6"`
		}]()},
		"no tool takes user_id": {echo[struct {
			A string `json:"user_id"`
		}]()},
	} {
		if _, err := tool.NewRegistry(tools...); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error = %v, want one with %q", err, want)
		}
	}
}

func TestRegistryFindsAndFilters(t *testing.T) {
	t.Parallel()
	registry, err := tool.NewRegistry(echo[none](), echo(func(s *noneSpec) { s.Name, s.Scope = "add_one", access.TasksWrite }))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"tasks_do_it": true, "tasks.do-it": true, "tasks_do-it": true, "add_one": true, "add.one": false, "": false} {
		if _, found := registry.Find(name); found != want {
			t.Errorf("Find(%q) = %t, want %t", name, found, want)
		}
	}
	p := access.Operator(access.Workspace{})
	p.Credential = &access.Credential{Scopes: []access.Scope{access.TasksWrite}, Level: access.LevelFull}
	if visible := registry.Visible(p); len(visible) != 1 || visible[0].Name != "add_one" || len(registry.All()) != 2 {
		t.Errorf("Visible = %v, want add_one alone", visible)
	}
}

func returning[Result any](result Result) (jsontext.Value, error) {
	declared := tool.New(tool.Spec[none, Result]{
		Run: func(context.Context, access.Principal, none) (Result, error) { return result, nil },
	})
	answer, err := declared.Call(context.Background(), access.Principal{}, nil)
	return answer.JSON, err
}

func TestResultsAreStableObjects(t *testing.T) {
	t.Parallel()
	got, err := returning(struct {
		List []string
		Map  map[string]int
		Text string
	}{Map: map[string]int{"c": 3, "a": 1, "b": 2, "d": 4}, Text: "<\xff>"})
	if want := `{"List":[],"Map":{"a":1,"b":2,"c":3,"d":4},"Text":"<` + "\ufffd" + `>"}`; string(got) != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	if got, err := returning([]int{1}); err == nil || errors.As(err, new(*tool.ArgumentsError)) {
		t.Errorf("an array gave %s, %v; want a failure of ours", got, err)
	}
}
