package record

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Bucket is a period that dates are grouped by.
type Bucket string

// The buckets. The empty one is Day.
const (
	Day     Bucket = "day"
	Week    Bucket = "week"
	Month   Bucket = "month"
	Quarter Bucket = "quarter"
	Year    Bucket = "year"
)

// grouping is the SQL of an aggregate's key. label gives JSON for the key of a group g.
// attribute is nil when all records form one group.
type grouping struct {
	attribute         *Attribute
	key, joins, label string
}

func (st *statement) grouping(aggregate Aggregate, trashed bool) (grouping, error) {
	by := grouping{key: "NULL::int", label: "NULL::json"}
	needsTime := fault.New(fault.FilterInvalid, "bucket needs groupBy to be a date or datetime.").Expecting("day, week, month, quarter or year.")
	if aggregate.GroupBy == "" {
		if aggregate.Bucket != "" {
			return by, needsTime
		}
		return by, nil
	}
	f, err := st.field(aggregate.GroupBy)
	if err != nil {
		return by, err
	}
	bucket := cmp.Or(aggregate.Bucket, Day)
	switch {
	case f.IsLongText() || f.via != nil && f.via.Many:
		return by, fault.New(fault.FilterInvalid, "%s cannot be grouped by, because it is a long text or lies across a relation to many.", f.path())
	case aggregate.Bucket != "" && !f.isTime() || !slices.Contains([]Bucket{Day, Week, Month, Quarter, Year}, bucket):
		return by, needsTime
	}

	by.attribute, by.key = f.Attribute, f.column()
	if f.via != nil {
		by.joins = joinRecord(f.owner, "t", "k."+f.via.Column)
	}
	if f.IsList() { // a record counts under each of its items
		by.key, by.joins = "item", by.joins+" LEFT JOIN LATERAL unnest("+f.column()+") item ON true"
	}
	switch {
	case f.Type == Date:
		by.key = fmt.Sprintf("date_trunc('%s', %s::timestamp)::date", bucket, by.key)
	case f.Type == Datetime:
		by.key = fmt.Sprintf("date_trunc('%s', %s AT TIME ZONE 'UTC')::date", bucket, by.key)
	case f.Type == Currency:
		by.key = f.table() + "." + f.currencyColumn()
	case f.Type == Number:
		by.key = f.table() + "." + f.exactColumn()
	case f.Type == Relation:
		by.label = "(SELECT to_json(title) FROM records WHERE workspace_id = $1 AND id = g.key)"
	case f.Type == User:
		by.label = "(SELECT to_json(name) FROM members WHERE workspace_id = $1 AND id = g.key)"
	case f.isTextual(): // a key has lost its case, so one of the group's records shows how it is written
		by.label = fmt.Sprintf("(SELECT r.data -> %s::text FROM (SELECT id FROM %s WHERE %s = g.key AND trashed = %t ORDER BY id LIMIT 1) w %s)",
			st.arg(f.Name), f.owner.keyTable(), f.Column, trashed && f.via == nil, recordWithID)
	}
	return by, nil
}

// order follows the key where it has an order of its own, and else puts the largest value first.
func (by grouping) order(aggregate Aggregate, sorts []Sort) (string, error) {
	if len(sorts) == 0 {
		if by.attribute != nil && (by.attribute.IsLink() || by.attribute.isTextual()) {
			return "value DESC NULLS LAST, key", nil
		}
		return "key", nil
	}
	direction := "ASC"
	if sorts[0].Descending {
		direction = "DESC"
	}
	switch name := sorts[0].Attribute; {
	case len(sorts) > 1:
	case name == "key" || name == aggregate.GroupBy:
		return "key " + direction + " NULLS LAST", nil
	case name == "value" || name == aggregate.Attribute:
		return "value " + direction + " NULLS LAST, key", nil
	case name == "count":
		return "records " + direction + ", key", nil
	}
	return "", fault.New(fault.FilterInvalid, "Groups are sorted on one thing.").Expecting(`"key", "value" or "count".`)
}

// show returns a group's key as a value of its attribute.
func (by grouping) show(p access.Principal, key, label jsontext.Value) (jsontext.Value, string) {
	switch a := by.attribute; {
	case key == nil:
		return nil, ""
	case a.IsLink():
		link := linkTo(p, a.Type, decode[uuid.UUID](key), textOf(label))
		return encode(link.ID), link.Label
	case a.HasOptions() && decode[int](key) < len(a.Options): // a newer option has the query run again
		return quote(a.Options[decode[int](key)]), ""
	case a.isTextual():
		return quote(a.display(label)), ""
	default:
		return key, ""
	}
}
