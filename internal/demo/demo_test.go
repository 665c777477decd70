package demo_test

import (
	"slices"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestSamplesFillEveryAttribute(t *testing.T) {
	t.Parallel()
	ctx, database := t.Context(), dbtest.New(t)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	services := demo.Services{
		Accounts:    account.New(database, account.Config{Furnish: record.Furnish, PasswordCost: secret.Cost{MemoryKiB: 8, Passes: 1}}),
		Credentials: credential.New(database),
		Records:     record.New(database),
	}
	services.Memory = memory.New(database, services.Records)
	services.Documents = document.New(document.Config{DB: database, Records: services.Records})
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
