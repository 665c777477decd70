package record_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/postern-mcp/postern/internal/workspace/record"
)

var modelCompanies = []string{`"Acme"`, `"Acme Labs"`, `"Globex"`, `"Labs"`}

// The model holds each value as its places in one of these lists, which are in
// sort order. That makes every comparison one of integers.
var modelValues = map[string][]string{
	"text":           {`"a"`, `"Ab"`, `"abc"`, `"abc_d"`, `"abcxd"`, `"b abc"`, `"Ba"`},
	"textarea":       {`"100%"`, `"1000 words"`, `"words"`},
	"number":         {`-3`, `0`, `2.5`, `10`, `11`},
	"rating":         {`0`, `3`, `5`},
	"date":           {`"1999-12-31"`, `"2026-01-09"`, `"2026-01-10"`, `"2026-10-01"`},
	"datetime":       {`"2026-01-01T10:00:00+05:00"`, `"2026-01-01T06:00:00Z"`, `"2026-01-01T06:00:00.5Z"`},
	"money":          {`"-1 EUR"`, `"9.99 EUR"`, `"10 EUR"`},
	"status":         {`"new"`, `"Active"`, `"done"`},
	"tags":           {`"red"`, `"green"`, `"blue"`},
	"company":        modelCompanies,
	"suppliers":      modelCompanies,
	"company.domain": {`"acme.example"`, `"acme.example.org"`, `"globex.example"`, `"labs.acme.example"`},
}

var (
	modelSorts      = []string{"text", "number", "rating", "date", "datetime", "money", "status", "company", "company.domain"}
	modelAttributes = append([]string{"textarea", "tags", "suppliers"}, modelSorts...)
	modelGroupings  = []string{"", "text", "number", "date", "status", "tags", "company", "suppliers", "company.domain"}
)

func modelAttribute(name string) *record.Attribute {
	return cmp.Or(things.Attribute(name), &record.Attribute{Type: record.Text})
}

type modelRecord struct {
	serial int
	value  map[string][]int
}

type modelRule struct {
	attribute string
	operator  record.Operator
	operands  []int
}

var modelOpposites = map[record.Operator]record.Operator{
	record.IsNot: record.Is, record.NoneOf: record.AnyOf, record.IsEmpty: record.IsNotEmpty, record.NotContains: record.Contains,
}

func (r modelRule) holds(m modelRecord) bool {
	if positive, negated := modelOpposites[r.operator]; negated {
		return !modelRule{r.attribute, positive, r.operands}.holds(m)
	}
	items := m.value[r.attribute]
	if r.operator == record.Is {
		return slices.Equal(items, r.operands)
	}
	text := func(i int) string { return strings.ToLower(strings.Trim(modelValues[r.attribute][i], `"`)) }
	met := func(operand int) bool {
		return slices.ContainsFunc(items, func(item int) bool {
			return map[record.Operator]bool{
				record.IsNotEmpty: true, record.AnyOf: item == operand,
				record.LessThan: item < operand, record.LessOrEqual: item <= operand,
				record.GreaterThan: item > operand, record.GreaterOrEqual: item >= operand,
				record.Contains:   strings.Contains(text(item), text(operand)),
				record.StartsWith: strings.HasPrefix(text(item), text(operand)), record.EndsWith: strings.HasSuffix(text(item), text(operand)),
			}[r.operator]
		})
	}
	if r.operator == record.AnyOf {
		return slices.ContainsFunc(r.operands, met)
	}
	return !slices.ContainsFunc(r.operands, func(operand int) bool { return !met(operand) })
}

func modelJSON(attribute string, places []int) string {
	var values []string
	for _, place := range places {
		values = append(values, modelValues[attribute][place])
	}
	if len(values) == 1 {
		return values[0]
	}
	return "[" + strings.Join(values, ",") + "]"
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
			if order := slices.Compare(x, y); order != 0 {
				return directed(order, sort.Descending || x == nil || y == nil) // none is last
			}
		}
		return directed(cmp.Compare(a.serial, b.serial), len(sorts) > 0 && sorts[0].Descending)
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// pickPlaces returns one of an attribute's values, or if several is set, maybe two.
func pickPlaces(random *rand.Rand, attribute string, several bool) []int {
	places := random.Perm(len(modelValues[attribute]))[:2]
	if !several || random.IntN(2) == 0 {
		return places[:1]
	}
	slices.Sort(places)
	return places
}

