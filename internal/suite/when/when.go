// Package when reads the dates, times and time zones that members give, and turns
// what a clock shows into a moment in the same way everywhere.
package when

import (
	"regexp"
	"strings"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// The years that a member may name. Beyond them a time is a typing error.
const (
	FirstYear = 1900
	LastYear  = 2200
)

// Day is the length of a day on a clock that never changes.
const Day = 24 * time.Hour

// Moment is a time that a member gave.
type Moment struct {
	// Time is in the zone that it was read in. For a date alone, it is when that day begins there.
	Time     time.Time
	DateOnly bool
}

// End returns the moment as the end of a span: a date alone includes its whole day.
func (m Moment) End() time.Time {
	if !m.DateOnly {
		return m.Time
	}
	return At(Date(m.Time).Add(Day), m.Time.Location())
}

var (
	wallLayouts   = []string{time.DateOnly, "2006-01-02T15:04:05", "2006-01-02T15:04"}
	offsetLayouts = []string{
		time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04Z07",
	}
	isoShape = regexp.MustCompile(`^\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?)?$`)
)

// Parse reads ISO 8601, to the second. Without an offset the time is in zone: one that
// its clocks skip is refused, and one that they show twice is the first. A refusal blames field.
func Parse(field, text string, zone *time.Location) (Moment, error) {
	given := text
	text = strings.ToUpper(strings.Replace(strings.TrimSpace(text), " ", "T", 1))
	refuse := func(format string, args ...any) (Moment, error) {
		return Moment{}, fault.New(fault.ValueInvalid, field+": "+format, args...).On(field).
			Expecting("2027-03-15, 2027-03-15T09:30 (in %s) or 2027-03-15T09:30:00+01:00.", zone)
	}
	if !isoShape.MatchString(text) {
		return refuse("%.40q is not a date or time in ISO 8601.", given)
	}
	read, layout := firstReading(text, wallLayouts)
	hasOffset := layout == ""
	if hasOffset {
		read, layout = firstReading(text, offsetLayouts)
	}
	switch {
	case layout == "":
		return refuse("there is no such date or time as %.40s.", text)
	case read.Year() < FirstYear || read.Year() > LastYear:
		return refuse("the year must be from %d to %d.", FirstYear, LastYear)
	case hasOffset:
		return Moment{Time: read.In(zone)}, nil
	}
	moment := Moment{Time: At(read, zone), DateOnly: layout == time.DateOnly}
	if !moment.DateOnly && !Wall(moment.Time).Equal(read) {
		return refuse("clocks in %s skip %s on %s, when they go forward.", zone, read.Format("15:04"), read.Format(time.DateOnly))
	}
	return moment, nil
}

// Between reads the from and to of a list. One that is empty gives the zero time, and a date as to includes its day.
func Between(from, to string, zone *time.Location) (start, end time.Time, err error) {
	var first, last Moment
	if from != "" {
		first, err = Parse("from", from, zone)
	}
	if to != "" && err == nil {
		if last, err = Parse("to", to, zone); err == nil && !last.End().After(first.Time) {
			err = fault.New(fault.ValueInvalid, "to: it must be after from, which is %s.", Format(first.Time, zone)).On("to")
		}
	}
	return first.Time, last.End(), err
}

func firstReading(text string, layouts []string) (read time.Time, layout string) {
	for _, layout := range layouts {
		if read, err := time.Parse(layout, text); err == nil {
			return read.Truncate(time.Second), layout
		}
	}
	return time.Time{}, ""
}

// Format returns t in ISO 8601 as clocks in zone show it, with their offset.
func Format(t time.Time, zone *time.Location) string {
	if _, offset := t.In(zone).Zone(); offset%60 != 0 { // an old local mean time, whose seconds ISO 8601 cannot write
		zone = time.UTC
	}
	return t.In(zone).Format(time.RFC3339)
}

// Wall returns what clocks in t's zone show at t, as a time in UTC, where every day has 24 hours.
func Wall(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// Date returns the day of t in its own zone, as midnight in UTC.
func Date(t time.Time) time.Time { return Wall(t).Truncate(Day) }

// At returns the moment when clocks in zone show wall. As in RFC 5545, section 3.3.5, a time
// shown twice is the first, and a skipped one keeps the offset from before the change.
// time.Date promises neither.
func At(wall time.Time, zone *time.Location) time.Time {
	withOffsetOf := func(near time.Time) (moment time.Time, shown bool) {
		_, offset := near.In(zone).Zone()
		moment = wall.Add(-time.Duration(offset) * time.Second).In(zone)
		return moment, Wall(moment).Equal(wall)
	}
	before, shown := withOffsetOf(wall.Add(-Day))
	if shown {
		return before
	}
	if after, shown := withOffsetOf(wall.Add(Day)); shown {
		return after
	}
	return before
}
