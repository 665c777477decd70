package ical

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/postern-mcp/postern/internal/suite/recur"
	"github.com/postern-mcp/postern/internal/suite/when"
)

// maxParts bounds the work of dividing one series.
const maxParts = 50

// divide returns the series in parts. Each change with RANGE=THISANDFUTURE starts one (RFC 5545, section 3.8.4.4).
func (r *series) divide(ranges []source) ([]Event, error) {
	whole := *r.event
	if len(ranges) == 0 || whole.Cancelled {
		return []Event{whole}, nil
	}
	if len(ranges) >= maxParts {
		return nil, errors.New("it changes its later occurrences too many times")
	}
	changes := map[time.Time]Event{whole.Series.First: whole}
	for _, occurrence := range ranges {
		date, changed, err := r.change(occurrence)
		if err != nil {
			return nil, err
		}
		if !occurrence.reachesForward() || r.get("RDATE") != nil || !whole.Series.Has(date) {
			return nil, errors.New("it changes a range of occurrences that is not the rest of its rule")
		}
		changes[date] = changed
	}
	// Every RECURRENCE-ID is a date of the rule as it first was, so the series is cut before any part is moved.
	starts := slices.SortedFunc(maps.Keys(changes), time.Time.Compare)
	parts, rest := make([]Event, len(starts)), whole.Series
	for i, date := range starts {
		part := changes[date]
		if part.UID, part.Calendar, part.Part, part.Series = whole.UID, whole.Calendar, i, rest; i+1 < len(starts) {
			part.Series, rest = rest.Split(starts[i+1])
		}
		if part.Cancelled {
			part.Series = recur.Series{}
		} else if err := r.fill(&part); err != nil {
			return nil, err
		}
		parts[i] = part
	}
	return parts, nil
}

func (s source) reachesForward() bool {
	return strings.EqualFold(parameter(s.get("RECURRENCE-ID"), "RANGE"), "THISANDFUTURE")
}

// fill gives a part its share of the series' exceptions, and moves its dates as far as its start has moved.
func (r *series) fill(part *Event) error {
	if !part.AllDay && !r.event.AllDay {
		part.Start, part.End = part.Start.In(r.zone), part.End.In(r.zone)
	}
	planned := part.Series
	moved := when.Date(part.Start).Sub(planned.First)
	var ok bool
	if part.Series, ok = planned.Shift(int(moved / when.Day)); !ok {
		return errors.New("it moves its later occurrences to days that no rule gives")
	}
	holds := func(date time.Time) bool {
		return !date.Before(planned.First) && (planned.Last.IsZero() || !date.After(planned.Last))
	}
	part.Skipped, part.Exceptions = nil, nil
	for _, date := range r.event.Skipped {
		if holds(date) {
			part.Skipped = append(part.Skipped, date.Add(moved))
		}
	}
	for _, exception := range r.event.Exceptions {
		if exception.Replaces.IsZero() && part.Part == 0 {
			part.Exceptions = append(part.Exceptions, exception)
		} else if holds(exception.Replaces) {
			exception.Replaces = exception.Replaces.Add(moved)
			part.Exceptions = append(part.Exceptions, exception)
		}
	}
	return nil
}
