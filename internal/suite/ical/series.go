package ical

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"

	"github.com/postern-mcp/postern/internal/suite/recur"
	"github.com/postern-mcp/postern/internal/suite/when"
)

// series gathers the recurrence of one event.
type series struct {
	source
	event *Event
	// zone is the one that the event's dates are in.
	zone *time.Location
	// exceptions are by the date that they were first planned for.
	exceptions map[time.Time][]Event
}

// addRecurrence gives e its rule, its extra and excluded dates, and its changed occurrences.
func (s source) addRecurrence(e *Event, changed []source) (*series, error) {
	if len(s.all("RRULE")) > 1 || s.get("EXRULE") != nil {
		return nil, errors.New("it has more than one recurrence rule")
	}
	start, err := s.in.moment(s.get("DTSTART"), s.text("DTSTART"), s.get("RRULE") != nil)
	if err != nil {
		return nil, err
	}
	r := &series{source: s, event: e, zone: start.Location(), exceptions: map[time.Time][]Event{}}
	if err := r.addRule(start.wall); err != nil {
		return nil, err
	}
	if e.Series.Rule == "" && (s.get("RDATE") != nil || len(changed) > 0) {
		if e.Series, err = recur.Parse("FREQ=DAILY;COUNT=1", e.start()); err != nil {
			return nil, err
		}
	}
	if err := r.eachDate("RDATE", r.addExtra); err != nil {
		return nil, err
	}
	err = r.eachDate("EXDATE", func(at moment, _ string) error {
		r.exceptions[r.dateOf(at)] = nil
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, occurrence := range changed {
		if err := r.addChange(occurrence); err != nil {
			return nil, err
		}
	}
	r.settle()
	return r, nil
}

var countPart = regexp.MustCompile(`COUNT=(\d+)`)

// addRule keeps a start that the rule would not give, as RFC 5545 does: it is the first occurrence, and counts.
func (r *series) addRule(wall time.Time) error {
	e, text := r.event, r.text("RRULE")
	if text == "" {
		return nil
	}
	rule, err := recur.Parse(text, e.start())
	if err != nil && pastUntil(text, wall) {
		e.Cancelled = true // calendars leave a series that ends before it starts when all of it is deleted
		return nil
	}
	if err != nil {
		return err
	}
	first, length := wall.Truncate(when.Day), e.End.Sub(e.Start)
	if e.Series = rule; rule.First.Equal(first) && when.Wall(e.Start).Equal(wall) {
		return nil
	}
	// The start is off the rule, or at a time that the clocks skipped. The series goes on from its next date.
	stray := *e
	stray.Series, e.Series = recur.Series{}, recur.Series{}
	if parts := countPart.FindStringSubmatch(rule.Rule); parts != nil {
		count, _ := strconv.Atoi(parts[1])
		if count == 1 {
			return nil
		}
		rule.Rule = strings.Replace(rule.Rule, parts[0], "COUNT="+strconv.Itoa(count-1), 1)
	}
	for next := range rule.Dates(first.Add(when.Day), first.AddDate(recur.MaxInterval, 0, 0)) {
		r.exceptions[first] = []Event{stray}
		e.Start = when.At(next.Add(wall.Sub(first)), e.Start.Location())
		e.End = e.Start.Add(length)
		e.Series, err = recur.Parse(rule.Rule, e.start())
		break
	}
	return err
}

var untilPart = regexp.MustCompile(`(?i)UNTIL=(\d{8})`)

func pastUntil(rule string, start time.Time) bool {
	parts := untilPart.FindStringSubmatch(rule)
	return parts != nil && parts[1] <= start.Format(recur.DateLayout)
}

// eachDate visits the values of every property with a name. A period's end, or its duration, comes with it.
func (r *series) eachDate(name string, visit func(at moment, end string) error) error {
	for _, property := range r.all(name) {
		for value := range strings.FieldsFuncSeq(property.Value, func(r rune) bool { return r == ',' }) {
			value, end, _ := strings.Cut(value, "/")
			at, err := r.in.momentOr(property, value, r.zone)
			if err == nil {
				err = visit(at, end)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *series) dateOf(at moment) time.Time { return at.dateIn(r.event.AllDay, r.zone) }

func (r *series) addExtra(at moment, end string) (err error) {
	extra, date := *r.event, r.dateOf(at)
	extra.Series, extra.Start = recur.Series{}, at.In(r.zone)
	if at.dateOnly || extra.AllDay {
		extra.Start = r.event.start().On(date)
	}
	if r.event.Series.Has(date) && extra.Start.Equal(r.event.start().On(date)) {
		return nil
	}
	switch extra.End = extra.Start.Add(r.event.End.Sub(r.event.Start)); {
	case strings.Contains(end, "P"):
		extra.End, err = after(extra.Start, end)
	case end != "":
		var until moment
		until, err = r.in.momentOr(&ics.BaseProperty{}, end, at.Location())
		extra.End = until.Time
	}
	if _, known := r.exceptions[date]; !known && r.event.Series.Has(date) {
		// The rule's own occurrence stays beside the extra one.
		usual := *r.event
		usual.Series, usual.Start = recur.Series{}, r.event.start().On(date)
		usual.End = usual.Start.Add(r.event.End.Sub(r.event.Start))
		r.exceptions[date] = []Event{usual}
	}
	if r.exceptions[date] = append(r.exceptions[date], extra); len(r.exceptions) > recur.MaxCount || len(r.exceptions[date]) > 24 {
		return errors.New("it lists too many dates")
	}
	return err
}

func (r *series) addChange(occurrence source) error {
	date, changed, err := r.change(occurrence)
	if r.exceptions[date] = nil; !occurrence.is("STATUS", "CANCELLED") {
		r.exceptions[date] = []Event{changed}
	}
	return err
}

// change returns the date that a VEVENT with a RECURRENCE-ID stands for, and what takes place instead.
func (r *series) change(occurrence source) (date time.Time, changed Event, err error) {
	id := occurrence.get("RECURRENCE-ID")
	original, err := occurrence.in.momentOr(id, id.Value, r.zone)
	if err != nil {
		return date, changed, err
	}
	if date = r.dateOf(original); occurrence.is("STATUS", "CANCELLED") {
		return date, Event{Cancelled: true}, nil
	}
	changed, err = occurrence.event()
	// Outlook leaves out what an occurrence shares with its series.
	for name, field := range map[string][2]*string{
		"SUMMARY": {&changed.Title, &r.event.Title}, "LOCATION": {&changed.Location, &r.event.Location}, "DESCRIPTION": {&changed.Description, &r.event.Description},
	} {
		if occurrence.get(name) == nil {
			*field[0] = *field[1]
		}
	}
	return date, changed, err
}

// settle writes the exceptions into the event, in the order of their dates.
func (r *series) settle() {
	e := r.event
	for _, date := range slices.SortedFunc(maps.Keys(r.exceptions), time.Time.Compare) {
		onRule := e.Series.Has(date)
		if onRule {
			e.Skipped = append(e.Skipped, date)
		}
		for i, exception := range r.exceptions[date] {
			if exception.UID = e.UID; onRule && i == 0 {
				exception.Replaces = date
			}
			e.Exceptions = append(e.Exceptions, exception)
		}
	}
}
