package recur

import (
	"fmt"
	"strings"
	"time"

	"github.com/teambition/rrule-go"
)

var ordinals = map[int]string{1: "the first ", 2: "the second ", 3: "the third ", 4: "the fourth ", -1: "the last ", 0: ""}

// Describe puts the usual rules in words, such as "Every 2 weeks on Monday, 10 times". It gives any other as it is.
func (s Series) Describe() string {
	options, err := rrule.StrToROption(s.Rule)
	if err != nil || len(options.Bysetpos)+len(options.Bymonth)+len(options.Bymonthday)+len(options.Byyearday)+len(options.Byweekno) > 0 {
		return s.Rule
	}
	unit := [...]string{rrule.YEARLY: "year", rrule.MONTHLY: "month", rrule.WEEKLY: "week", rrule.DAILY: "day"}[options.Freq]
	text := "Every " + unit
	if options.Interval > 1 {
		text = fmt.Sprintf("Every %d %ss", options.Interval, unit)
	}
	var days []string
	for _, day := range options.Byweekday {
		ordinal, ok := ordinals[day.N()]
		if !ok {
			return s.Rule
		}
		days = append(days, ordinal+time.Weekday((day.Day()+1)%7).String())
	}
	if listed := strings.Join(days, ", "); listed == "Monday, Tuesday, Wednesday, Thursday, Friday" {
		text += " from Monday to Friday"
	} else if listed != "" {
		text += " on " + listed
	}
	switch {
	case options.Count == 1:
		text += ", once"
	case options.Count > 1:
		text += fmt.Sprintf(", %d times", options.Count)
	case !s.Last.IsZero():
		text += ", until " + s.Last.Format("Jan 2, 2006")
	}
	return text
}
