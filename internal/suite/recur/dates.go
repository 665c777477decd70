package recur

import (
	"iter"
	"time"

	"github.com/teambition/rrule-go"

	"github.com/postern-mcp/postern/internal/suite/when"
)

// horizon is the last date of any series.
var horizon = time.Date(when.LastYear, time.December, 31, 0, 0, 0, 0, time.UTC)

// ahead is how many years later the library is asked. It seeks a next date until the year 9999, which
// for a rule that has none takes millions of steps from today. The calendar repeats every 400 years.
const ahead = 19 * 400

var weekdays = [...]rrule.Weekday{rrule.SU, rrule.MO, rrule.TU, rrule.WE, rrule.TH, rrule.FR, rrule.SA}

// Dates yields the series' dates in order, from one date to another, both included.
// Its cost does not depend on how long ago the series began.
func (s Series) Dates(from, to time.Time) iter.Seq[time.Time] {
	if from.Before(s.First) {
		from = s.First
	}
	for _, limit := range []time.Time{s.Last, horizon} {
		if !limit.IsZero() && limit.Before(to) {
			to = limit
		}
	}
	return func(yield func(time.Time) bool) {
		options, err := rrule.StrToROption(s.Rule)
		if err != nil || to.Before(from) {
			return
		}
		pin(options, s.First)
		options.Count, options.Until = 0, to.AddDate(ahead, 0, 0)
		options.Dtstart = periodBefore(options, s.First, from).AddDate(ahead, 0, 0)
		rule, err := rrule.NewRRule(*options)
		if err != nil {
			return
		}
		next := rule.Iterator()
		for date, ok := next(); ok; date, ok = next() {
			if date = date.AddDate(-ahead, 0, 0); !date.Before(from) && !yield(date) {
				return
			}
		}
	}
}

// Has reports whether date is one of the series'.
func (s Series) Has(date time.Time) bool {
	for range s.Dates(date, date) {
		return true
	}
	return false
}

// pin writes out what a rule takes from its first date, so that it can start from another.
func pin(options *rrule.ROption, first time.Time) {
	if len(options.Byweekno)+len(options.Byyearday)+len(options.Bymonthday)+len(options.Byweekday) > 0 {
		return
	}
	if options.Freq == rrule.YEARLY && len(options.Bymonth) == 0 {
		options.Bymonth = []int{int(first.Month())}
	}
	if options.Freq == rrule.WEEKLY {
		options.Byweekday = []rrule.Weekday{weekdays[first.Weekday()]}
	} else if options.Freq != rrule.DAILY {
		options.Bymonthday = []int{first.Day()}
	}
}

// periodBefore returns the first day of the last year, month, week or day up to from that the rule's interval does not pass over.
func periodBefore(options *rrule.ROption, first, from time.Time) time.Time {
	whole := func(elapsed, unit int) int { return elapsed - elapsed%(unit*max(options.Interval, 1)) }
	daysSince := func(date time.Time) int { return int((from.Unix() - date.Unix()) / int64(when.Day.Seconds())) }
	years := from.Year() - first.Year()
	switch options.Freq {
	case rrule.YEARLY:
		return time.Date(first.Year()+whole(years, 1), time.January, 1, 0, 0, 0, 0, time.UTC)
	case rrule.MONTHLY:
		months := whole(years*12+int(from.Month()-first.Month()), 1)
		return time.Date(first.Year(), first.Month()+time.Month(months), 1, 0, 0, 0, 0, time.UTC)
	case rrule.WEEKLY:
		// The library counts from Monday, and time from Sunday.
		week := first.AddDate(0, 0, -((int(first.Weekday()) + 13 - options.Wkst.Day()) % 7))
		return week.AddDate(0, 0, whole(daysSince(week), 7))
	default:
		return first.AddDate(0, 0, whole(daysSince(first), 1))
	}
}
