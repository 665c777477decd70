package demo_test

import (
	"slices"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/server/servertest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestSamplesFillEveryAttribute(t *testing.T) {
	t.Parallel()
	ctx, services := t.Context(), servertest.Start(t).DemoServices()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	workspaces, err := demo.Seed(ctx, services)
	check(err)

	types := map[record.Type]bool{}
	for _, workspace := range workspaces {
		p, err := services.Credentials.Authenticate(ctx, workspace.Key)
		check(err)
		objects, err := services.Records.Objects(ctx, p)
		check(err)
		for _, object := range objects {
			page, err := services.Records.Query(ctx, p, record.Query{Object: object.Name})
			check(err)
			for _, a := range object.Attributes {
				types[a.Type] = true
				if !slices.ContainsFunc(page.Records, func(r record.Record) bool { return r.Value(a) != nil }) {
					t.Errorf("in %s, no record of %s has a value for %s", workspace.Slug, object.Name, a.Name)
				}
			}
		}
	}
	if len(types) != 16 {
		t.Errorf("the samples show only the types %v", types)
	}
}
