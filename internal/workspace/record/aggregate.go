package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Measure is what an Aggregate computes.
type Measure string

// The measures.
const (
	Count Measure = "count"
	Sum   Measure = "sum"
	Avg   Measure = "avg"
	Min   Measure = "min"
	Max   Measure = "max"
)

// Aggregate asks for a measure over the records of a Query, whole or in groups.
type Aggregate struct {
	Measure Measure
	// Attribute is what is measured. Count takes one to count only the records that have a value.
	Attribute string
	GroupBy   string
	// Bucket is the period that a date or time is grouped by, in UTC. Weeks start on Monday.
	Bucket Bucket
}

// Group is the measure over the records that share a key. Those with no value share the null key.
type Group struct {
	Key jsontext.Value `json:"key"`
	// Label names a key that is a reference.
	Label string `json:"label,omitzero"`
	// Value is null if nothing was measured, or if the amounts are in several currencies.
	Value      jsontext.Value    `json:"value"`
	ByCurrency map[string]string `json:"byCurrency,omitempty"`
	// Count is the number of records in the group.
	Count int `json:"count"`
}

// Groups is one page of an aggregate.
type Groups struct {
	Groups []Group
	// Total counts the groups on every page.
	Total   int
	HasMore bool

	listing aggregateListing
	offset  int
}

type aggregateListing struct {
	Query     Query
	Aggregate Aggregate
}

// CursorAfter returns the cursor for the groups that follow the page's first n.
func (g Groups) CursorAfter(n int) (string, error) { return cursor.Encode(g.listing, g.offset+n) }

// Amounts are measured per currency first, and only then gathered under their key.
const aggregateQuery = `
WITH parts AS (
	SELECT %[1]s AS key, %[2]s AS currency, count(*) AS records, %[3]s AS value FROM %[4]s k %[5]s WHERE %[6]s GROUP BY 1, 2
), groups AS (
	SELECT key, sum(records)::int8 AS records, max(value) AS value, count(*) OVER () AS total,
		array_agg(currency) FILTER (WHERE value IS NOT NULL) AS currencies,
		array_agg(to_json(value) #>> '{}') FILTER (WHERE value IS NOT NULL) AS measures
	FROM parts GROUP BY key ORDER BY %[7]s LIMIT %[8]s OFFSET %[9]s
)
SELECT to_json(key), %[10]s, records, total, currencies, measures FROM groups g ORDER BY %[7]s`

// Aggregate measures the records that q chooses. Its limit, sorts and cursor apply to the groups.
func (s *Service) Aggregate(ctx context.Context, p access.Principal, q Query, aggregate Aggregate) (Groups, error) {
	return reread(ctx, s, p, func(p access.Principal) (Groups, error) { return s.aggregate(ctx, p, q, aggregate) })
}

func (s *Service) aggregate(ctx context.Context, p access.Principal, q Query, aggregate Aggregate) (Groups, error) {
	st, where, err := s.begin(ctx, p, &q)
	if err != nil {
		return Groups{}, err
	}
	m, err := st.measuring(aggregate)
	if err != nil {
		return Groups{}, err
	}
	by, err := st.grouping(aggregate, q.Trashed)
	if err != nil {
		return Groups{}, err
	}
	order, err := by.order(aggregate, q.Sorts)
	if err != nil {
		return Groups{}, err
	}
	result := Groups{listing: aggregateListing{q.listing(), aggregate}}
	if result.offset, err = cursor.Decode[int](result.listing, q.Cursor); err != nil {
		return Groups{}, err
	}
	result.offset = max(result.offset, q.Offset)

	sql := fmt.Sprintf(aggregateQuery, by.key, m.currency, m.value, st.object.keyTable(), by.joins, where,
		order, st.arg(q.Limit), st.arg(result.offset), by.label)
	err = st.send(func(batch *pgx.Batch) {
		db.QueueAdHoc(batch, sql, st.args...).Query(func(rows pgx.Rows) (err error) {
			result.Groups, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (group Group, err error) {
				var key, label []byte
				var currencies, measures []string
				err = row.Scan(&key, &label, &group.Count, &result.Total, &currencies, &measures)
				group.Key, group.Label = by.show(p, key, label)
				group.Value, group.ByCurrency = m.show(currencies, measures)
				return group, err
			})
			return err
		})
	})
	if err != nil {
		return Groups{}, fmt.Errorf("aggregate %s: %w", q.Object, err)
	}
	if aggregate.GroupBy == "" && result.Total == 0 && result.offset == 0 {
		value, _ := m.show(nil, nil)
		result.Groups, result.Total = []Group{{Value: value}}, 1
	}
	result.HasMore = result.offset+len(result.Groups) < result.Total
	return result, nil
}

// measuring is the SQL of a measure. attribute is nil for a count.
type measuring struct {
	measure         Measure
	attribute       *Attribute
	value, currency string
}

func (st *statement) measuring(aggregate Aggregate) (measuring, error) {
	m := measuring{measure: cmp.Or(aggregate.Measure, Count), value: "count(*)", currency: "''::text"}
	if m.measure == Count && aggregate.Attribute == "" {
		return m, nil
	}
	if !slices.Contains([]Measure{Count, Sum, Avg, Min, Max}, m.measure) || aggregate.Attribute == "" {
		return m, fault.New(fault.FilterInvalid, "The measure is count, or else sum, avg, min or max with an attribute.").
			Expecting(`{"measure":"sum","attribute":"amount"}`)
	}
	a, err := st.object.find(aggregate.Attribute, fault.FilterInvalid)
	if err != nil {
		return m, err
	}
	column := "k." + a.Column
	switch {
	case m.measure == Count && a.Type == Checkbox:
		m.value = "count(*) FILTER (WHERE " + column + ")"
		return m, nil
	case m.measure == Count:
		m.value = "count(" + column + ")"
		return m, nil
	case a.Type == Currency:
		m.currency = "k." + a.currencyColumn()
	case a.Type == Number || a.Type == Rating:
		column = "k." + a.exactColumn()
	case !a.isTime() || m.measure == Sum || m.measure == Avg:
		return m, fault.New(fault.FilterInvalid, "%s is a %s, which has no %s.", a.Name, a.Type, m.measure).
			Expecting("a number, rating or currency; for min and max, also a date or datetime.")
	}
	m.attribute, m.value = a, fmt.Sprintf("%s(%s)", m.measure, column)
	return m, nil
}

// show turns a group's measures, one for each currency, into its value.
func (m measuring) show(currencies, measures []string) (value jsontext.Value, byCurrency map[string]string) {
	switch {
	case len(measures) == 0 && (m.measure == Count || m.measure == Sum):
		return jsontext.Value("0"), nil
	case len(measures) == 0:
		return nil, nil
	case m.attribute == nil:
		return jsontext.Value(measures[0]), nil
	case m.attribute.isTime():
		value, _ = typeOf(m.attribute).parse(m.attribute, quote(measures[0])) // Postgres wrote ISO 8601
		return value, nil
	case m.attribute.Type != Currency:
		number, _ := decimal.NewFromString(measures[0]) // Postgres wrote a numeric
		return jsontext.Value(number.String()), nil
	}
	byCurrency = make(map[string]string, len(currencies))
	for i, code := range currencies {
		units, _ := decimal.NewFromString(measures[i])
		byCurrency[code] = formatAmount(units.Round(0).Shift(-amountDecimals), code)
	}
	if len(currencies) == 1 {
		value = jsontext.Value(byCurrency[currencies[0]])
	}
	return value, byCurrency
}
