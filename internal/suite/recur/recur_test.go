package recur_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/teambition/rrule-go"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/recur"
	"github.com/postern-mcp/postern/internal/suite/when"
)

func startAt(t *testing.T, text, zoneName string) recur.Start {
	t.Helper()
	zone, err := when.Zone("zone", zoneName)
	if err != nil {
		t.Fatal(err)
	}
	moment, err := when.Parse("start", text, zone)
	if err != nil {
		t.Fatal(err)
	}
	return recur.Start{Time: moment.Time, AllDay: moment.DateOnly}
}

func TestSkippingAheadGivesTheDatesThatWalkingDoes(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	patterns := []string{
		"DAILY", "DAILY;BYDAY=MO,FR", "WEEKLY", "WEEKLY;BYDAY=SU,TU", "WEEKLY;BYDAY=SU,TU;WKST=SU", "WEEKLY;BYDAY=MO,SA;WKST=TH",
		"MONTHLY", "MONTHLY;BYMONTHDAY=-1,15", "MONTHLY;BYDAY=-1FR", "MONTHLY;BYDAY=5MO", "MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1",
		"YEARLY", "YEARLY;BYMONTH=1,3", "YEARLY;BYMONTH=11;BYDAY=4TH", "YEARLY;BYWEEKNO=1,20;BYDAY=MO", "YEARLY;BYYEARDAY=60,-1",
	}
	for range 600 {
		text := fmt.Sprintf("FREQ=%s;INTERVAL=%d", patterns[random.IntN(len(patterns))], 1+random.IntN(5))
		if random.IntN(3) == 0 {
			text += fmt.Sprintf(";COUNT=%d", 1+random.IntN(200))
		}
		start := time.Date(2015, 1, 1+random.IntN(1500), 0, 0, 0, 0, time.UTC)
		from := start.AddDate(0, 0, random.IntN(3000)-20)
		to := from.AddDate(0, 0, random.IntN(400))

		series, err := recur.Parse(text, recur.Start{Time: start})
		if err != nil {
			t.Fatalf("%s from %v: %v", text, start, err)
		}
		walked, err := rrule.StrToRRule(text)
		if err != nil {
			t.Fatal(err)
		}
		walked.DTStart(start)
		if got, want := slices.Collect(series.Dates(from, to)), walked.Between(from, to, true); !slices.EqualFunc(got, want, time.Time.Equal) {
			t.Fatalf("%s from %v, between %v and %v:\n got %v\nwant %v", text, start, from, to, got, want)
		}
	}
}

func TestUntilIsReadOnTheSeriesClock(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ start, zone, until, want string }{
		{"2027-03-01T09:00", "Europe/Berlin", "20270310T080000Z", "2027-03-10"},
		{"2027-03-01T09:00", "Europe/Berlin", "20270310T075959Z", "2027-03-09"},
		{"2027-03-01T20:00", "America/New_York", "20270311T010000Z", "2027-03-10"},
		{"2027-03-01T20:00", "America/New_York", "2027-03-10", "2027-03-10"},
		{"2027-03-01", "UTC", "20270309T230000Z", "2027-03-10"},
		{"2027-03-01", "UTC", "20270310T050000Z", "2027-03-10"},
		{"2027-03-01", "UTC", "20270310T235959Z", "2027-03-10"},
		{"2027-03-01", "UTC", "20270311T045959Z", "2027-03-10"},
	} {
		series, err := recur.Parse("rrule:freq=daily;until="+tc.until+";", startAt(t, tc.start, tc.zone))
		if got := series.Last.Format(time.DateOnly); err != nil || got != tc.want {
			t.Errorf("%+v ends on %s, %v", tc, got, err)
		}
	}
}

func TestRefusalsNameThePartAtFault(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"FREQ=SECONDLY": "FREQ=SECONDLY", "FREQ=HOURLY;COUNT=3": "FREQ=HOURLY", "FREQ=DAILY;BYHOUR=9,10": "BYHOUR=9,10",
		"FREQ=DAILY;COUNT=1000000": "COUNT", "FREQ=DAILY;COUNT=0": "COUNT", "FREQ=DAILY;INTERVAL=0": "INTERVAL", "FREQ=DAILY;INTERVAL=99999999999": "INTERVAL",
		"FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30": "no date", "FREQ=DAILY;UNTIL=20200101": "no date", "FREQ=DAILY;UNTIL=20270230": "UNTIL",
		"FREQ=MONTHLY;BYDAY=53MO": "53MO", "FREQ=WEEKLY;BYDAY=2MO": "2MO", "FREQ=MONTHLY;BYDAY=1MO,TU": "mix", "FREQ=YEARLY;BYEASTER=900": "BYEASTER",
		"FREQ=DAILY;COUNT=2;UNTIL=20280101": "not both", "every monday": "EVERYMONDAY", "COUNT=3": "FREQ", "FREQ=DAILY;FREQ=WEEKLY": "twice",
	} {
		_, err := recur.Parse(text, startAt(t, "2027-03-01T09:00", "UTC"))
		if refusal, ok := fault.As(err); !ok || refusal.Field != recur.Field || !strings.Contains(refusal.Message, want) {
			t.Errorf("%s: %v, want a refusal that says %q", text, err, want)
		}
	}
}

func TestDescribe(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"FREQ=DAILY;BYHOUR=9;BYMINUTE=0":           "Every day",
		"FREQ=WEEKLY;INTERVAL=2;BYDAY=MO;COUNT=10": "Every 2 weeks on Monday, 10 times",
		"FREQ=MONTHLY;BYDAY=-1SU;UNTIL=20271231":   "Every month on the last Sunday, until Dec 31, 2027",
		"FREQ=YEARLY;BYWEEKNO=20":                  "FREQ=YEARLY;BYWEEKNO=20",
	} {
		if series, err := recur.Parse(text, startAt(t, "2027-03-01T09:00", "UTC")); err != nil || series.Describe() != want {
			t.Errorf("%s reads %q, %v", text, series.Describe(), err)
		}
	}
}
