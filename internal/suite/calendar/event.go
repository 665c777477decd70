package calendar

import (
	"iter"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/recur"
	"github.com/postern-mcp/postern/internal/suite/when"
)

// Event is a single event, a series, or one occurrence of a series.
type Event struct {
	// ID is the series' own for an occurrence that follows its rule.
	ID        uuid.UUID
	Organizer uuid.UUID
	// Attendees leave out the organizer.
	Attendees                             []uuid.UUID
	Title, Description, Location, JoinURL string
	// Start and End are in Zone. Those of an all-day event are midnights in UTC, the same dates for everyone.
	Start, End time.Time
	Zone       *time.Location
	AllDay     bool
	Busy       bool

	Series recur.Series
	// SeriesID is set on an occurrence, and Occurrence is the date that the rule gave it.
	SeriesID   uuid.UUID
	Occurrence time.Time

	IsCall      bool
	Version     int
	CancelledAt time.Time

	credential uuid.UUID
	origin     origin
	updatedAt  time.Time
	// skipped holds only those of the series' skipped dates that were asked for.
	skipped []time.Time
	// named is its people as they were read, if they were.
	named people.Named
}

// origin is where an imported event came from.
type origin struct {
	key, digest uuid.UUID
	source      string
	// series is set on an occurrence that came alone and stands alone: it is the key that its series would have.
	series uuid.UUID
}

// Ref names the event to tools and pages. That of an occurrence stays the same when it is changed.
func (e Event) Ref() string {
	if e.Occurrence.IsZero() {
		return e.ID.String()
	}
	return e.SeriesID.String() + "_" + e.Occurrence.Format(recur.DateLayout)
}

// Cancelled reports whether e was called off.
func (e Event) Cancelled() bool { return !e.CancelledAt.IsZero() }

// Imported reports whether e came from a file.
func (e Event) Imported() bool { return e.origin.digest != uuid.Nil }

// IsSeries reports whether e is a whole series, and not one of its occurrences.
func (e Event) IsSeries() bool { return e.Series.Rule != "" && e.SeriesID == uuid.Nil }

// People returns the organizer and the attendees.
func (e Event) People() []uuid.UUID { return append([]uuid.UUID{e.Organizer}, e.Attendees...) }

func (e Event) includes(member uuid.UUID) bool {
	return e.Organizer == member || slices.Contains(e.Attendees, member)
}

// In returns the moments between which e takes place for someone in zone.
func (e Event) In(zone *time.Location) Span {
	if e.AllDay {
		return Span{when.At(e.Start, zone), when.At(e.End, zone)}
	}
	return Span{e.Start.In(zone), e.End.In(zone)}
}

func (e Event) start() recur.Start { return recur.Start{Time: e.Start, AllDay: e.AllDay} }

// on returns the occurrence of a series on one of its dates.
func (e Event) on(date time.Time) Event {
	start, length := e.start().On(date), e.End.Sub(e.Start)
	e.SeriesID, e.Occurrence, e.Start, e.End = e.ID, date, start, start.Add(length)
	return e
}

// followsRule reports whether e is an occurrence with no row of its own.
func (e Event) followsRule() bool { return e.ID == e.SeriesID }

// during yields, in order, what takes place of e within a window, for someone in zone.
func (e Event) during(window Span, zone *time.Location) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		if !e.IsSeries() {
			_ = window.meets(e.In(zone)) && yield(e)
			return
		}
		from, to := datesAround(window)
		for date := range e.Series.Dates(from.Add(-e.End.Sub(e.Start)).Truncate(when.Day), to) {
			if slices.ContainsFunc(e.skipped, date.Equal) {
				continue
			}
			if occurrence := e.on(date); window.meets(occurrence.In(zone)) && !yield(occurrence) {
				return
			}
		}
	}
}

// datesAround returns dates that hold a window, whatever the zone.
func datesAround(window Span) (from, to time.Time) {
	return when.Date(window.Start.UTC()).Add(-2 * when.Day), when.Date(window.End.UTC()).Add(2 * when.Day)
}

// reach returns a span that holds every occurrence of e in every zone, and whether e is brief.
func (e Event) reach() (span Span, brief bool) {
	span = Span{e.Start, e.End}
	switch {
	case e.IsSeries() && e.Series.Last.IsZero():
		span.End = endOfTime
	case e.IsSeries():
		span.End = e.on(e.Series.Last).End
	case !e.AllDay:
		return span, span.length() <= longestBrief
	}
	return Span{span.Start.Add(-when.Day), span.End.Add(when.Day)}, false
}

// longestBrief is how long before a window a brief event that reaches into it can start.
const longestBrief = when.Day

// endOfTime is later than any event ends.
var endOfTime = time.Date(when.LastYear+3, time.January, 1, 0, 0, 0, 0, time.UTC)
