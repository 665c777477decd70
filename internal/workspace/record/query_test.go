package record_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// sample makes the records that the tables below name as A, B, C and D. D is empty.
func sample(t testing.TB) *fixture {
	t.Helper()
	f := setup(t)
	f.create("companies", `{"name":"Zenith","domain":"zenith.example"}`)
	f.create("companies", `{"name":"Acme","domain":"acme.example"}`)
	written := f.write(f.owner, record.Write{Action: record.Create, Object: "things", Items: items(
		`{"name":"A","text":"Émile 100%","richtext":"Long Café notes","email":"a@x.example","url":"x.example","phone":"+1 (415) 555-0100","rating":4,
		  "datetime":"2026-03-31T23:30:00Z","date":"2026-03-31","money":"0.10 EUR","number":0.1,"place":{"city":"Oslo","country":"Norway"},
		  "owner":"me","watchers":["me"],"company":"Zenith","suppliers":["Acme","Zenith"],"tags":["red","blue"],"status":"done"}`,
		`{"name":"B","text":"emile 1000","datetime":"2026-04-01T00:00:00Z","date":"2026-04-06","money":"0.20 EUR","number":0.2,"rating":3,
		  "company":"Acme","suppliers":["Acme"],"tags":["red"],"status":"new"}`,
		`{"name":"C","text":"EMILE 1000","money":"300 JPY","company":"Acme","status":"new","checkbox":true}`,
		`{"name":"D"}`,
	)})
	if len(written.Errors) > 0 {
		t.Fatal(written.Errors)
	}
	return f
}

func TestFilters(t *testing.T) {
	t.Parallel()
	f := sample(t)
	for _, tc := range []struct {
		rule record.Rule
		want string
	}{
		{rule("text", record.Is, `"émile 100%"`), "A"},
		{rule("text", record.Is, `"emile 100%"`), ""},
		{rule("text", record.StartsWith, `"emile"`), "ABC"},
		{rule("text", record.Contains, `"0%"`), "A"},
		{rule("text", record.Contains, `"1_0"`), ""},
		{rule("text", record.EndsWith, `"100%"`), "A"},
		{rule("text", record.Is, `"' OR true --"`), ""},
		{rule("richtext", record.Contains, `"cafe"`), "A"},
		{rule("richtext", record.NotContains, `"cafe"`), "BCD"},
		{rule("email", record.IsNot, `"not an address"`), "ABCD"},
		{rule("url", record.Is, `"x.example"`), "A"},
		{rule("phone", record.Is, `"+14155550100"`), "A"},
		{rule("phone", record.EndsWith, `"555 0100"`), "A"},
		{rule("place", record.Contains, `"oslo"`), "A"},
		{rule("rating", record.GreaterThan, `3.5`), "A"},
		{rule("checkbox", record.Is, `false`), "ABD"},
		{rule("checkbox", record.IsEmpty, ``), "ABD"},
		{rule("datetime", record.Is, `"2026-03-31"`), "A"},
		{rule("datetime", record.LessOrEqual, `"2026-03-31"`), "A"},
		{rule("datetime", record.GreaterThan, `"2026-03-31"`), "B"},
		{rule("datetime", record.AnyOf, `["2026-04-01T02:00:00+02:00"]`), "B"},
		{rule("created_at", record.GreaterThan, `"2020-01-01"`), "ABCD"},
		{rule("money", record.GreaterThan, `0.1`), "BC"},
		{rule("money", record.GreaterThan, `"0.1 EUR"`), "B"},
		{rule("money", record.Is, `{"amount":"300","currency":"JPY"}`), "C"},
		{rule("status", record.LessThan, `"done"`), "BC"},
		{rule("tags", record.Is, `["blue","red"]`), "A"},
		{rule("tags", record.Is, `"red"`), "B"},
		{rule("owner", record.Is, `"owner@acme.example"`), "A"},
		{rule("owner", record.Is, `"`+f.owner.Member.ID.String()+`"`), "A"},
		{rule("watchers", record.NotContains, `"me"`), "BCD"},
		{rule("created_by", record.AnyOf, `["me"]`), "ABCD"},
		{rule("company", record.Is, `"acme"`), "BC"},
		{rule("company", record.NoneOf, `["acme.example"]`), "AD"},
		{rule("company", record.Contains, `"nit"`), "A"},
		{rule("company.domain", record.StartsWith, `"zen"`), "A"},
		{rule("company.domain", record.IsEmpty, ``), "D"},
		{rule("suppliers", record.Contains, `["Acme","Zenith"]`), "A"},
		{rule("suppliers", record.Is, `["Acme"]`), "B"},
		{rule("suppliers", record.NoneOf, `["Zenith"]`), "BCD"},
		{rule("suppliers.domain", record.Is, `"acme.example"`), "AB"},
	} {
		if got := strings.Join(f.titles("things", tc.rule), ""); got != tc.want {
			t.Errorf("%s %s %s finds %q, want %q", tc.rule.Attribute, tc.rule.Operator, tc.rule.Value, got, tc.want)
		}
	}
}

