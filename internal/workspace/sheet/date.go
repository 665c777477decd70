package sheet

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// DateOrder is the order of day, month and year in a date of numbers. The zero value leaves it to the column.
type DateOrder string

// The date orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	YearFirst  DateOrder = "ymd"
)

// DateOrders returns every date order.
func DateOrders() []DateOrder { return []DateOrder{DayFirst, MonthFirst, YearFirst} }

const (
	maxDateLength = 80
	spelledOut    = "2 January 2006"
)

// Dates reads one column of dates or times. Show it every cell with Observe before the first
// Date or Time, because 03/04/2026 is settled by a 25/04/2026 anywhere in its column.
type Dates struct {
	Order DateOrder
	// Zone is where the times without an offset were read off the clock. Without it they are refused.
	Zone *time.Location
	poll poll
}

// Observe takes a cell as evidence of the date order.
func (d *Dates) Observe(line int, cell string) {
	if s, ok := parseStamp(cell); ok && !s.certain {
		d.poll.vote(line, s.days[0].ok, s.days[1].ok, s.days[2].ok)
	}
}

// Date returns the day that a cell names, as 2006-01-02. A time beside it is left off.
func (d *Dates) Date(cell string) (string, error) {
	day, _, err := d.read(cell)
	return day.Format(time.DateOnly), err
}

// Time returns the moment that a cell names. A day alone stands for its start.
func (d *Dates) Time(cell string) (time.Time, error) {
	day, at, err := d.read(cell)
	if err != nil {
		return time.Time{}, err
	}
	return at.on(day, d.Zone, cell)
}

func (d *Dates) read(cell string) (time.Time, clock, error) {
	s, ok := parseStamp(cell)
	if !ok {
		return time.Time{}, clock{}, notADate(cell)
	}
	if s.certain {
		return s.days[0].value, s.clock, nil
	}
	days, witness := settle(&d.poll, slices.Index(DateOrders(), d.Order), s.days[:]...)
	var err error
	switch {
	case len(days) == 1:
		return days[0], s.clock, nil
	case len(days) > 1:
		err = invalid("%q could be %s or %s, and its column does not say which. Set the date order.",
			cell, days[0].Format(spelledOut), days[1].Format(spelledOut)).On(DateOrderSetting)
	case d.Order != "":
		err = invalid("%q is not a date in the date order that is set, %s.", cell, d.Order).On(DateOrderSetting)
	default:
		err = invalid("%q has day and month in another order than line %d. Use one throughout the column.", cell, witness)
	}
	return time.Time{}, clock{}, err
}

var serialDate = regexp.MustCompile(`^\d{5}([.,]\d+)?$`)

func notADate(cell string) error {
	if serialDate.MatchString(cell) {
		// Workbooks count from 1900 or from 1904, and a CSV does not say which.
		return invalid("%q looks like a spreadsheet's number for a day. Format the column as dates, and save the file again.", cell)
	}
	return invalid("%q is not a date. Write it like 2026-03-25, with the year in full.", Excerpt(cell))
}

// stamp is a date taken apart.
type stamp struct {
	// days holds the day that it names in each of DateOrders.
	days [3]reading[time.Time]
	// certain marks a form that has one order wherever it is used. Its day is days[0].
	certain bool
	clock   clock
}

var (
	dateWords = regexp.MustCompile(`\d+|\pL+`)
	// fillers are the words that a date can do without.
	fillers = regexp.MustCompile(`^(st|nd|rd|th|of|at|de|er|年|月|日|년|월|일|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?)$`)
)

func parseStamp(cell string) (stamp, bool) {
	if day, err := time.Parse(time.DateOnly, cell); err == nil {
		return certainly(reading[time.Time]{day, true}, clock{})
	}
	if len(cell) > maxDateLength {
		return stamp{}, false
	}
	date, at, ok := cutClock(strings.ToLower(plainly(cell)))
	if !ok || strings.ContainsAny(date, "<>~?+:") {
		return stamp{}, false
	}
	words := slices.DeleteFunc(dateWords.FindAllString(date, -1), fillers.MatchString)
	if len(words) == 1 && len(words[0]) == len("20060102") {
		words = []string{words[0][:4], words[0][4:6], words[0][6:]}
	}
	if len(words) != 3 {
		return stamp{}, false
	}
	a, b, c := words[0], words[1], words[2]
	switch {
	case isNotDigit(rune(a[0])):
		return certainly(dayOf(c, a, b), at)
	case len(a) == 4:
		return certainly(dayOf(a, b, c), at)
	case isNotDigit(rune(b[0])):
		return certainly(dayOf(c, b, a), at)
	}
	s := stamp{days: [3]reading[time.Time]{dayOf(c, b, a), dayOf(c, a, b), dayOf(a, b, c)}, clock: at}
	return s, s.days[0].ok || s.days[1].ok || s.days[2].ok
}

func certainly(day reading[time.Time], at clock) (stamp, bool) {
	return stamp{days: [3]reading[time.Time]{day}, certain: true, clock: at}, day.ok
}

func dayOf(year, month, day string) reading[time.Time] {
	y, m := yearOf(year), monthOf(month)
	d, _ := strconv.Atoi(day)
	date := time.Date(y, m, d, 0, 0, 0, 0, time.UTC)
	return reading[time.Time]{value: date, ok: y > 0 && len(day) <= 2 && date.Month() == m && date.Day() == d}
}

// yearOf returns 0 for what is no year, and for 40 to 69: a birthday in one century, the end of a lease in the next.
func yearOf(word string) int {
	switch year, err := strconv.Atoi(word); {
	case err != nil:
	case len(word) == 4 && year >= 1000:
		return year
	case len(word) == 2 && year < 40:
		return 2000 + year
	case len(word) == 2 && year >= 70:
		return 1900 + year
	}
	return 0
}

// monthNames are in English, German, French, Spanish, Italian, Portuguese and Dutch.
var monthNames = [12]string{
	" january januar jänner janvier enero gennaio janeiro januari",
	" february februar février febrero febbraio fevereiro februari",
	" march märz mrz mars marzo março maart mrt",
	" april avril abril aprile",
	" may mai mayo maggio maio mei",
	" june juni juin junio giugno junho",
	" july juli juillet julio luglio julho",
	" august août agosto augustus",
	" september septembre septiembre settembre setembro",
	" october oktober octobre octubre ottobre outubro",
	" november novembre noviembre novembro",
	" december dezember décembre diciembre dicembre dezembro",
}

// monthOf reads a number, or at least three letters that start the name of one month only. Otherwise it returns 0.
func monthOf(word string) time.Month {
	if len(word) <= 2 {
		n, _ := strconv.Atoi(word)
		return time.Month(n)
	}
	var found time.Month
	for i, names := range monthNames {
		if strings.Contains(names, " "+word) {
			if found != 0 {
				return 0
			}
			found = time.Month(i + 1)
		}
	}
	return found
}
