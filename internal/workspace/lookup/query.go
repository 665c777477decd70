package lookup

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

const (
	// previewBytes is how much of a long text a row shows.
	previewBytes = 2000
	// mostRows is more than an answer can hold, since a row with no values takes 76 bytes.
	mostRows = budget / 75
)

// Listing is one page of a query: its rows, or the groups of its aggregate.
type Listing struct {
	Rows   []jsontext.Value `json:"rows,omitzero"`
	Groups []jsontext.Value `json:"groups,omitzero"`
	// Total counts the rows, or the groups, on every page.
	Total      int    `json:"total"`
	HasMore    bool   `json:"hasMore"`
	NextCursor string `json:"next_cursor,omitzero"`
	// Note says why a page is shorter than its limit although more follows.
	Note string `json:"note,omitzero"`
}

type queryRow struct {
	ID      ref.Ref       `json:"id"`
	Version int           `json:"version"`
	Values  record.Values `json:"values"`
	// Truncated names the values that are cut short or left out, and Next the call that gives them whole.
	Truncated []string `json:"truncated,omitempty"`
	Next      string   `json:"next,omitzero"`
}

// Query returns one page of records, with the named fields or else all but the system ones.
func (s *Service) Query(ctx context.Context, p access.Principal, q record.Query, fields []string) (Listing, error) {
	object, err := s.records.Object(ctx, p, q.Object)
	if err != nil {
		return Listing{}, err
	}
	attributes, err := object.Select(fields)
	if err != nil {
		return Listing{}, err
	}
	asked := q.Limit
	q.Limit = min(q.Limit, mostRows)
	found, err := s.records.Query(ctx, p, q)
	if err != nil {
		return Listing{}, err
	}
	rows := fit(found.Records, func(r record.Record) queryRow { return rowOf(r, attributes) })
	listing := Listing{Rows: append([]jsontext.Value{}, rows...), Total: found.Total, HasMore: found.HasMore || len(rows) < len(found.Records)}
	return listing, listing.continueAfter(len(rows), asked, found.CursorAfter)
}

// Aggregate returns one page of groups.
func (s *Service) Aggregate(ctx context.Context, p access.Principal, q record.Query, aggregate record.Aggregate) (Listing, error) {
	found, err := s.records.Aggregate(ctx, p, q, aggregate)
	if err != nil {
		return Listing{}, err
	}
	groups := fit(found.Groups, asIs)
	listing := Listing{Groups: append([]jsontext.Value{}, groups...), Total: found.Total, HasMore: found.HasMore || len(groups) < len(found.Groups)}
	return listing, listing.continueAfter(len(groups), q.Limit, found.CursorAfter)
}

func (l *Listing) continueAfter(shown, asked int, cursorAfter func(int) (string, error)) (err error) {
	if !l.HasMore {
		return nil
	}
	if shown < asked {
		l.Note = "This page is shorter than limit, to keep the result small. Go on with next_cursor; fewer fields fit more rows."
	}
	l.NextCursor, err = cursorAfter(shown)
	return err
}

func rowOf(r record.Record, attributes []*record.Attribute) queryRow {
	row := queryRow{ID: r.ID, Version: r.Version, Values: make(record.Values, len(attributes))}
	size := 0
	for _, a := range attributes {
		value, cut := valueOf(r, a), false
		if a.IsLongText() && len(value) > previewBytes {
			text := r.Text(a)
			preview := cursor.Shorten(text, previewBytes)
			value, cut = encode(preview), preview != text
		}
		if size += len(a.Name) + len(value); value != nil && size > budget-previewBytes {
			value, cut = nil, true
		}
		if value != nil {
			row.Values[a.Name] = value
		}
		if cut {
			row.Truncated, row.Next = append(row.Truncated, a.Name), "read "+r.ID.String()
		}
	}
	return row
}

func tooMany(what string, most int) error {
	return fault.New(fault.TooLarge, "Give from 1 to %d %s.", most, what)
}
