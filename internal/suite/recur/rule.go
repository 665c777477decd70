// Package recur checks recurrence rules (RFC 5545, section 3.3.10) and expands them.
//
// A series occurs at most once a day, always at the same time on its own clock. So
// a rule yields dates, each a midnight in UTC, and changes of the clocks cannot reach it.
package recur

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/teambition/rrule-go"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/when"
)

// The limits of a rule.
const (
	MaxCount    = 5000
	MaxInterval = 1000
	MaxLength   = 250
)

// The forms of a date and of a time in iCalendar.
const (
	DateLayout = "20060102"
	WallLayout = "20060102T150405"
	UTCLayout  = WallLayout + "Z"
)

// Field is the input that every refusal blames.
const Field = "recurrence"

// Series is a checked rule, with the dates that bound it. The zero Series does not recur.
type Series struct {
	// Rule is an RRULE's value, in which any UNTIL is a date.
	Rule  string
	First time.Time
	// Last is zero for a series without an end. None of its dates is later.
	Last time.Time
}

// Start is when a series begins.
type Start struct {
	// Time is in the zone that the series keeps to.
	Time   time.Time
	AllDay bool
}

func refuse(format string, args ...any) *fault.Error {
	return fault.New(fault.ValueInvalid, Field+": "+format, args...).On(Field).
		Expecting("an RRULE that repeats at most daily, such as FREQ=WEEKLY;BYDAY=MO,WE;COUNT=10 or FREQ=MONTHLY;BYDAY=-1FR;UNTIL=20271231.")
}

// Parse reads a rule that applies from start. The series' First is its first date from then on, which need not be start's own.
func Parse(text string, start Start) (Series, error) {
	parts, err := tidy(text, start)
	if err != nil {
		return Series{}, err
	}
	s := Series{Rule: strings.Join(parts, ";"), First: when.Date(start.Time)}
	options, err := rrule.StrToROption(s.Rule)
	if err == nil {
		_, err = rrule.NewRRule(*options)
	}
	if err != nil {
		return Series{}, refuse("%.100s.", err)
	}
	if err := check(options); err != nil {
		return Series{}, err
	}
	if options.Until.Year() <= when.LastYear {
		s.Last = options.Until
	}
	var first time.Time
	count := 0
	for date := range s.Dates(s.First, horizon) {
		if count++; count == 1 {
			first = date
		}
		if options.Count > 0 {
			s.Last = date
		}
		if count >= options.Count {
			break
		}
	}
	if count == 0 {
		return Series{}, refuse("%s gives no date on or after %s.", s.Rule, s.First.Format(time.DateOnly))
	}
	s.First = first
	return s, nil
}

// tidy returns the parts of a rule, without those that only repeat start's time of day.
func tidy(text string, start Start) (parts []string, err error) {
	if len(text) > MaxLength {
		return nil, refuse("a rule may have %d characters.", MaxLength)
	}
	text = strings.TrimPrefix(strings.ToUpper(strings.Join(strings.Fields(text), "")), "RRULE:")
	seen := map[string]bool{}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' }) {
		name, value, _ := strings.Cut(part, "=")
		if seen[name] {
			return nil, refuse("%s is given twice.", name)
		}
		seen[name] = true
		switch name {
		case "BYHOUR", "BYMINUTE", "BYSECOND":
			layout := map[string]string{"BYHOUR": "15", "BYMINUTE": "04", "BYSECOND": "05"}[name]
			if strings.TrimLeft(value, "0") != strings.TrimLeft(start.Time.Format(layout), "0") {
				return nil, refuse("%s is refused: an event occurs at most once a day, at the time of its start.", part)
			}
			continue
		case "UNTIL":
			last, err := lastDate(value, start)
			if err != nil {
				return nil, err
			}
			part = "UNTIL=" + last.Format(DateLayout)
		case "COUNT", "INTERVAL":
			if strings.TrimLeft(value, "+0") == "" || value[0] == '-' {
				return nil, refuse("%s must be at least 1.", name)
			}
		case "FREQ", "WKST", "BYDAY", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO", "BYMONTH", "BYSETPOS":
		default:
			return nil, refuse("%.40q is no part of a rule.", part)
		}
		parts = append(parts, part)
	}
	if seen["COUNT"] && seen["UNTIL"] {
		return nil, refuse("give COUNT or UNTIL, not both.")
	}
	return parts, nil
}

// lastDate returns the last date on which an occurrence starts no later than until.
func lastDate(until string, start Start) (time.Time, error) {
	text := strings.NewReplacer("-", "", ":", "").Replace(until)
	if date, err := time.Parse(DateLayout, text); err == nil && date.Year() >= when.FirstYear {
		return date, nil
	}
	limit, err := time.Parse(WallLayout, strings.TrimSuffix(text, "Z"))
	if err != nil || limit.Year() < when.FirstYear {
		return time.Time{}, refuse("UNTIL=%.20s is not a real date.", until)
	}
	zone := start.Time.Location()
	switch inUTC := strings.HasSuffix(text, "Z"); {
	case start.AllDay && inUTC && limit.Second() == 59:
		// The end of the last day, in a zone that the rule does not name.
		return limit.Round(when.Day).Add(-when.Day), nil
	case start.AllDay && inUTC:
		return limit.Round(when.Day), nil
	case !inUTC:
		limit = when.At(limit, zone)
	}
	date := when.Date(limit.In(zone))
	if start.On(date).After(limit) {
		date = date.Add(-when.Day)
	}
	return date, nil
}

