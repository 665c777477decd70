package record_test

import (
	"fmt"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// things has an attribute of every type.
var things = record.Object{Name: "things", Attributes: []*record.Attribute{
	{Name: "name", Type: record.Text, Required: true},
	{Name: "code", Type: record.Text, Unique: true},
	{Name: "text", Type: record.Text},
	{Name: "email", Type: record.Text, Format: record.Email},
	{Name: "url", Type: record.Text, Format: record.URL},
	{Name: "textarea", Type: record.Textarea},
	{Name: "richtext", Type: record.Richtext},
	{Name: "more", Type: record.Richtext},
	{Name: "number", Type: record.Number},
	{Name: "rating", Type: record.Rating},
	{Name: "checkbox", Type: record.Checkbox},
	{Name: "date", Type: record.Date},
	{Name: "datetime", Type: record.Datetime},
	{Name: "phone", Type: record.Phone},
	{Name: "money", Type: record.Currency},
	{Name: "status", Type: record.Status, Options: []string{"new", "Active", "done"}},
	{Name: "select", Type: record.Select, Options: []string{"b", "a"}},
	{Name: "tags", Type: record.Multiselect, Options: []string{"red", "green", "blue"}},
	{Name: "place", Type: record.Location},
	{Name: "owner", Type: record.User},
	{Name: "watchers", Type: record.User, Many: true},
	{Name: "company", Type: record.Relation, Target: "companies"},
	{Name: "suppliers", Type: record.Relation, Target: "companies", Many: true},
	{Name: "parent", Type: record.Relation, Target: "things"},
}}

type fixture struct {
	*tenanttest.Fixture

	t       testing.TB
	records *record.Service
	owner   access.Principal
}

func setup(t testing.TB) *fixture {
	t.Helper()
	database := dbtest.New(t)
	f := &fixture{Fixture: tenanttest.New(t, database, record.Furnish), t: t, records: record.New(database)}
	f.owner = f.Workspace("acme")
	f.check(f.records.CreateObject(t.Context(), f.owner, things))
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func values(format string, args ...any) record.Values {
	var data record.Values
	if err := json.Unmarshal(fmt.Appendf(nil, format, args...), &data); err != nil {
		panic(err)
	}
	return data
}

func items(data ...string) []record.Item {
	all := make([]record.Item, len(data))
	for i := range data {
		all[i].Data = values("%s", data[i])
	}
	return all
}

func (f *fixture) write(p access.Principal, request record.Write) record.Written {
	f.t.Helper()
	written, err := f.records.Write(f.t.Context(), p, request)
	f.check(err)
	return written
}

func (f *fixture) create(object, format string, args ...any) ref.Ref {
	f.t.Helper()
	return f.write(f.owner, record.Write{Action: record.Create, Object: object, Items: []record.Item{{Data: values(format, args...)}}}).Records[0].ID
}

func (f *fixture) update(p access.Principal, id ref.Ref, format string, args ...any) error {
	_, err := f.records.Write(f.t.Context(), p, record.Write{Action: record.Update, Items: []record.Item{{Ref: id.String(), Data: values(format, args...)}}})
	return err
}

func (f *fixture) trash(id ref.Ref) {
	f.t.Helper()
	_, err := f.records.Delete(f.t.Context(), f.owner, id.String())
	f.check(err)
}

func (f *fixture) get(id ref.Ref) record.Record {
	f.t.Helper()
	r, err := f.records.Get(f.t.Context(), f.owner, id.ID)
	f.check(err)
	return r
}

// titles returns the titles of the records that the rules choose, oldest first.
func (f *fixture) titles(object string, rules ...record.Rule) (titles []string) {
	f.t.Helper()
	page, err := f.records.Query(f.t.Context(), f.owner, record.Query{Object: object, Filter: record.Filter{Rules: rules}, Limit: record.MaxLimit})
	f.check(err)
	for _, r := range page.Records {
		titles = append(titles, r.Title)
	}
	return titles
}

func rule(attribute string, operator record.Operator, value string) record.Rule {
	r := record.Rule{Attribute: attribute, Operator: operator}
	if value != "" {
		r.Value = jsontext.Value(value)
	}
	return r
}

// column returns the first column of a query that runs outside row-level security.
func (f *fixture) column(query string, args ...any) (cells []string) {
	f.t.Helper()
	f.check(f.DB.Unscoped(f.t.Context(), func(tx *db.Tx) error { return tx.Raw(query, args...).Scan(&cells).Error }))
	return cells
}

func canonical[T any](value T) string {
	encoded, err := json.Marshal(value, json.Deterministic(true), jsontext.ReorderRawObjects(true))
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

func wantCode(t *testing.T, err error, want fault.Code) {
	t.Helper()
	if got := fault.CodeOf(err); got != want || want == "" && err != nil {
		t.Errorf("code = %q, want %q (error: %v)", got, want, err)
	}
}
