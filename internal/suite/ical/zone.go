package ical

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	ics "github.com/arran4/golang-ical"

	"github.com/postern-mcp/postern/internal/suite/recur"
	"github.com/postern-mcp/postern/internal/suite/when"
)

// calendar is what a VCALENDAR's events share.
type calendar struct {
	name  string
	owner Owner
	// cancels marks a file that withdraws its events.
	cancels bool
	// zone is for times that name none.
	zone        *time.Location
	definitions map[string]*component
	named       map[string]*time.Location
	recognised  map[zoneYear]*time.Location
}

type zoneYear struct {
	id   string
	year int
}

func newCalendar(root *component, owner Owner) *calendar {
	c := &calendar{
		name: root.text("X-WR-CALNAME"), owner: owner, cancels: root.is("METHOD", "CANCEL"), zone: cmp.Or(zoneNamed(root.text("X-WR-TIMEZONE")), owner.Zone),
		definitions: map[string]*component{}, named: map[string]*time.Location{}, recognised: map[zoneYear]*time.Location{},
	}
	for _, child := range root.children {
		if child.name == "VTIMEZONE" {
			c.definitions[child.text("TZID")] = child
		}
	}
	return c
}

// Apple starts a birthday without a year in unknownYear. Like it, leapYear has every day.
const unknownYear, leapYear = 1604, 1904

// moment is a DATE or a DATE-TIME.
type moment struct {
	time.Time
	// wall is the time as it was written.
	wall     time.Time
	dateOnly bool
	// floating is set if the time named no zone.
	floating bool
}

// dateIn returns the date that at names in a series whose times are in zone.
func (at moment) dateIn(allDay bool, zone *time.Location) time.Time {
	switch {
	case at.dateOnly, allDay && at.wall.Equal(at.wall.Truncate(when.Day)):
		return at.wall
	case allDay:
		return at.UTC().Round(when.Day) // midnight in a zone that is not named
	case at.floating:
		return when.Date(at.wall)
	}
	return when.Date(at.In(zone))
}

// moment reads one value of a property. The zone of a series has to be right from now on, and that of a single event when it took place.
func (c *calendar) moment(property *ics.BaseProperty, value string, recurs bool) (moment, error) {
	return c.read(property, value, c.zone, recurs)
}

// momentOr is moment with another zone for a time that names none.
func (c *calendar) momentOr(property *ics.BaseProperty, value string, zone *time.Location) (moment, error) {
	return c.read(property, value, zone, false)
}

func (c *calendar) read(property *ics.BaseProperty, value string, zone *time.Location, recurs bool) (moment, error) {
	value, inUTC := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(value)), "Z")
	layout := recur.WallLayout
	if len(value) == len(recur.DateLayout) {
		layout = recur.DateLayout
	}
	wall, err := time.Parse(layout, value)
	if layout == recur.DateLayout && err == nil && wall.Year() == unknownYear {
		wall = wall.AddDate(leapYear-unknownYear, 0, 0)
	}
	if err != nil || wall.Year() < when.FirstYear || wall.Year() > when.LastYear {
		return moment{}, fmt.Errorf("%.40q is not a date from %d to %d", value, when.FirstYear, when.LastYear)
	}
	if inUTC || layout == recur.DateLayout {
		return moment{Time: wall, wall: wall, dateOnly: layout == recur.DateLayout}, nil
	}
	id := strings.TrimSpace(parameter(property, "TZID"))
	if id != "" {
		years := []int{wall.Year(), c.owner.Now.Year()}
		if recurs {
			slices.Reverse(years)
		}
		if zone = c.zoneCalled(id, years); zone == nil {
			return moment{}, fmt.Errorf("its time zone, %.60q, is not a known one", id)
		}
	}
	return moment{Time: when.At(wall, zone), wall: wall, floating: id == ""}, nil
}

func (c *calendar) zoneCalled(id string, years []int) *time.Location {
	if _, tried := c.named[id]; !tried {
		c.named[id] = zoneNamed(id)
	}
	if c.named[id] != nil || c.definitions[id] == nil {
		return c.named[id]
	}
	for _, year := range years {
		key := zoneYear{id, year}
		if _, tried := c.recognised[key]; !tried {
			c.recognised[key] = recognise(c.definitions[id], year, c.zone)
		}
		if zone := c.recognised[key]; zone != nil {
			return zone
		}
	}
	return nil
}