// On returns when the occurrence on a date starts.
func (s Start) On(date time.Time) time.Time {
	first := when.Date(s.Time)
	if date.Equal(first) {
		return s.Time // which may be the second of two times that look the same
	}
	return when.At(date.Add(when.Wall(s.Time).Sub(first)), s.Time.Location())
}

func check(options *rrule.ROption) error {
	switch {
	case options.Freq > rrule.DAILY:
		return refuse("FREQ=%v expands without useful bound: an event occurs at most once a day.", options.Freq)
	case options.Count > MaxCount:
		return refuse("COUNT may be at most %d.", MaxCount)
	case options.Interval > MaxInterval:
		return refuse("INTERVAL may be at most %d.", MaxInterval)
	}
	inMonth := options.Freq == rrule.MONTHLY || len(options.Bymonth) > 0
	numbered := func(day rrule.Weekday) bool { return day.N() != 0 }
	for _, day := range options.Byweekday {
		switch {
		case numbered(day) && options.Freq > rrule.MONTHLY:
			return refuse("BYDAY=%v needs FREQ=MONTHLY or FREQ=YEARLY.", day)
		case inMonth && max(day.N(), -day.N()) > 5:
			return refuse("no month has BYDAY=%v.", day)
		case !numbered(day) && slices.ContainsFunc(options.Byweekday, numbered):
			// The library would take only the days that are both.
			return refuse("BYDAY cannot mix numbered days with plain ones.")
		}
	}
	return nil
}

// Split returns the series before one of its dates, and from that date on.
func (s Series) Split(date time.Time) (earlier, rest Series) {
	earlier, rest = s, s
	earlier.Last, rest.First = date.Add(-when.Day), date
	earlier.Rule = s.Until(earlier.Last.Format(DateLayout))
	if count := countPart.FindString(s.Rule); count != "" {
		rest.Rule = strings.Replace(s.Rule, count, "COUNT="+strconv.Itoa(len(slices.Collect(rest.Dates(date, horizon)))), 1)
	}
	return earlier, rest
}

var countPart = regexp.MustCompile(`COUNT=\+?\d+`)

// Until returns the rule with its COUNT or UNTIL replaced by the given UNTIL.
func (s Series) Until(value string) string {
	parts := slices.DeleteFunc(strings.Split(s.Rule, ";"), func(part string) bool {
		return strings.HasPrefix(part, "COUNT=") || strings.HasPrefix(part, "UNTIL=")
	})
	return strings.Join(append(parts, "UNTIL="+value), ";")
}

var (
	dayPart     = regexp.MustCompile(`MO|TU|WE|TH|FR|SA|SU`)
	dayInitials = []string{"MO", "TU", "WE", "TH", "FR", "SA", "SU"}
)

// Shift returns the series with each of its dates some days later, if a rule can say that.
func (s Series) Shift(days int) (shifted Series, ok bool) {
	if days == 0 {
		return s, true
	}
	shifted = Series{First: s.First.AddDate(0, 0, days)}
	if !s.Last.IsZero() {
		shifted.Last = s.Last.AddDate(0, 0, days)
	}
	parts := strings.Split(s.Rule, ";")
	byMonths := slices.Contains(parts, "FREQ=MONTHLY") || slices.Contains(parts, "FREQ=YEARLY")
	const inEveryMonth = 28
	if byMonths && (s.First.Day()+days != shifted.First.Day() || max(s.First.Day(), shifted.First.Day()) > inEveryMonth) {
		return Series{}, false
	}
	if !byMonths && !strings.Contains(s.Rule, "WKST=") {
		parts = append(parts, "WKST=MO") // the weeks that an interval counts move too
	}
	for i, part := range parts {
		switch name, value, _ := strings.Cut(part, "="); {
		case name == "UNTIL" && !s.Last.IsZero():
			parts[i] = "UNTIL=" + shifted.Last.Format(DateLayout)
		case name == "WKST", name == "BYDAY" && !byMonths:
			parts[i] = name + "=" + dayPart.ReplaceAllStringFunc(value, func(day string) string {
				return dayInitials[(slices.Index(dayInitials, day)+days%7+7)%7]
			})
		case byMonths && part == "BYMONTHDAY="+strconv.Itoa(s.First.Day()):
			parts[i] = "BYMONTHDAY=" + strconv.Itoa(shifted.First.Day())
		case strings.HasPrefix(name, "BY") && (name != "BYMONTH" || !byMonths):
			return Series{}, false
		}
	}
	shifted.Rule = strings.Join(parts, ";")
	return shifted, true
}
