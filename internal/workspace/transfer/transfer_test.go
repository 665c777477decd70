package transfer_test

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// fixture is one member in one workspace.
type fixture struct {
	*tenanttest.Fixture

	t        *testing.T
	p        access.Principal
	records  *record.Service
	transfer *transfer.Service
}

func setup(t *testing.T) fixture {
	t.Helper()
	database := dbtest.New(t)
	f := fixture{Fixture: tenanttest.New(t, database, record.Furnish), t: t, records: record.New(database)}
	f.transfer = transfer.New(database, f.records)
	return f.as(f.Workspace("acme"))
}

func (f fixture) as(p access.Principal) fixture {
	f.p = p
	return f
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// rules is a mapping as --map gives it.
func (f fixture) rules(values ...string) transfer.Mapping {
	f.t.Helper()
	mapping, err := transfer.ParseMap(values)
	f.must(err)
	return mapping
}

func (f fixture) try(object, file string, mapping transfer.Mapping) (transfer.Result, error) {
	return f.transfer.Import(f.t.Context(), f.p, transfer.Import{Object: object, File: strings.NewReader(file), Mapping: mapping})
}

type counts struct{ Created, Updated, Unchanged int }

func (f fixture) load(object, file string, mapping transfer.Mapping, want counts) transfer.Result {
	f.t.Helper()
	result, err := f.try(object, file, mapping)
	f.must(err)
	f.equal("counts", want, counts{result.Created, result.Updated, result.Unchanged})
	return result
}

func (f fixture) refused(err error, parts ...string) {
	f.t.Helper()
	for _, part := range parts {
		if fault.CodeOf(err) == "" || !strings.Contains(err.Error(), part) {
			f.t.Errorf("error = %v\nwant a refusal with %q", err, part)
		}
	}
}

func (f fixture) export(object string) string {
	f.t.Helper()
	file, err := f.transfer.Export(f.t.Context(), f.p, object)
	f.must(err)
	content, err := io.ReadAll(file)
	f.must(err)
	f.must(file.Close())
	return string(content)
}

// stored returns each record as its values, with | between them.
func (f fixture) stored(object string) (rows []string) {
	f.t.Helper()
	f.must(f.records.Each(f.t.Context(), f.p, object, func(r record.Record) error {
		var values []string
		for _, a := range r.Object.Attributes {
			values = append(values, r.Text(a))
		}
		rows = append(rows, strings.Join(values, "|"))
		return nil
	}))
	return rows
}

var idsAndTimes = regexp.MustCompile(`(?m)^record:[0-9a-f-]+,|(,[0-9T:.-]+Z){2}$`)

func withoutIDsAndTimes(export string) string { return idsAndTimes.ReplaceAllString(export, "") }

func (f fixture) equal(what string, want, got any) {
	f.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
