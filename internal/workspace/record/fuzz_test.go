package record_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

var (
	fuzzedOperators = [][2]record.Operator{
		{record.Is, record.IsNot}, {record.AnyOf, record.NoneOf}, {record.Contains, record.NotContains},
		{record.LessThan, record.GreaterOrEqual}, {record.GreaterThan, record.LessOrEqual}, {record.StartsWith, record.EndsWith},
	}
	// Each is tried on every attribute.
	awkwardValues = []string{
		`"Émile 100%"`, `["Acme","me"]`, `0.1`, `1e308`, `true`, `"9999-12-31"`, `"0001-01-01T00:00:00+14:00"`, `"99999999999999.99 EUR"`,
		`{"city":"Oslo"}`, `"\\_' OR true --"`, `"\u0301"`, `"\udbff\udfff"`, `[[]]`, `"+1 415 555 0100"`,
	}
)

func addAwkwardValues(f *testing.F) {
	f.Helper()
	for i, value := range awkwardValues {
		f.Add(value, uint8(i))
	}
}

// asJSON makes a string of what is not JSON, so that no mutation is wasted.
func asJSON(value string) string {
	if jsontext.Value(value).IsValid() {
		return value
	}
	quoted, _ := jsontext.AppendQuote(nil, strings.Trim(value, `"`)) // it replaces bad UTF-8, and says so
	return string(quoted)
}

// No operand reaches Postgres as an error, and a negative operator finds exactly what its positive one does not.
func FuzzFilter(f *testing.F) {
	addAwkwardValues(f)
	fx := sample(f)
	f.Fuzz(func(t *testing.T, value string, pick uint8) {
		value = asJSON(value)
		pair := int(pick) % len(fuzzedOperators)
		for _, a := range things.Attributes {
			var found []string
			refused := false
			for _, operator := range fuzzedOperators[pair] {
				filter := record.Filter{Rules: []record.Rule{rule(a.Name, operator, value)}}
				page, err := fx.records.Query(t.Context(), fx.owner, record.Query{Object: "things", Filter: filter})
				if refused = err != nil; refused && fault.CodeOf(err) == "" {
					t.Fatalf("%s %s %s failed on our side: %v", a.Name, operator, value, err)
				}
				for _, r := range page.Records {
					found = append(found, r.Title)
				}
			}
			if slices.Sort(found); pair < 3 && !refused && !slices.Equal(found, []string{"A", "B", "C", "D"}) {
				t.Fatalf("%s %v %s find %v between them", a.Name, fuzzedOperators[pair], value, found)
			}
		}
	})
}

// A value is refused, or else reads back in a form that changes nothing when written, and that finds its record.
func FuzzValue(f *testing.F) {
	addAwkwardValues(f)
	fx := sample(f)
	id := fx.create("things", `{"name":"E"}`)
	f.Fuzz(func(t *testing.T, value string, _ uint8) {
		value = asJSON(value)
		fx := *fx
		fx.t = t
		for _, a := range things.Attributes {
			write := func(value jsontext.Value) (record.Written, error) {
				return fx.records.Write(t.Context(), fx.owner, record.Write{
					Action: record.Update, Items: []record.Item{{Ref: id.String(), Data: record.Values{a.Name: value}}},
				})
			}
			if _, err := write(jsontext.Value(value)); err != nil {
				if fault.CodeOf(err) == "" {
					t.Fatalf("%s = %s failed on our side: %v", a.Name, value, err)
				}
				continue
			}
			r := fx.get(id)
			stored := r.Values[a.Name]
			if stored == nil {
				continue
			}
			if again, err := write(stored); err != nil || again.Records[0].Outcome != record.Unchanged {
				t.Fatalf("%s = %s reads back as %s, and writing that gives %+v, %v", a.Name, value, stored, again, err)
			}
			if !slices.Contains(fx.titles("things", rule(a.Name, record.Is, string(stored))), r.Title) {
				t.Fatalf("%s is %s does not find the record that holds it", a.Name, stored)
			}
		}
	})
}
