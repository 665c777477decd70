package calendar

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/suite/ical"
)

// storedSeries is a series that an earlier import brought.
type storedSeries struct {
	Event

	// exceptions are by the date that they replace, and arrivals are the file's occurrences for those dates.
	exceptions map[time.Time]Event
	arrivals   map[time.Time]ical.Event
}

// join makes each occurrence that came alone an exception of its series, if an earlier import brought
// that and its source is not being pruned. It returns the other events.
func (in *importer) join(events []ical.Event, pruned map[string]bool) (rest []ical.Event, err error) {
	stored, err := in.lockSeries(events, pruned)
	if err != nil {
		return nil, err
	}
	rest = slices.DeleteFunc(events, func(read ical.Event) bool {
		for _, part := range in.partsFor(read) {
			if series := stored[part.ID]; series != nil {
				if date := read.Lone.Date(series.AllDay, series.Zone); series.Series.Has(date) {
					series.arrivals[date] = read
					return true
				}
			}
		}
		return false
	})
	for _, series := range stored {
		for date, read := range series.arrivals {
			in.planException(series, date, read)
		}
		in.withSkips = append(in.withSkips, series.Event)
	}
	return rest, nil
}

// partsFor returns the parts of the series of a lone occurrence that earlier imports brought.
func (in *importer) partsFor(read ical.Event) (parts []Event) {
	for read.Lone != nil && tooLong(read) == "" {
		part, ok := in.earlier[keyOf(read.Lone.SeriesUID, len(parts))]
		if !ok {
			break
		}
		parts = append(parts, part)
	}
	return parts
}

func (in *importer) lockSeries(events []ical.Event, pruned map[string]bool) (map[uuid.UUID]*storedSeries, error) {
	var ids []uuid.UUID
	for _, read := range events {
		for _, part := range in.partsFor(read) {
			if !pruned[part.origin.source] {
				ids = append(ids, part.ID)
			}
		}
	}
	if ids == nil {
		return nil, nil
	}
	var series, exceptions []Event
	err := in.Tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT FROM events WHERE id = ANY ($1) FOR NO KEY UPDATE`, ids)
		queueEvents(batch, &series, `SELECT `+withText+allSkips+` FROM events e WHERE id = ANY ($1) AND rule IS NOT NULL AND cancelled_at IS NULL`, ids)
		queueEvents(batch, &exceptions, `SELECT `+withText+noSkips+` FROM events e WHERE series_id = ANY ($1) AND occurrence IS NOT NULL`, ids)
	})
	stored := make(map[uuid.UUID]*storedSeries, len(series))
	for _, e := range series {
		stored[e.ID] = &storedSeries{e, map[time.Time]Event{}, map[time.Time]ical.Event{}}
	}
	for _, e := range exceptions {
		if of := stored[e.SeriesID]; of != nil {
			of.exceptions[e.Occurrence] = e
		}
	}
	return stored, err
}

func (in *importer) planException(series *storedSeries, date time.Time, read ical.Event) {
	before, known := series.exceptions[date]
	if !slices.ContainsFunc(series.skipped, date.Equal) {
		if series.skipped = append(series.skipped, date); read.Cancelled {
			in.Removed++
		}
	}
	from := origin{digest: digest(fingerprint(read)), source: series.origin.source}
	switch {
	case read.Cancelled:
		if known {
			in.removed = append(in.removed, before.ID)
		}
		return
	case before.origin == from:
		in.Unchanged++
		return
	case !known:
		before = Event{ID: db.NewID(), Attendees: series.Attendees}
	}
	in.Updated++
	read.Title = cmp.Or(read.Title, series.Title)
	e := in.convert(read, from)
	e.ID, e.Version, e.Attendees, e.SeriesID, e.Occurrence = before.ID, before.Version, before.Attendees, series.ID, date
	in.rows = append(in.rows, e)
}
