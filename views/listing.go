package views

import (
	"context"
	"net/url"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// RecordsPerPage is the length of the table of records.
const RecordsPerPage = 50

// Listing says which of an object's records the table shows. It is the page's query string.
type Listing struct {
	// Search, if set, orders records by how well they match, and the next three are ignored.
	Search string
	// Sort is by the title if it names no attribute.
	Sort record.Sort
	// Relation and To keep the records whose Relation names the record To.
	Relation string
	To       uuid.UUID
	// Skipped is the number of pages before this one.
	Skipped int
}

// ParseListing reads what href wrote. Whatever does not fit the object is dropped, as from an old bookmark.
func ParseListing(object *record.Object, query url.Values) Listing {
	l := Listing{Search: query.Get("q"), Sort: record.Sort{Attribute: object.Title().Name}}
	if page, err := strconv.ParseInt(query.Get("page"), 10, 24); err == nil && page > 1 {
		l.Skipped = int(page) - 1
	}
	if l.Search != "" {
		return Listing{Search: l.Search, Skipped: l.Skipped}
	}
	if a := object.Attribute(query.Get("sort")); a != nil && a.IsSortable() {
		l.Sort = record.Sort{Attribute: a.Name, Descending: query.Get("order") == "desc"}
	}
	to, err := uuid.Parse(query.Get("to"))
	if a := object.Attribute(query.Get("relation")); err == nil && a != nil && a.Type == record.Relation {
		l.Relation, l.To = a.Name, to
	}
	return l
}

func (l Listing) href(ctx context.Context, object *record.Object) string {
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
	if l.Relation != "" {
		query.Set("relation", l.Relation)
		query.Set("to", l.To.String())
	}
	if l.Skipped > 0 {
		query.Set("page", strconv.Itoa(l.Skipped+1))
	}
	return objectPath(ctx, object.Name) + "?" + query.Encode()
}

// Offset is the number of records before the page's first.
func (l Listing) Offset() int { return l.Skipped * RecordsPerPage }

// sortedBy starts again from the first page, and turns the order round if a is sorted on already.
func (l Listing) sortedBy(a *record.Attribute) Listing {
	descending := a.IsSystem() // the latest change first
	if l.Sort.Attribute == a.Name {
		descending = !l.Sort.Descending
	}
	l.Sort, l.Skipped = record.Sort{Attribute: a.Name, Descending: descending}, 0
	return l
}

// RecordTable is one page of an object's records.
type RecordTable struct {
	Listing
	record.Page

	// LinkedTo is the title of the record that Listing.To names.
	LinkedTo string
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
	case t.Search != "":
		return "Matches " + shown + ", best first"
	case len(t.Records) == t.Total:
		return Count(t.Total, "record", "records")
	default:
		return shown + " of " + Number(t.Total)
	}
}

// neighbour returns the address of the page that is step pages on, or "" if there is none.
func (t RecordTable) neighbour(ctx context.Context, step int) string {
	l := t.Listing
	if l.Skipped += step; l.Skipped < 0 || step > 0 && !t.HasMore {
		return ""
	}
	return l.href(ctx, t.Object)
}

func mayImport(ctx context.Context, object *record.Object) bool {
	p := frameOf(ctx).Principal
	return p.Can(access.Create, object.Name) || p.Can(access.Update, object.Name)
}
