// Package ical reads the iCalendar files that calendars export, and writes the feeds that they subscribe to (RFC 5545).
package ical

import (
	"time"

	"github.com/postern-mcp/postern/internal/suite/recur"
)

// Event is a VEVENT, with everything that shares its UID.
type Event struct {
	UID                               string
	Title, Description, Location, URL string
	// Start is in the zone that a series keeps to. An all-day event runs from one midnight in UTC to another.
	Start, End time.Time
	AllDay     bool
	// Free marks an event that leaves its time available.
	Free      bool
	Cancelled bool

	Series recur.Series
	// Skipped are the dates of Series that do not take place as its rule says.
	Skipped []time.Time
	// Exceptions take the place of skipped dates, or add to the series.
	Exceptions []Event
	// Replaces is the skipped date that an exception stands for, or zero.
	Replaces time.Time

	// Lone is set on a read occurrence that came without its series. It then has a UID of its own.
	Lone *Lone

	// Part counts the times before this that a read series changed for all its later occurrences. Each part is an Event.
	Part int
	// Calendar is the name of the calendar that a read event came from.
	Calendar string
	// Modified and Sequence tell a subscriber that a written event has changed.
	Modified time.Time
	Sequence int
}

// Lone says which occurrence of which series an event is.
type Lone struct {
	SeriesUID string
	original  moment
}

// Date returns the date that the occurrence has in its series, whose times are in zone.
func (l Lone) Date(allDay bool, zone *time.Location) time.Time {
	return l.original.dateIn(allDay, zone)
}

func (e Event) start() recur.Start { return recur.Start{Time: e.Start, AllDay: e.AllDay} }