func TestSortsAcrossRelations(t *testing.T) {
	t.Parallel()
	f := sample(t)
	for sort, want := range map[record.Sort]string{
		{Attribute: "company"}:                          "BCAD",
		{Attribute: "company.domain", Descending: true}: "ACBD",
		{Attribute: "owner", Descending: true}:          "ADCB",
		{Attribute: "created_at", Descending: true}:     "DCBA",
		{Attribute: "datetime", Descending: true}:       "BADC",
	} {
		if got, _ := f.paged(record.Query{Object: "things", Sorts: []record.Sort{sort}, Limit: 1}); strings.Join(got, "") != want {
			t.Errorf("%+v gives %v, want %s", sort, got, want)
		}
	}
}

// paged follows q's cursors to the end, and returns the titles and the total.
func (f *fixture) paged(q record.Query) (titles []string, total int) {
	f.t.Helper()
	for {
		page, err := f.records.Query(f.t.Context(), f.owner, q)
		f.check(err)
		for _, r := range page.Records {
			titles = append(titles, r.Title)
		}
		if !page.HasMore {
			return titles, page.Total
		}
		q.Offset = 0
		q.Cursor, err = page.CursorAfter(len(page.Records))
		f.check(err)
	}
}

func TestAggregates(t *testing.T) {
	t.Parallel()
	f := sample(t)
	for aggregate, want := range map[record.Aggregate]string{
		{}: `null=4`,
		{Measure: record.Count, Attribute: "date"}:    `null=2`,
		{Measure: record.Sum, Attribute: "number"}:    `null=0.3`,
		{Measure: record.Avg, Attribute: "rating"}:    `null=3.5`,
		{Measure: record.Max, Attribute: "datetime"}:  `null="2026-04-01T00:00:00Z"`,
		{Measure: record.Min, Attribute: "date"}:      `null="2026-03-31"`,
		{Measure: record.Sum, Attribute: "money"}:     `null=null{"EUR":"0.30","JPY":"300"}`,
		{Measure: record.Avg, Attribute: "money"}:     `null=null{"EUR":"0.15","JPY":"300"}`,
		{GroupBy: "status"}:                           `"new"=2 "done"=1 null=1`,
		{GroupBy: "tags"}:                             `"red"=2 "blue"=1 null=2`,
		{GroupBy: "text"}:                             `"emile 1000"=2 "Émile 100%"=1 null=1`,
		{GroupBy: "place"}:                            `null=3 "Oslo, Norway"=1`,
		{GroupBy: "checkbox"}:                         `false=3 true=1`,
		{GroupBy: "company"}:                          `Acme=2 Zenith=1 null=1`,
		{GroupBy: "suppliers"}:                        `Acme=2 null=2 Zenith=1`,
		{GroupBy: "company.domain"}:                   `"acme.example"=2 "zenith.example"=1 null=1`,
		{GroupBy: "date", Bucket: record.Week}:        `"2026-03-30"=1 "2026-04-06"=1 null=2`,
		{GroupBy: "datetime", Bucket: record.Quarter}: `"2026-01-01"=1 "2026-04-01"=1 null=2`,

		{Measure: record.Sum, Attribute: "money", GroupBy: "money"}:  `"EUR"=0.30{"EUR":"0.30"} "JPY"=300{"JPY":"300"} null=0`,
		{Measure: record.Max, Attribute: "money", GroupBy: "status"}: `"new"=null{"EUR":"0.20","JPY":"300"} "done"=0.10{"EUR":"0.10"} null=null`,
	} {
		if got := f.grouped(record.Query{Object: "things", Limit: 2}, aggregate); got != want {
			t.Errorf("%+v gives %s, want %s", aggregate, got, want)
		}
	}
	if got := f.grouped(record.Query{Object: "deals"}, record.Aggregate{}); got != "null=0" {
		t.Errorf("the count of nothing is %s", got)
	}
}

