package record_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/workspace/record"
)

// The model holds each value as its place in one of these lists, which are in
// sort order, or -1 for none. That makes every comparison one of integers.
var modelValues = map[string][]string{
	"text":     {`"a"`, `"Ab"`, `"abc"`, `"b a"`, `"Ba"`, `"c"`},
	"number":   {`-3`, `0`, `2`, `10`, `11`},
	"date":     {`"1999-12-31"`, `"2026-01-09"`, `"2026-01-10"`, `"2026-10-01"`},
	"datetime": {`"2026-01-01T10:00:00+05:00"`, `"2026-01-01T06:00:00Z"`, `"2026-01-01T06:00:00.5Z"`},
	"money":    {`"-1 EUR"`, `"9.99 EUR"`, `"10 EUR"`},
	"status":   {`"new"`, `"Active"`, `"done"`},
}

var (
	modelAttributes = []string{"text", "number", "date", "datetime", "money", "status"}
	modelNumbers    = []int{-3, 0, 2, 10, 11}
)

type modelRecord struct {
	serial int
	value  map[string]int
}

type modelRule struct {
	attribute string
	operator  record.Operator
	operands  []int
}

func (r modelRule) holds(m modelRecord) bool {
	value, operand := m.value[r.attribute], r.operands[0]
	if value < 0 {
		return slices.Contains([]record.Operator{record.IsEmpty, record.IsNot, record.NoneOf, record.NotContains}, r.operator)
	}
	text := func(i int) string { return strings.ToLower(strings.Trim(modelValues[r.attribute][i], `"`)) }
	return map[record.Operator]bool{
		record.Is: value == operand, record.IsNot: value != operand, record.IsNotEmpty: true,
		record.LessThan: value < operand, record.LessOrEqual: value <= operand,
		record.GreaterThan: value > operand, record.GreaterOrEqual: value >= operand,
		record.AnyOf: slices.Contains(r.operands, value), record.NoneOf: !slices.Contains(r.operands, value),
		record.Contains: strings.Contains(text(value), text(operand)), record.NotContains: !strings.Contains(text(value), text(operand)),
		record.StartsWith: strings.HasPrefix(text(value), text(operand)), record.EndsWith: strings.HasSuffix(text(value), text(operand)),
	}[r.operator]
}

func (r modelRule) rule() record.Rule {
	known := modelValues[r.attribute]
	if r.operator == record.AnyOf || r.operator == record.NoneOf {
		return rule(r.attribute, r.operator, "["+known[r.operands[0]]+","+known[r.operands[1]]+"]")
	}
	return rule(r.attribute, r.operator, known[r.operands[0]])
}

func compareModels(sorts []record.Sort) func(a, b modelRecord) int {
	directed := func(order int, descending bool) int {
		if descending {
			return -order
		}
		return order
	}
	return func(a, b modelRecord) int {
		for _, sort := range sorts {
			x, y := a.value[sort.Attribute], b.value[sort.Attribute]
			if x != y {
				return directed(cmp.Compare(x, y), sort.Descending || x < 0 || y < 0) // none is last
			}
		}
		return directed(cmp.Compare(a.serial, b.serial), len(sorts) > 0 && sorts[0].Descending)
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (f *fixture) storeModels(random *rand.Rand) []modelRecord {
	models, data := make([]modelRecord, 60), make([]string, 60)
	for i := range models {
		models[i], data[i] = modelRecord{serial: i, value: map[string]int{}}, fmt.Sprintf(`{"name":"%d"`, i)
		for _, name := range modelAttributes {
			if models[i].value[name] = random.IntN(len(modelValues[name])+1) - 1; models[i].value[name] >= 0 {
				data[i] += fmt.Sprintf(`,%q:%s`, name, modelValues[name][models[i].value[name]])
			}
		}
		data[i] += "}"
	}
	written := f.write(f.owner, record.Write{Action: record.Create, Object: "things", Items: items(data...)})
	f.trash(written.Records[0].ID)
	return models[1:]
}

func randomQuery(random *rand.Rand, models []modelRecord) (record.Query, []modelRecord) {
	q := record.Query{Object: "things", Limit: 5 + random.IntN(30), Offset: random.IntN(3)}
	q.Filter.Combinator = pick(random, []record.Combinator{record.And, record.Or})
	var rules []modelRule
	for range random.IntN(4) {
		name := pick(random, modelAttributes)
		known := len(modelValues[name])
		r := modelRule{name, pick(random, things.Attribute(name).Operators()), []int{random.IntN(known), random.IntN(known)}}
		rules, q.Filter.Rules = append(rules, r), append(q.Filter.Rules, r.rule())
	}
	for range random.IntN(4) {
		q.Sorts = append(q.Sorts, record.Sort{Attribute: pick(random, modelAttributes), Descending: random.IntN(2) == 0})
	}
	matches := slices.DeleteFunc(slices.Clone(models), func(m modelRecord) bool {
		if q.Filter.Combinator == record.Or && len(rules) > 0 {
			return !slices.ContainsFunc(rules, func(r modelRule) bool { return r.holds(m) })
		}
		return slices.ContainsFunc(rules, func(r modelRule) bool { return !r.holds(m) })
	})
	slices.SortFunc(matches, compareModels(q.Sorts))
	return q, matches
}

func sumsByStatus(matches []modelRecord) string {
	var groups []string
	for _, status := range []int{0, 1, 2, -1} {
		members, sum := 0, 0
		for _, m := range matches {
			if m.value["status"] != status {
				continue
			}
			if members++; m.value["number"] >= 0 {
				sum += modelNumbers[m.value["number"]]
			}
		}
		if members > 0 {
			groups = append(groups, fmt.Sprintf("%s=%d", append([]string{"null"}, modelValues["status"]...)[status+1], sum))
		}
	}
	return strings.Join(groups, " ")
}

func TestQueriesAgreeWithAPlainModel(t *testing.T) {
	t.Parallel()
	f := setup(t)
	random := rand.New(rand.NewPCG(1, 2))
	models := f.storeModels(random)

	for range 250 {
		q, matches := randomQuery(random, models)
		var want []string
		for _, m := range matches[min(q.Offset, len(matches)):] {
			want = append(want, fmt.Sprint(m.serial))
		}
		if got, total := f.paged(q); !slices.Equal(got, want) || total != len(matches) {
			t.Fatalf("%s\n got %v of %d\nwant %v of %d", canonical(q), got, total, want, len(matches))
		}
		sums := f.grouped(record.Query{Object: "things", Filter: q.Filter}, record.Aggregate{Measure: record.Sum, Attribute: "number", GroupBy: "status"})
		if want := sumsByStatus(matches); sums != want {
			t.Fatalf("%s\n got sums %s\nwant sums %s", canonical(q.Filter), sums, want)
		}
	}
}
