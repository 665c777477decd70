package apps_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
)

func TestMain(m *testing.M) {
	pdfengine.ServeIfChild()
	dbtest.Main(m)
}

// unsafe matches the ways that a page could parse text as markup, or load something.
var unsafe = regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|srcdoc|\beval\(|new Function|\bfetch\(|@import|url\(|\s(src|href)="[^#]`)

type resource struct {
	URI  string `json:"uri"`
	Type string `json:"mimeType"`
	Text string `json:"text"`
}

func TestEachViewIsSmallAndSelfContained(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	acme := s.Workspace("acme")
	ours, theirs := mcptest.New(t, s.URL+"/mcp", s.Key(acme).Token), mcptest.New(t, s.URL+"/mcp", s.Key(s.Workspace("globex")).Token)
	read := func(client mcptest.Client, uri string) resource {
		var result struct {
			Contents []resource `json:"contents"`
		}
		client.With("Mcp-Name", uri).Request("resources/read", map[string]any{"uri": uri}).Decode(&result)
		return result.Contents[0]
	}
	listed := func(client mcptest.Client) []resource {
		var result struct {
			Resources []resource `json:"resources"`
		}
		client.Request("resources/list", nil).Decode(&result)
		return result.Resources
	}

	views := listed(ours)
	for _, entry := range ours.Tools() {
		if uri := entry.Meta.UI.View; uri != "" && !slices.ContainsFunc(views, func(r resource) bool { return r.URI == uri }) {
			t.Errorf("%s opens %s, which is not served", entry.Name, uri)
		}
	}
	for _, view := range views {
		page := read(ours, view.URI)
		t.Logf("%s has %d bytes", view.URI, len(page.Text))
		if page.Type != "text/html;profile=mcp-app" || len(page.Text) > 60_000 || page != read(theirs, view.URI) {
			t.Errorf("%s is %d bytes of %s, or differs between workspaces", view.URI, len(page.Text), page.Type)
		}
		if found := unsafe.FindString(page.Text); found != "" {
			t.Errorf("%s holds %q", view.URI, found)
		}
	}
	if others := listed(mcptest.New(t, s.URL+"/mcp", s.Key(acme, access.WorkspaceRead).Token)); len(others) > 0 {
		t.Errorf("a key whose tools open no view lists %v", others)
	}
}
