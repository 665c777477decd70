package tools_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/mcp/mcptest"
)

// call takes the tool's name and its arguments in one format.
func (w workspace) call(format string, args ...any) mcptest.Response {
	w.t.Helper()
	name, arguments, _ := strings.Cut(fmt.Sprintf(format, args...), " ")
	return w.Call(name, arguments)
}

func (w workspace) refuses(code fault.Code, format string, args ...any) fault.Error {
	w.t.Helper()
	refusal := w.call(format, args...).Refusal()
	if refusal.Code != code {
		w.t.Errorf("%.200s\ngot %+v, want %s", fmt.Sprintf(format, args...), refusal, code)
	}
	return refusal
}

// allowed returns the workspace as a key sees it that may do only this.
func (w workspace) allowed(objects map[string][]access.Action, permissions ...access.Permission) workspace {
	w.Client = w.client(w.server.Role(w.owner, access.Rights{Objects: objects, Permissions: permissions}))
	return w
}

type stored struct {
	Version int           `json:"version"`
	Values  record.Values `json:"values"`
	Code    fault.Code    `json:"code"`
}

func (s stored) text(attribute string) string {
	text, _ := jsontext.AppendUnquote(nil, s.Values[attribute]) // empty for no value
	return string(text)
}

type storedPage struct {
	Results []stored `json:"results"`
	Rows    []stored `json:"rows"`
	Total   int      `json:"total"`
}

func (w workspace) read(refs ...string) []stored {
	w.t.Helper()
	var page storedPage
	w.call(`read {"refs":["%s"]}`, strings.Join(refs, `","`)).Into(&page)
	return page.Results
}

// names returns those of the records that a query lists.
func (w workspace) names(format string, args ...any) string {
	w.t.Helper()
	var page storedPage
	w.call("query "+format, args...).Into(&page)
	var names []string
	for _, row := range page.Rows {
		names = append(names, row.text("name"))
	}
	return strings.Join(names, " ")
}

func (w workspace) attach(target string) (doc, file string) {
	w.t.Helper()
	var entry document.Entry
	w.call(`organize {"action":"attach","target":%q,"file":{"filename":"walrus.txt","text":"A"}}`, target).Into(&entry)
	return entry.ID.String(), entry.Files[0].ID.String()
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
