package ical

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"

	"github.com/postern-mcp/postern/internal/suite/recur"
	"github.com/postern-mcp/postern/internal/suite/when"
)

// Write writes events as a calendar with a name. A series is written in its own zone, which is defined up to now and beyond.
func Write(w io.Writer, name string, events []Event, now time.Time) error {
	out := ics.NewCalendarFor("Postern")
	out.SetMethod(ics.MethodPublish)
	out.SetXWRCalName(name)
	out.SetXPublishedTTL("PT1H")

	since := map[string]time.Time{}
	for _, e := range events {
		if zone := e.Start.Location().String(); e.zoned() && (since[zone].IsZero() || e.Start.Before(since[zone])) {
			since[zone] = e.Start
		}
	}
	for _, zone := range slices.Sorted(maps.Keys(since)) {
		define(out.AddTimezone(zone), since[zone], now)
	}
	for _, e := range events {
		e.addTo(out)
	}
	return out.SerializeTo(w, ics.WithNewLineWindows)
}

// zoned reports whether e's times need their zone. All others are written in UTC, which nothing misreads.
func (e Event) zoned() bool {
	return e.Series.Rule != "" && !e.AllDay && e.Start.Location() != time.UTC
}

// addTime adds a time in the form of e's own start.
func (e Event) addTime(to *ics.VEvent, name ics.ComponentProperty, t time.Time) {
	switch {
	case e.AllDay:
		to.AddProperty(name, t.Format(recur.DateLayout), ics.WithValue("DATE"))
	case e.zoned():
		to.AddProperty(name, t.Format(recur.WallLayout), ics.WithTZID(e.Start.Location().String()))
	default:
		to.AddProperty(name, t.UTC().Format(recur.UTCLayout))
	}
}

func (e Event) addTo(out *ics.Calendar) *ics.VEvent {
	v := out.AddEvent(e.UID)
	v.SetDtStampTime(e.Modified)
	v.AddProperty(ics.ComponentPropertySequence, strconv.Itoa(e.Sequence))
	e.addTime(v, ics.ComponentPropertyDtStart, e.Start)
	if end := e.End.In(e.Start.Location()); e.zoned() && !when.At(when.Wall(end), end.Location()).Equal(end) {
		v.AddProperty(ics.ComponentPropertyDuration, fmt.Sprintf("PT%.0fS", e.End.Sub(e.Start).Seconds())) // its clock time would mean an hour earlier
	} else {
		e.addTime(v, ics.ComponentPropertyDtEnd, end)
	}
	v.SetSummary(e.Title)
	// Most calendars show no URL, but make a link of one in the description.
	if description := strings.TrimSpace(e.URL + "\n\n" + e.Description); description != "" {
		v.SetDescription(description)
	}
	if location := cmp.Or(e.Location, e.URL); location != "" {
		v.SetLocation(location)
	}
	if e.Free {
		v.SetTimeTransparency(ics.TransparencyTransparent)
	}
	if e.Series.Rule == "" {
		return v
	}
	rule := e.Series.Rule
	if !e.Series.Last.IsZero() && !e.AllDay {
		rule = e.Series.Until(e.start().On(e.Series.Last).UTC().Format(recur.UTCLayout))
	}
	v.AddRrule(rule)
	for _, date := range e.Skipped {
		if !slices.ContainsFunc(e.Exceptions, func(x Event) bool { return x.Replaces.Equal(date) }) {
			e.addTime(v, ics.ComponentPropertyExdate, e.start().On(date))
		}
	}
	for _, exception := range e.Exceptions {
		exception.UID = e.UID
		e.addTime(exception.addTo(out), ics.ComponentPropertyRecurrenceId, e.start().On(exception.Replaces))
	}
	return v
}

// yearsDefined is how far past now a zone's changes are written out, if no yearly rule gives them.
const yearsDefined = 10

// define describes the zone of since from the year before it. Changes that follow a
// yearly rule are written as that rule, which is the only form that Outlook applies.
func define(out *ics.VTimezone, since, now time.Time) {
	from := time.Date(since.Year()-1, time.January, 1, 0, 0, 0, 0, since.Location())
	end := time.Date(max(since.Year(), now.Year())+yearsDefined, time.January, 1, 0, 0, 0, 0, time.UTC)
	changes := changesBetween(from, end)
	observe(out, from, from, "")
	ruled := map[time.Time]bool{}
	for i, at := range changes {
		if ruled[at] {
			continue
		}
		rule, followers := yearlyRule(changes[i:], end)
		for _, follower := range followers {
			ruled[follower] = true
		}
		observe(out, at.Add(-time.Second), at, rule)
	}
}

func changesBetween(from, to time.Time) (changes []time.Time) {
	for at := from; ; {
		_, next := at.ZoneBounds()
		if next.IsZero() || next.After(to) {
			return changes
		}
		// Past its last listed change, a zone also has bounds at the turn of each year.
		if !next.After(at) {
			next = at.Add(when.Day)
		} else if offsetAt(next) != offsetAt(at) {
			changes = append(changes, next)
		}
		at = next
	}
}

func offsetAt(t time.Time) int {
	_, offset := t.Zone()
	return offset
}

// onset is what clocks showed as a change began.
func onset(change time.Time) time.Time { return when.Wall(change.Add(-time.Second)).Add(time.Second) }

// yearlyRule returns a rule that gives the first change and every second one after it up to end, with those changes.
func yearlyRule(changes []time.Time, end time.Time) (rule string, followers []time.Time) {
	first := onset(changes[0])
	for i := 0; i < len(changes); i += 2 {
		followers = append(followers, changes[i])
	}
	for _, nth := range []int{-1, (first.Day() + 6) / 7} {
		rule = fmt.Sprintf("FREQ=YEARLY;BYMONTH=%d;BYDAY=%d%s", first.Month(), nth, strings.ToUpper(first.Weekday().String()[:2]))
		dates := slices.Collect(recur.Series{Rule: rule, First: when.Date(first)}.Dates(when.Date(first), end))
		if len(dates) > 1 && slices.EqualFunc(dates, followers, func(date, change time.Time) bool {
			return onset(change).Equal(recur.Start{Time: first}.On(date)) && offsetAt(change) == offsetAt(changes[0])
		}) {
			return rule, followers
		}
	}
	return "", nil
}

func observe(out *ics.VTimezone, before, at time.Time, rule string) {
	var observance ics.ComponentBase
	observance.AddProperty(ics.ComponentPropertyDtStart, when.Wall(before).Add(at.Sub(before)).Format(recur.WallLayout))
	observance.AddProperty(ics.ComponentProperty(ics.PropertyTzoffsetfrom), before.Format("-0700"))
	observance.AddProperty(ics.ComponentProperty(ics.PropertyTzoffsetto), at.Format("-0700"))
	if rule != "" {
		observance.AddProperty(ics.ComponentPropertyRrule, rule)
	}
	if at.IsDST() {
		out.Components = append(out.Components, &ics.Daylight{ComponentBase: observance})
	} else {
		out.Components = append(out.Components, &ics.Standard{ComponentBase: observance})
	}
}