// zoneNamed knows IANA's names, also behind a prefix such as /mozilla.org/20050126_1/, and those of Windows.
func zoneNamed(id string) *time.Location {
	if zone := ics.WindowsTimezoneToIANA(id); zone != nil {
		id = zone.String()
	}
	for found := true; found; _, id, found = strings.Cut(id, "/") {
		if zone, err := when.Zone("", id); err == nil {
			return zone
		}
	}
	return nil
}

// candidates are the zones that a definition may stand for, the best known first.
var candidates = sync.OnceValue(func() []*time.Location {
	names := when.ZoneNames()
	for hours := -14; hours <= 12; hours++ {
		names = append(names, fmt.Sprintf("Etc/GMT%+d", hours))
	}
	var main, others []*time.Location
	for _, name := range names {
		if zone, err := when.Zone("", name); err != nil {
			continue
		} else if _, ok := ics.IANAToWindowsTimezone(zone); ok {
			main = append(main, zone)
		} else {
			others = append(others, zone)
		}
	}
	return append(main, others...)
})

// change is a moment from which a zone has an offset, in seconds east of UTC.
type change struct {
	at     time.Time
	offset int
}

// recognise returns a real zone whose clocks agree with a VTIMEZONE throughout a year, or nil. It prefers the
// usual zone, then one whose city the definition names, as in "(UTC+01:00) Amsterdam, Berlin, Bern, Rome".
func recognise(definition *component, year int, usual *time.Location) *time.Location {
	changes := changesOf(definition, year)
	if len(changes) == 0 {
		return nil
	}
	var probes []time.Time
	for month := time.January; month <= time.December; month++ {
		probes = append(probes, time.Date(year, month, 15, 12, 0, 0, 0, time.UTC))
	}
	for _, c := range changes {
		if c.at.Year() == year {
			probes = append(probes, c.at.Add(-time.Minute), c.at.Add(time.Minute))
		}
	}
	agrees := func(zone *time.Location) bool {
		return !slices.ContainsFunc(probes, func(probe time.Time) bool {
			next, _ := slices.BinarySearchFunc(changes, probe, func(c change, t time.Time) int { return c.at.Compare(t) })
			_, offset := probe.In(zone).Zone()
			return offset != changes[max(next-1, 0)].offset
		})
	}
	if agrees(usual) {
		return usual
	}
	var found *time.Location
	id := definition.text("TZID")
	for _, zone := range candidates() {
		city := strings.ReplaceAll(zone.String()[strings.LastIndex(zone.String(), "/")+1:], "_", " ")
		if (found == nil || strings.Contains(id, city)) && agrees(zone) {
			if found = zone; strings.Contains(id, city) {
				break
			}
		}
	}
	return found
}

// changesOf returns, in order, enough of a VTIMEZONE's changes to tell its offset at any time in a year.
func changesOf(definition *component, year int) (changes []change) {
	end := time.Date(year, time.December, 31, 0, 0, 0, 0, time.UTC)
	for _, observance := range definition.children {
		before, okBefore := readOffset(observance.text("TZOFFSETFROM"))
		offset, ok := readOffset(observance.text("TZOFFSETTO"))
		first, err := time.Parse(recur.WallLayout, observance.text("DTSTART"))
		if !okBefore || !ok || err != nil {
			return nil
		}
		for _, wall := range onsets(observance, first, end) {
			changes = append(changes, change{wall.Add(-time.Duration(before) * time.Second), offset})
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return a.at.Compare(b.at) })
	return changes
}

func onsets(observance *component, first, end time.Time) []time.Time {
	walls := []time.Time{first}
	for _, property := range observance.all("RDATE") {
		for value := range strings.SplitSeq(property.Value, ",") {
			if wall, err := time.Parse(recur.WallLayout, value); err == nil {
				walls = append(walls, wall)
			}
		}
	}
	if rule, err := recur.Parse(observance.text("RRULE"), recur.Start{Time: first}); err == nil {
		if !rule.Last.IsZero() && rule.Last.Before(end) {
			end = rule.Last
		}
		for date := range rule.Dates(end.AddDate(-2, 0, 0), end) {
			walls = append(walls, recur.Start{Time: first}.On(date))
		}
	}
	return walls
}

func readOffset(text string) (seconds int, ok bool) {
	read, err := time.Parse("-070000", (text + "0000000")[:7])
	_, seconds = read.Zone()
	return seconds, err == nil
}
