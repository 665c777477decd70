package mcp_test

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
)

// The files in testdata/exchanges are what clients of the modules were written against.
// They are not golden files, and nothing regenerates them.
func documented(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/exchanges/" + name + ".json")
	check(t, err)
	return string(text)
}

func decoded[T any](t *testing.T, text string) (value T) {
	t.Helper()
	check(t, json.Unmarshal([]byte(text), &value, json.MatchCaseInsensitiveNames(true)))
	return value
}

// promisedList is the part of a tools/list that the exchanges fix.
type promisedList struct {
	JSONRPC string
	ID      int
	Result  struct {
		Tools []struct {
			Name, Description string
			InputSchema       struct {
				Type       string
				Properties map[string]any
				Required   []string
			}
		}
	}
}

func TestTheDocumentedExchangesGetTheirAnswers(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	send := func(request string, scopes ...access.Scope) mcptest.Response {
		return mcptest.New(t, s.URL+mcp.Path+"?names=dotted", s.Key(owner, scopes...).Token).In(mcptest.Legacy).Post(documented(t, request+".request"))
	}

	got, want := decoded[promisedList](t, send("list-tasks", access.TasksRead, access.TasksWrite).Body), decoded[promisedList](t, documented(t, "list-tasks.response"))
	for i, listed := range got.Result.Tools[:min(len(got.Result.Tools), len(want.Result.Tools))] {
		// A tool may add properties. That they are optional is held by Required.
		maps.DeleteFunc(listed.InputSchema.Properties, func(name string, _ any) bool { return want.Result.Tools[i].InputSchema.Properties[name] == nil })
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the task tools:\n%s", diff)
	}

	calendar := send("list-calendar", access.AllScopes()...).Names()
	if slices.Sort(calendar); strings.Join(calendar, " ") != "calendar.cancel-event calendar.check-availability calendar.create-event calendar.list-events calendar.update-event" {
		t.Errorf("the calendar app lists %v", calendar)
	}
	if listed := send("list-calendar", access.TasksRead).Names(); len(listed) > 0 {
		t.Errorf("without a calendar scope, the calendar app lists %v", listed)
	}

	refused := send("withheld", access.TasksRead, access.TasksWrite)
	if diff := cmp.Diff(decoded[any](t, documented(t, "withheld.response")), decoded[any](t, refused.Body)); diff != "" {
		t.Errorf("a tool outside the scopes:\n%s", diff)
	}
}
