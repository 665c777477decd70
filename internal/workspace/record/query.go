package record

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// The sizes of a page.
const (
	DefaultLimit = 50
	MaxLimit     = 1000
)

// Query asks for one page of an object's records. Without sorts, the oldest come first.
type Query struct {
	Object string
	Filter Filter
	Sorts  []Sort
	// Trashed lists the trash instead.
	Trashed bool
	// Limit is DefaultLimit if zero.
	Limit int
	// A page starts at Offset or at Cursor. Only a cursor is proof against changes between pages.
	Offset int
	Cursor string
}

// Page is the records that a Query found.
type Page struct {
	Object  *Object
	Records []Record
	// Total counts the matches on every page.
	Total   int
	HasMore bool

	listing pageListing
	places  [][]*string // each record's sort keys
}

// CursorAfter returns the cursor for the records that follow the page's first n.
func (page Page) CursorAfter(n int) (string, error) {
	return cursor.Encode(page.listing, page.places[n-1])
}

// listing is q without its place, which is what a cursor belongs to.
func (q Query) listing() Query {
	q.Limit, q.Offset, q.Cursor = 0, 0, ""
	return q
}

// pageListing also binds a cursor to what its keys mean, which a change of type or of options changes.
type pageListing struct {
	Query Query
	Keys  [][]string
}

func (st *statement) pageListing(q Query) pageListing {
	listing := pageListing{Query: q.listing()}
	for _, sort := range q.Sorts {
		if f, err := st.field(sort.Attribute); err == nil {
			listing.Keys = append(listing.Keys, append([]string{f.Column}, f.Options...))
		}
	}
	return listing
}

// begin authorises q, and returns its statement and the condition for its records.
func (s *Service) begin(ctx context.Context, p access.Principal, q *Query) (*statement, string, error) {
	sch, object, err := s.open(ctx, p, q.Object, access.Read)
	if err != nil {
		return nil, "", err
	}
	switch {
	case q.Limit < 0 || q.Limit > MaxLimit || q.Offset < 0:
		return nil, "", fault.New(fault.ValueInvalid, "limit is from 1 to %d, and offset is not negative.", MaxLimit)
	case q.Offset > 0 && q.Cursor != "":
		return nil, "", fault.New(fault.ValueInvalid, "Give offset or cursor, not both.")
	case q.Limit == 0:
		q.Limit = DefaultLimit
	}
	st := &statement{p: p, schema: sch, object: object.seenBy(p)}
	st.send = s.checkedSend(ctx, p.Workspace.ID, sch)
	st.people = newPeople(p, st.send)
	if !q.Trashed { // the late indexes leave the trash out
		st.narrowings = maxNarrowings
	}
	st.arg(p.Workspace.ID) // $1, as recordColumns and recordWithID expect
	where, err := st.where(q.Filter, q.Trashed)
	return st, "k.workspace_id = $1 AND " + where, err
}

// Query returns one page of the records that p may read, and their number.
func (s *Service) Query(ctx context.Context, p access.Principal, q Query) (Page, error) {
	return reread(ctx, s, p, func(p access.Principal) (Page, error) { return s.query(ctx, p, q) })
}

func (s *Service) query(ctx context.Context, p access.Principal, q Query) (Page, error) {
	st, where, err := s.begin(ctx, p, &q)
	if err != nil {
		return Page{}, err
	}
	countArgs := slices.Clone(st.args)
	page := Page{Object: st.object, listing: st.pageListing(q)}
	sql, err := st.pageOf(q, page.listing, where)
	if err != nil {
		return Page{}, err
	}
	err = st.send(func(batch *pgx.Batch) {
		db.QueueAdHoc(batch, sql, st.args...).Query(func(rows pgx.Rows) error {
			for rows.Next() {
				var place []*string
				record, err := st.schema.scanRecord(p, rows, &place)
				if err != nil {
					return err
				}
				page.Records, page.places = append(page.Records, record), append(page.places, place)
			}
			return rows.Err()
		})
	})
	page.Total, page.HasMore = len(page.Records), len(page.Records) > q.Limit
	page.Records = page.Records[:min(len(page.Records), q.Limit)]
	if alone := !page.HasMore && q.Offset == 0 && q.Cursor == ""; err == nil && !alone {
		err = st.send(func(batch *pgx.Batch) {
			db.QueueAdHoc(batch, fmt.Sprintf("SELECT count(*) FROM %s k WHERE %s", st.object.keyTable(), where), countArgs...).
				QueryRow(func(row pgx.Row) error { return row.Scan(&page.Total) })
		})
	}
	if err != nil {
		return Page{}, fmt.Errorf("query %s: %w", q.Object, err)
	}
	return page, nil
}

// pageOf returns the query for a page and one record more. Records with a value for the
// first key are read first, and those with none only if the page still has room: an index gives
// each part in order, in either direction, but cannot put the empty ones last when it is read backwards.
func (st *statement) pageOf(q Query, listing pageListing, where string) (string, error) {
	keys, err := st.order(q.Sorts)
	if err != nil {
		return "", err
	}
	place, err := cursor.Decode[[]*string](listing, q.Cursor)
	if err != nil {
		return "", err
	}
	if place != nil && len(place) != len(keys) {
		return "", fault.New(fault.ValueInvalid, "This cursor does not belong to this request.")
	}

	selected, texts := make([]string, len(keys)), make([]string, len(keys))
	var joins strings.Builder
	for i, key := range keys {
		selected[i], texts[i] = fmt.Sprintf("%s AS s%d", key.expr, i), fmt.Sprintf("s%d::text", i)
		joins.WriteString(key.joins)
	}
	filled := slices.Clone(keys)
	filled[0].nullable = false
	reach := st.arg(q.Offset + q.Limit + 1)
	part := func(condition string, from []*string) string {
		if from != nil {
			condition += " AND " + st.after(filled, from)
		}
		return fmt.Sprintf("(SELECT k.id, %s FROM %s k %s WHERE %s AND %s ORDER BY %s LIMIT %s)",
			strings.Join(selected, ", "), st.object.keyTable(), &joins, where, condition, orderBy(filled), reach)
	}

	var parts string
	switch first := keys[0]; {
	case !first.nullable:
		parts = part("true", place)
	case place != nil && place[0] == nil:
		parts = part(first.expr+" IS NULL", place)
	default:
		parts = "WITH filled AS " + part(first.expr+" IS NOT NULL", place) + " TABLE filled UNION ALL " +
			part(first.expr+" IS NULL AND (SELECT count(*) FROM filled) < "+reach, nil)
	}
	return fmt.Sprintf("SELECT %s, ARRAY[%s] FROM (SELECT * FROM (%s) parts ORDER BY %s LIMIT %s OFFSET %s) w %s ORDER BY %[4]s",
		recordColumns, strings.Join(texts, ", "), parts, orderBy(keys), st.arg(q.Limit+1), st.arg(q.Offset), recordWithID), nil
}

// Counts returns the number of records outside the trash in each object that p may read, by name.
func (s *Service) Counts(ctx context.Context, p access.Principal) (map[string]int, error) {
	objects, err := s.Objects(ctx, p)
	if err != nil {
		return nil, err
	}
	counts := make(map[string]int, len(objects))
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		for _, object := range objects {
			batch.Queue("SELECT count(*) FROM " + object.keyTable() + " WHERE NOT trashed").QueryRow(func(row pgx.Row) error {
				var count int
				err := row.Scan(&count)
				counts[object.Name] = count
				return err
			})
		}
	})
	if err != nil {
		return nil, fmt.Errorf("count records: %w", err)
	}
	return counts, nil
}
