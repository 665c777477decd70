package record_test

import (
	"fmt"
	"iter"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/workspace/record"
)

func rows(data ...string) iter.Seq2[record.ImportRow, error] {
	return func(yield func(record.ImportRow, error) bool) {
		for i, item := range items(data...) {
			if !yield(record.ImportRow{Line: i + 2, Data: item.Data}, nil) {
				return
			}
		}
	}
}

// load imports and returns the counts of created, updated, unchanged and related records, or else the problems.
func (f *fixture) load(request record.Import, data ...string) string {
	request.Rows = rows(data...)
	result, err := f.records.Import(f.t.Context(), f.owner, request)
	if err != nil {
		return err.Error()
	}
	if len(result.Problems) == 0 {
		return fmt.Sprint(result.Created, result.Updated, result.Unchanged, result.Related)
	}
	var problems []string
	for _, problem := range result.Problems {
		problems = append(problems, fmt.Sprintf("%d: %.36s", problem.Line, problem.Reason.Message))
	}
	return fmt.Sprint(problems)
}

func TestImportingAgainNeverDuplicates(t *testing.T) {
	t.Parallel()
	f := setup(t)
	byEmail := record.Import{Object: "contacts", Match: "email", CreateRelated: true}
	file := []string{
		`{"name":"Ada","email":"ada@acme.example","company":"Acme"}`,
		`{"name":"Ada","email":"ada@acme.example"}`,
		`{"name":"Jo Smith","phone":"555 0101","company":"ACME"}`,
		`{"name":"Jo Smith","phone":"555 0102"}`,
		`{"name":"Bo"}`,
	}
	for _, step := range []struct {
		data []string
		want string
	}{
		{file, "4 0 1 1"},
		{file, "0 0 5 0"},
		{[]string{`{"name":"Ada L","email":"ada@acme.example"}`, `{"name":"Bo","phone":"555 0103"}`, file[3]}, "0 2 1 0"},
		{[]string{`{"name":"Jo Smith","phone":"555 0199"}`}, "[2: This row has no email to match on, a]"},
		{[]string{`{"name":"A","email":"x@acme.example"}`, `{"name":"B","email":"X@acme.example"}`}, "[3: Line 2 has the same email, with othe]"},
	} {
		if got := f.load(byEmail, step.data...); got != step.want {
			t.Errorf("%v gave %q, want %q", step.data, got, step.want)
		}
	}
	if diff := cmp.Diff([]string{"Ada L", "Jo Smith", "Jo Smith", "Bo"}, f.titles("contacts")); diff != "" {
		t.Error(diff)
	}
}

func TestImportMatchesExportedIDs(t *testing.T) {
	t.Parallel()
	f := setup(t)
	deal, foreign := f.create("deals", `{"name":"Old"}`), f.create("contacts", `{"name":"Not a deal"}`)
	file := []string{fmt.Sprintf(`{"id":%q,"name":"Renamed"}`, deal), fmt.Sprintf(`{"id":%q,"name":"From elsewhere"}`, foreign)}

	for _, want := range []string{"1 1 0 0", "0 0 2 0"} {
		if got := f.load(record.Import{Object: "deals", Match: record.MatchID}, file...); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := f.get(foreign).Title; got != "Not a deal" {
		t.Errorf("a record of another object became %q", got)
	}
}

func TestALargeImportIsAllOrNothing(t *testing.T) {
	t.Parallel()
	f := setup(t)
	request := record.Import{Object: "contacts", CreateRelated: true}
	file := make([]string, 2100)
	for i := range file {
		file[i] = fmt.Sprintf(`{"name":"N%d","email":"n%[1]d@acme.example","company":"C%d"}`, i, i%7)
	}
	bad := slices.Concat(file, []string{`{"name":"Again","email":"n0@acme.example"}`, `{"name":"X","phone":"none"}`})
	count := func() string {
		return f.column(`SELECT concat_ws(' ', (SELECT count(*) FROM records), (SELECT count(*) FROM record_changes), (SELECT count(*) FROM search_entries))`)[0]
	}

	if got, want := f.load(request, bad...), `[2102: Line 2 has the same email. 2103: phone: "none" is not a phone number.]`; got != want || count() != "0 0 0" {
		t.Errorf("a bad file gave %s and left %s, want %s", got, count(), want)
	}
	request.DryRun = true
	if got := f.load(request, file...); got != "2100 0 0 7" || count() != "0 0 0" {
		t.Errorf("a dry run gave %s and left %s", got, count())
	}
	request.DryRun, request.Match = false, "email"
	results := make([]string, 2)
	together(2, func(i int) { results[i] = f.load(request, file...) })
	if min(results[0], results[1]) != "0 0 2100 0" || count() != "2107 2107 2107" {
		t.Errorf("two imports at once gave %q and left %s", results, count())
	}

	exported := 0
	f.check(f.records.Each(t.Context(), f.owner, "contacts", func(r record.Record) error {
		if r.Title != fmt.Sprint("N", exported) {
			return fmt.Errorf("record %d is %s", exported, r.Title)
		}
		exported++
		return nil
	}))
	if exported != len(file) {
		t.Errorf("exported %d of %d", exported, len(file))
	}
}

func TestAnImportedRowMayLinkToALaterOne(t *testing.T) {
	t.Parallel()
	f := setup(t)
	request := record.Import{Object: "things", Match: "code", CreateRelated: true}
	for _, want := range []string{"2 0 0 0", "0 0 2 0"} {
		if got := f.load(request, `{"name":"Child","code":"c","parent":"Parent"}`, `{"name":"Parent","code":"p"}`); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if diff := cmp.Diff([]string{"Child"}, f.titles("things", rule("parent.code", record.Is, `"p"`))); diff != "" {
		t.Error(diff)
	}
}

func TestARowWithNoNameIsNamedByItsAddress(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.create("contacts", `{"name":"Ada","email":"ada@acme.example"}`)
	byEmail := record.Import{Object: "contacts", Match: "email"}

	got := []string{f.load(byEmail, `{"email":"ada@acme.example"}`, `{"email":"bo@acme.example"}`), f.load(byEmail, `{"phone":"555 0101"}`)}
	got = append(got, f.titles("contacts")...)

	want := []string{"1 0 1 0", "[2: name is required.]", "Ada", "bo@acme.example"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
