package sheet_test

import (
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

// columnCase is a column, with | between its cells, and what its first cell reads as. A refusal starts with "!".
type columnCase struct{ column, want string }

func (tc columnCase) check(t *testing.T, observe func(int, string), read func(string) (string, error)) {
	t.Helper()
	cells := strings.Split(tc.column, "|")
	for i, cell := range cells {
		observe(i+1, cell)
	}
	got, err := read(cells[0])
	if part, refused := strings.CutPrefix(tc.want, "!"); refused {
		if err == nil {
			t.Errorf("%s = %s, want a refusal", tc.column, got)
			return
		}
		wantRefusal(t, err, part)
	} else if err != nil || got != tc.want {
		t.Errorf("%s = %q, %v; want %q", tc.column, got, err, tc.want)
	}
}

func TestNumbers(t *testing.T) {
	t.Parallel()
	for mark, cases := range map[sheet.DecimalMark][]columnCase{
		"": {
			{"1234.50", "1234.50"}, {"1234,50", "1234.50"}, {"1,234.5", "1234.5"}, {"1.234,5", "1234.5"},
			{"1\u00a0234,5", "1234.5"}, {"1’234.5", "1234.5"}, {"1 234", "1234"}, {"12,34,567", "1234567"}, {"1.234.567", "1234567"},
			{"0.125", "0.125"}, {"1234,567", "1234.567"}, {".5", "0.5"}, {"+7", "7"}, {"１２．５", "12.5"}, {"007", "7"},
			{"1.250E+03", "1250"}, {"-1,5e-2", "-0.015"}, {"12345678901234567890.12", "12345678901234567890.12"},
			{"−5", "-5"}, {"5-", "-5"}, {"(1,234.50)", "-1234.50"}, {"($5)", "-5$"}, {"$ (5)", "-5$"}, {"-$5", "-5$"}, {"$-5", "-5$"},
			{"12,50 €", "12.50€"}, {"EUR 12", "12EUR"}, {"$12 CAD", "12CAD"}, {"12,- €", "12€"}, {"kr. 100", "100kr."}, {"Rs.100", "100Rs"},
			{" $-   ", "0$"}, {"-   €", "0€"}, {"CHF –", "0CHF"}, {"-", "!not a number"}, {"$--", "!not a number"},
			{"1.234|7|12.5", "1.234"}, {"1.234|7|12,5", "1234"}, {"1,234|1,000,000", "1234"}, {"1,234|n/a|0,5", "1.234"},
			{"1.234|7", "!could be 1.234 or 1234"}, {"1,000", "!Set the decimal mark"}, {"1.234|1.5|1,5", "!could be"},
			{"1,5|2.5|3.5", "!another decimal mark than line 2"},
			{"n/a", "!not a number"}, {"NaN", "!not a number"}, {"#DIV/0!", "!not a number"}, {"about 5", "!not a number"},
			{"15%", "!not a number"}, {"5k", "!not a number"}, {"5-10", "!not a number"}, {"1,23,4", "!not a number"},
			{"12 34", "!not a number"}, {"--5", "!not a number"}, {"(5", "!not a number"}, {"1e999", "!not a number"},
			{"top 5", "!not a number"}, {"€5 USD", "!not a number"}, {"03.04.2026", "!not a number"},
		},
		sheet.Point: {{"1.234", "1.234"}, {"1,234", "1234"}, {"1,5", "!decimal point"}},
		sheet.Comma: {{"1.234", "1234"}, {"1,234", "1.234"}, {"1.5|2.5", "!decimal comma"}},
	} {
		for _, tc := range cases {
			numbers := sheet.Numbers{Mark: mark}
			tc.check(t, numbers.Observe, func(cell string) (string, error) {
				number, err := numbers.Read(cell)
				return number.Value + number.Unit, err
			})
		}
	}
}

func TestDates(t *testing.T) {
	t.Parallel()
	const day = "2026-04-03"
	for order, cases := range map[sheet.DateOrder][]columnCase{
		"": {
			{"2026-04-03", day}, {"2026/4/3", day}, {"20260403", day}, {"2026年4月3日", day}, {"2026-04-03 23:30", day},
			{"3 Apr 2026", day}, {"03-Apr-26", day}, {"April 3rd, 2026", day}, {"Friday, 3 April 2026", day},
			{"3. April 2026", day}, {"3 de abril de 2026", day}, {"2026-Apr-03", day}, {"Apr 3, 2026 at 2:05 PM PST", day},
			{"03/04/2026|25/04/2026", day}, {"4/3/2026|2026-01-01|4/25/2026", day}, {"03.04.2026|31.01.2026", day},
			{"4/3/26|11/23/26", day}, {"04/04/2026", "2026-04-04"}, {"12/25/99", "1999-12-25"},
			{"03/04/2026|05/06/2026|2026-01-31", "!could be 3 April 2026 or 4 March 2026"},
			{"23/11/26", "!could be 23 November 2026 or 26 November 2023"},
			{"03/04/2026|25/04/2026|04/25/2026", "!Set the date order"},
			{"04/25/2026|25/04/2026|26/04/2026", "!another order than line 2"},
			{"46085", "!Format the column as dates"}, {"2026-02-30", "!not a date"}, {"31/31/2026", "!not a date"},
			{"April 2026", "!not a date"}, {"3 jui 2026", "!not a date"}, {"1/15/55", "!year in full"},
			{"before 3 Apr 2026", "!not a date"}, {"2026-04-03 25:00", "!not a date"}, {"soon", "!not a date"},
		},
		sheet.DayFirst:   {{"03/04/2026", day}, {"2026-04-03", day}, {"04/25/2026", "!date order that is set"}},
		sheet.MonthFirst: {{"04/03/2026", day}, {"3 Apr 2026", day}},
		sheet.YearFirst:  {{"26/04/03", day}},
	} {
		for _, tc := range cases {
			dates := sheet.Dates{Order: order}
			tc.check(t, dates.Observe, dates.Date)
		}
	}
}

func TestTimes(t *testing.T) {
	t.Parallel()
	newYork, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	for zone, cases := range map[*time.Location][]columnCase{
		nil: {
			{"2026-04-03T14:30:00.25Z", "2026-04-03T14:30:00.25Z"}, {"2026-04-03T14:30:00.000+0200", "2026-04-03T12:30:00Z"},
			{"Fri, 03 Apr 2026 14:30:00 GMT", "2026-04-03T14:30:00Z"}, {"2026-04-03 14:30 UTC-5", "2026-04-03T19:30:00Z"},
			{"2026-04-03 14:30", "!Set the time zone"},
		},
		newYork: {
			{"4/23/2026 2:30 PM", "2026-04-23T18:30:00Z"}, {"2026-01-05 12:10 a.m.", "2026-01-05T05:10:00Z"},
			{"2026-01-05", "2026-01-05T05:00:00Z"}, {"2026-01-05 10:00+01:00", "2026-01-05T09:00:00Z"},
			{"2026-11-01 01:30 EST", "2026-11-01T06:30:00Z"}, {"2026-11-01 01:30", "!came twice"},
			{"2026-03-08 02:30", "!never showed"}, {"2026-01-05 10:00 PST", "!never showed"},
		},
	} {
		for _, tc := range cases {
			dates := sheet.Dates{Zone: zone}
			tc.check(t, dates.Observe, func(cell string) (string, error) {
				moment, err := dates.Time(cell)
				return moment.UTC().Format(time.RFC3339Nano), err
			})
		}
	}
}