func (f *fixture) storeModels(random *rand.Rand) []modelRecord {
	for i, name := range modelCompanies {
		f.create("companies", `{"name":%s,"domain":%s}`, name, modelValues["company.domain"][i])
	}
	models, data := make([]modelRecord, 60), make([]string, 60)
	for i := range models {
		value := map[string][]int{}
		models[i], data[i] = modelRecord{serial: i, value: value}, fmt.Sprintf(`{"name":"%d"`, i)
		for _, name := range modelAttributes {
			if a := things.Attribute(name); a != nil && random.IntN(5) > 0 {
				value[name] = pickPlaces(random, name, a.IsList())
				data[i] += fmt.Sprintf(`,%q:%s`, name, modelJSON(name, value[name]))
			}
		}
		value["company.domain"] = value["company"]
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
		operator := pick(random, modelAttribute(name).Operators())
		positive := cmp.Or(modelOpposites[operator], operator)
		several := positive == record.AnyOf || modelAttribute(name).IsList() && (positive == record.Is || positive == record.Contains)
		r := modelRule{name, operator, pickPlaces(random, name, several)}
		rules, q.Filter.Rules = append(rules, r), append(q.Filter.Rules, rule(name, operator, modelJSON(name, r.operands)))
	}
	for range random.IntN(4) {
		q.Sorts = append(q.Sorts, record.Sort{Attribute: pick(random, modelSorts), Descending: random.IntN(2) == 0})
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

// modelGroups returns each group's size and measure, by its key as JSON.
func modelGroups(matches []modelRecord, aggregate record.Aggregate) map[string]string {
	members := map[string][]modelRecord{}
	if aggregate.GroupBy == "" {
		members["null"] = nil
	}
	for _, m := range matches {
		if m.value[aggregate.GroupBy] == nil {
			members["null"] = append(members["null"], m)
		}
		for _, place := range m.value[aggregate.GroupBy] {
			key := modelValues[aggregate.GroupBy][place]
			members[key] = append(members[key], m)
		}
	}
	groups := map[string]string{}
	for key, group := range members {
		var numbers []decimal.Decimal
		for _, m := range group {
			for _, place := range m.value[aggregate.Attribute] {
				numbers = append(numbers, decimal.RequireFromString(strings.Trim(modelValues[aggregate.Attribute][place], `" EUR`)))
			}
		}
		groups[key] = fmt.Sprint(len(group), " ", modelMeasure(aggregate.Measure, numbers))
	}
	return groups
}

func modelMeasure(measure record.Measure, numbers []decimal.Decimal) string {
	switch {
	case measure == record.Count:
		return fmt.Sprint(len(numbers))
	case measure == record.Sum:
		return decimal.Sum(decimal.Zero, numbers...).String()
	case len(numbers) == 0:
		return "null"
	}
	of := map[record.Measure]func(decimal.Decimal, ...decimal.Decimal) decimal.Decimal{record.Avg: decimal.Avg, record.Min: decimal.Min, record.Max: decimal.Max}
	return of[measure](numbers[0], numbers[1:]...).Round(4).String()
}

// storedGroups is modelGroups from the database.
func (f *fixture) storedGroups(filter record.Filter, aggregate record.Aggregate) map[string]string {
	result, err := f.records.Aggregate(f.t.Context(), f.owner, record.Query{Object: "things", Filter: filter}, aggregate)
	f.check(err)
	groups := map[string]string{}
	for _, group := range result.Groups {
		key, value := canonical(group.Key), "null"
		if group.Label != "" {
			key = canonical(group.Label)
		}
		if group.Value != nil {
			value = decimal.RequireFromString(string(group.Value)).Round(4).String()
		}
		groups[key] = fmt.Sprint(group.Count, " ", value)
	}
	return groups
}

func TestQueriesAgreeWithAPlainModel(t *testing.T) {
	t.Parallel()
	f := setup(t)
	random := rand.New(rand.NewPCG(1, 2))
	models := f.storeModels(random)

	const rounds = 300
	for round := range rounds {
		if round == rounds/2 {
			f.check(f.records.IndexAll(t.Context()))
		}
		q, matches := randomQuery(random, models)
		var want []string
		for _, m := range matches[min(q.Offset, len(matches)):] {
			want = append(want, fmt.Sprint(m.serial))
		}
		if got, total := f.paged(q); !slices.Equal(got, want) || total != len(matches) {
			t.Fatalf("%s\n got %v of %d\nwant %v of %d", canonical(q), got, total, want, len(matches))
		}
		aggregate := record.Aggregate{
			Measure:   pick(random, []record.Measure{record.Count, record.Sum, record.Avg, record.Min, record.Max}),
			Attribute: pick(random, []string{"number", "rating", "money"}), GroupBy: pick(random, modelGroupings),
		}
		if got, want := canonical(f.storedGroups(q.Filter, aggregate)), canonical(modelGroups(matches, aggregate)); got != want {
			t.Fatalf("%+v of %s\n got %s\nwant %s", aggregate, canonical(q.Filter), got, want)
		}
	}
}