// grouped follows an aggregate's cursors to the end.
func (f *fixture) grouped(q record.Query, aggregate record.Aggregate) string {
	f.t.Helper()
	var shown []string
	for {
		result, err := f.records.Aggregate(f.t.Context(), f.owner, q, aggregate)
		f.check(err)
		for _, group := range result.Groups {
			key := group.Label
			if key == "" {
				key = canonical(group.Key)
			}
			shown = append(shown, key+"="+canonical(group.Value)+strings.TrimSuffix(canonical(group.ByCurrency), "{}"))
		}
		if !result.HasMore {
			return strings.Join(shown, " ")
		}
		q.Cursor, err = result.CursorAfter(len(result.Groups))
		f.check(err)
	}
}

func TestBadQueriesSayWhy(t *testing.T) {
	t.Parallel()
	f := sample(t)
	first, err := f.records.Query(t.Context(), f.owner, record.Query{Object: "things", Limit: 1})
	f.check(err)
	next, err := first.CursorAfter(1)
	f.check(err)
	where := func(rules ...record.Rule) record.Query { return record.Query{Filter: record.Filter{Rules: rules}} }

	for _, tc := range []struct {
		q         record.Query
		aggregate record.Aggregate
		code      fault.Code
		says      string
	}{
		{q: where(rule("colour", record.Is, `"x"`)), code: fault.FilterInvalid, says: "name, code"},
		{q: where(rule("status", record.Is, `"closed"`)), code: fault.FilterInvalid, says: "new, Active, done"},
		{q: where(rule("number", record.Contains, `1`)), code: fault.FilterInvalid, says: "less_than"},
		{q: where(rule("number", record.Is, `"many"`)), code: fault.FilterInvalid, says: "not a number"},
		{q: where(rule("text", record.Is, ``)), code: fault.FilterInvalid, says: "is_empty"},
		{q: where(rule("text", record.Is, `["a","b"]`)), code: fault.FilterInvalid, says: "any_of"},
		{q: where(rule("text", record.Contains, `"\u0000"`)), code: fault.FilterInvalid, says: "control"},
		{q: where(rule("text.name", record.Is, `"a"`)), code: fault.FilterInvalid, says: "only a relation"},
		{q: where(slices.Repeat([]record.Rule{rule("text", record.IsEmpty, ``)}, record.MaxRules+1)...), code: fault.TooLarge, says: "50 rules"},
		{q: record.Query{Sorts: []record.Sort{{Attribute: "tags"}}}, code: fault.FilterInvalid, says: "cannot be sorted"},
		{q: record.Query{Cursor: next, Trashed: true}, code: fault.ValueInvalid, says: "cursor"},
		{q: record.Query{Cursor: next[:len(next)-3] + "AAA"}, code: fault.ValueInvalid, says: "cursor"},
		{q: record.Query{Cursor: next, Offset: 1}, code: fault.ValueInvalid, says: "not both"},
		{aggregate: record.Aggregate{Measure: record.Sum}, code: fault.FilterInvalid, says: "with an attribute"},
		{aggregate: record.Aggregate{Measure: record.Sum, Attribute: "date"}, code: fault.FilterInvalid, says: "has no sum"},
		{aggregate: record.Aggregate{GroupBy: "status", Bucket: record.Month}, code: fault.FilterInvalid, says: "bucket"},
		{aggregate: record.Aggregate{GroupBy: "date", Bucket: "'"}, code: fault.FilterInvalid, says: "bucket"},
	} {
		tc.q.Object = "things"
		_, err := f.records.Query(t.Context(), f.owner, tc.q)
		if tc.aggregate != (record.Aggregate{}) {
			_, err = f.records.Aggregate(t.Context(), f.owner, tc.q, tc.aggregate)
		}
		if fault.CodeOf(err) != tc.code || !strings.Contains(err.Error(), tc.says) {
			t.Errorf("got %s %v, want %s with %q", fault.CodeOf(err), err, tc.code, tc.says)
		}
	}
}
