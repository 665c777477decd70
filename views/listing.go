package views

import (
	"context"
	"net/url"
	"slices"
	"strconv"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

const (
	// RecordsPerPage is the length of the table of records.
	RecordsPerPage = 50
	// countedPages are those that can be opened by number, which costs more with each.
	// Next leads on from a cursor, and so to any depth at the price of the first page.
	countedPages = 100
)

// Listing says which of an object's records the table shows. It is the page's query string.
type Listing struct {
	// Search, if set, orders records by how well they match, and the next three are ignored.
	Search string
	// Sort is by the title if it names no attribute.
	Sort       record.Sort
	Conditions []Condition
	// Any keeps the records that meet one condition, and not only those that meet all.
	Any bool
	// Skipped is the number of pages before this one, and Cursor, if set, is where they end.
	Skipped int
	Cursor  string
}

// ParseListing reads what href or the filter's form wrote. Whatever does not fit
// the object is dropped, as from an old bookmark. The reader may read all of objects.
func ParseListing(object *record.Object, objects []*record.Object, query url.Values) Listing {
	l := Listing{Search: query.Get("q")}
	if l.Search == "" {
		l.Sort, l.Cursor, l.Any = record.Sort{Attribute: object.Title().Name}, query.Get("after"), query.Get(joinField) == string(record.Or)
		l.Conditions = parseConditions(subjectsOf(object, objects), query)
		if a := object.Attribute(query.Get("sort")); a != nil && a.IsSortable() {
			l.Sort = record.Sort{Attribute: a.Name, Descending: query.Get("order") == "desc"}
		}
	}
	if page, err := strconv.ParseInt(query.Get("page"), 10, 24); err == nil && page > 1 && (page <= countedPages || l.Cursor != "") {
		l.Skipped = int(page) - 1
	}
	return l
}

func (l Listing) query() url.Values {
	query := url.Values{}
	if l.Search != "" {
		query.Set("q", l.Search)
	}
	if l.Sort.Attribute != "" {
		query.Set("sort", l.Sort.Attribute)
	}
	if l.Sort.Descending {
		query.Set("order", "desc")
	}
	if l.Any {
		query.Set(joinField, string(record.Or))
	}
	for i, c := range l.Conditions {
		by, operator, value := conditionFields(i)
		query[by], query[operator], query[value] = []string{c.path}, []string{string(c.operator)}, c.Values
	}
	if l.Skipped > 0 {
		query.Set("page", strconv.Itoa(l.Skipped+1))
	}
	if l.Cursor != "" {
		query.Set("after", l.Cursor)
	}
	return query
}

func (l Listing) href(ctx context.Context, object *record.Object) string {
	return objectPath(ctx, object.Name) + "?" + l.query().Encode()
}

// Offset is the number of records before the page's first.
func (l Listing) Offset() int { return l.Skipped * RecordsPerPage }

// Query asks for the page. A condition that has no value yet is left out.
func (l Listing) Query(object *record.Object) record.Query {
	query := record.Query{Object: object.Name, Sorts: []record.Sort{l.Sort}, Limit: RecordsPerPage, Cursor: l.Cursor}
	if l.Cursor == "" {
		query.Offset = l.Offset()
	}
	if l.Any {
		query.Filter.Combinator = record.Or
	}
	for _, c := range l.Conditions {
		if len(c.Values) > 0 || c.operands() == noOperand {
			query.Filter.Rules = append(query.Filter.Rules, record.Rule{Attribute: c.path, Operator: c.operator, Value: jsonOf(withOffsets(c.Attribute, c.Values))})
		}
	}
	return query
}

// sortedBy starts again from the first page, and turns the order round if a is sorted on already.
func (l Listing) sortedBy(a *record.Attribute) Listing {
	descending := a.IsSystem() // the latest change first
	if l.Sort.Attribute == a.Name {
		descending = !l.Sort.Descending
	}
	l.Sort, l.Skipped, l.Cursor = record.Sort{Attribute: a.Name, Descending: descending}, 0, ""
	return l
}

// RecordTable is one page of an object's records.
type RecordTable struct {
	Listing
	record.Page
	Directory

	// Objects are all that the reader may read.
	Objects []*record.Object
	// Problem is why the filter or the search was refused.
	Problem *fault.Error
	// Next is the cursor of the page after this one.
	Next      string
	Transfers []transfer.Status
}

// isEmpty reports whether the object has no records at all.
func (t RecordTable) isEmpty() bool {
	return len(t.Records) == 0 && t.Total == 0 && t.Search == "" && len(t.Conditions) == 0 && t.Problem == nil
}

// columns leave out long texts, which only a record's own page has room for.
func (t RecordTable) columns() []*record.Attribute {
	short := slices.DeleteFunc(slices.Clone(t.Object.Attributes), (*record.Attribute).IsLongText)
	return append(short, t.Object.Attribute(record.UpdatedAt))
}

func (t RecordTable) summary() string {
	shown := Number(t.Offset()+1) + "–" + Number(t.Offset()+len(t.Records))
	switch {
	case t.Search != "" && t.Skipped == 0 && !t.HasMore:
		return Count(len(t.Records), "match", "matches")
	case t.Search != "" && t.HasMore && t.Skipped+1 == countedPages:
		return "Matches " + shown + ". Add a word to find the rest."
	case t.Search != "":
		return "Matches " + shown + ", best first"
	case len(t.Records) == t.Total:
		return Count(t.Total, "record", "records")
	default:
		return shown + " of " + Number(t.Total)
	}
}

// previous returns the address of the page before, or "" if it has none.
func (t RecordTable) previous(ctx context.Context) string {
	l := t.Listing
	if l.Skipped == 0 || l.Skipped > countedPages {
		return ""
	}
	l.Skipped, l.Cursor = l.Skipped-1, ""
	return l.href(ctx, t.Object)
}

// next returns the address of the page after, or "" if it has none.
func (t RecordTable) next(ctx context.Context) string {
	l := t.Listing
	l.Skipped, l.Cursor = l.Skipped+1, t.Next
	if !t.HasMore || l.Cursor == "" && l.Skipped >= countedPages {
		return ""
	}
	return l.href(ctx, t.Object)
}

func can(ctx context.Context, action access.Action, object *record.Object) bool {
	return frameOf(ctx).Principal.Can(action, object.Name)
}

func mayImport(ctx context.Context, object *record.Object) bool {
	return can(ctx, access.Create, object) || can(ctx, access.Update, object)
}
