package calendar

import (
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/suite/when"
)

// editSeries edits a locked series and brings its exceptions along. From a date
// after its first, the series ends there and the edited rest is a new one.
func (v *Visit) editSeries(series Event, from time.Time, change edit) (after Event, dropped int, err error) {
	var whole, exceptions []Event
	err = v.Tx.Batch(func(batch *pgx.Batch) {
		queueEvents(batch, &whole, `SELECT `+withText+allSkips+` FROM events e WHERE id = $1`, series.ID)
		queueEvents(batch, &exceptions, `SELECT `+withText+noSkips+` FROM events e WHERE series_id = $1`, series.ID)
	})
	if err != nil {
		return after, 0, err
	}
	before := whole[0]
	var rows []Event
	if from.After(before.Series.First) {
		var earlier Event
		earlier, before = before.split(from)
		rows = append(rows, earlier)
		exceptions = slices.DeleteFunc(exceptions, func(e Event) bool { return e.plannedFor().Before(from) })
	}
	if after, err = change(before); err != nil {
		return after, 0, err
	}
	after.skipped = slices.DeleteFunc(slices.Clone(after.skipped), func(date time.Time) bool { return !after.Series.Has(date) })
	rows = append(rows, after)

	for i, exception := range exceptions {
		if !from.IsZero() && exception.Occurrence.Equal(from) {
			exception = exception.yield(before, after)
		}
		exception = exception.follow(before, after)
		if !exception.Occurrence.IsZero() && !after.Series.Has(exception.Occurrence) {
			// It would stand beside the series' new date for it. Cancelled, it can still be restored.
			if exception.SeriesID, exception.Occurrence = uuid.Nil, (time.Time{}); !exception.Cancelled() {
				exception.CancelledAt, dropped = v.Now, dropped+1
			}
		}
		exceptions[i] = exception
	}
	return after, dropped, v.Tx.Batch(func(batch *pgx.Batch) {
		v.save(batch, slices.Concat(rows, exceptions)...)
		v.saveSkips(batch, rows...)
	})
}

// plannedFor returns the date of its series that an exception belongs to.
func (e Event) plannedFor() time.Time {
	if e.Occurrence.IsZero() {
		return when.Date(e.Start)
	}
	return e.Occurrence
}

// split returns the series before one of its dates, and a new one from that date on.
func (e Event) split(date time.Time) (earlier, rest Event) {
	earlier, rest = e, e.on(date)
	earlier.Series, rest.Series = e.Series.Split(date)
	rest.ID, rest.SeriesID, rest.Occurrence, rest.Version, rest.origin.key = db.NewID(), uuid.Nil, time.Time{}, 0, uuid.Nil
	earlier.skipped = slices.DeleteFunc(slices.Clone(e.skipped), func(skipped time.Time) bool { return !skipped.Before(date) })
	return earlier, rest
}

// follow returns an exception with each change of its series to something that it had not changed itself.
func (e Event) follow(before, after Event) Event {
	e.SeriesID = after.ID
	follow(&e.Title, before.Title, after.Title)
	follow(&e.Description, before.Description, after.Description)
	follow(&e.Location, before.Location, after.Location)
	follow(&e.JoinURL, before.JoinURL, after.JoinURL)
	follow(&e.Busy, before.Busy, after.Busy)
	if e.CancelledAt.Equal(before.CancelledAt) {
		e.CancelledAt = after.CancelledAt
	}
	e.Attendees = slices.DeleteFunc(slices.Clone(e.Attendees), func(id uuid.UUID) bool { return before.includes(id) && !after.includes(id) })
	for _, id := range after.Attendees {
		if !before.includes(id) && !e.includes(id) {
			e.Attendees = append(e.Attendees, id)
		}
	}
	if date := e.Occurrence; !date.IsZero() && after.Series.Has(date) {
		if was, now := before.on(date), after.on(date); e.AllDay == was.AllDay && e.Start.Equal(was.Start) && e.End.Equal(was.End) {
			e.Start, e.End, e.AllDay, e.Zone = now.Start, now.End, now.AllDay, now.Zone
		}
	}
	return e
}

// yield returns the exception that an edit was made from, without its own values for whatever that edit changes.
func (e Event) yield(before, after Event) Event {
	for _, text := range [][3]*string{
		{&e.Title, &before.Title, &after.Title}, {&e.Description, &before.Description, &after.Description},
		{&e.Location, &before.Location, &after.Location}, {&e.JoinURL, &before.JoinURL, &after.JoinURL},
	} {
		if own, was, now := text[0], *text[1], *text[2]; was != now {
			*own = was
		}
	}
	if !before.Start.Equal(after.Start) || !before.End.Equal(after.End) {
		e.Start, e.End, e.AllDay = before.Start, before.End, before.AllDay
	}
	return e
}

func follow[T comparable](own *T, before, after T) {
	if *own == before {
		*own = after
	}
}
