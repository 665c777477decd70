package sheet

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zone files
)

// clock is a time of day as it was written. The zero clock is midnight in no stated zone.
type clock struct {
	sinceMidnight time.Duration
	zone          *time.Location
	// zoneName is an abbreviation such as CST, which several zones share.
	zoneName string
}

var clockParts = regexp.MustCompile(
	`(?:t|[ ,]+)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(?:([ap])\.? ?m\.?)? ?(?:(z|utc|gmt)|([a-z]{3,4}))? ?(?:([+-])(\d{1,2}):?(\d\d)?)?$`)

// cutClock splits a time off the end of lower-case text, and reports false if it is an impossible one.
func cutClock(text string) (date string, at clock, ok bool) {
	parts := clockParts.FindStringSubmatch(text)
	if parts == nil {
		return text, clock{}, true
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(parts[i])
		return n
	}
	hour, minute, second := number(1), number(2), number(3)
	ok = hour < 24 && minute < 60 && second < 60 && number(9) < 24 && number(10) < 60
	if half := parts[5]; half != "" {
		ok = ok && hour >= 1 && hour <= 12
		if hour %= 12; half == "p" {
			hour += 12
		}
	}
	parts[4] = (parts[4] + "000000000")[:9]
	at = clock{sinceMidnight: time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(number(4)), zoneName: parts[7]}
	if parts[6] != "" || parts[8] != "" {
		offset := number(9)*3600 + number(10)*60
		if parts[8] == "-" {
			offset = -offset
		}
		at.zone, at.zoneName = time.FixedZone("", offset), ""
	}
	return strings.TrimSuffix(text, parts[0]), at, ok
}

// on returns the one moment at which clocks show c on the given day, in c's own zone or else in fallback.
func (c clock) on(day time.Time, fallback *time.Location, cell string) (time.Time, error) {
	zone := cmp.Or(c.zone, fallback)
	if zone == nil {
		return time.Time{}, invalid("%q has no offset from UTC. Set the time zone.", cell).On(TimeZoneSetting)
	}
	wall := day.Add(c.sinceMidnight)
	var found time.Time
	// The offsets of the day before and the day after differ only if the clocks change.
	for _, near := range []time.Time{wall.AddDate(0, 0, -1), wall.AddDate(0, 0, 1)} {
		_, offset := near.In(zone).Zone()
		moment := wall.Add(-time.Duration(offset) * time.Second)
		if name, actual := moment.In(zone).Zone(); actual != offset || c.zoneName != "" && !strings.EqualFold(name, c.zoneName) {
			continue
		}
		if !found.IsZero() && !found.Equal(moment) {
			return time.Time{}, invalid("%q came twice in %s, when the clocks went back. Add its offset, such as +01:00.", cell, zone)
		}
		found = moment
	}
	if found.IsZero() {
		return time.Time{}, invalid("Clocks in %s never showed %q. Check the time zone, or add an offset such as +01:00.", zone, cell).On(TimeZoneSetting)
	}
	return found, nil
}
