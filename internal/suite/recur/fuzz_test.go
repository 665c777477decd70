package recur_test

import (
	"slices"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/recur"
)

// A series has the same dates however it is reached: from its start, from the middle, in two parts or from its stored rule.
func FuzzRule(f *testing.F) {
	for _, seed := range []string{
		"FREQ=WEEKLY;BYDAY=MO,WE;COUNT=10", "rrule:freq=monthly;byday=-1fr;until=20281231T235959Z", "FREQ=DAILY;INTERVAL=3;BYMONTH=2",
		"FREQ=YEARLY;BYWEEKNO=1,53;BYDAY=MO;WKST=SU", "FREQ=MONTHLY;BYDAY=MO,TU;BYSETPOS=-1", "FREQ=YEARLY;BYYEARDAY=-366", "FREQ=MONTHLY;BYMONTHDAY=31",
	} {
		f.Add(seed, uint16(0), uint8(3))
	}
	f.Fuzz(func(t *testing.T, rule string, day uint16, pick uint8) {
		start := recur.Start{Time: time.Date(2027, 1, 1+int(day%1500), 9, 0, 0, 0, time.UTC)}
		s, err := recur.Parse(rule, start)
		if err != nil {
			if refusal, ok := fault.As(err); !ok || refusal.Field != recur.Field {
				t.Fatalf("refused with %v", err)
			}
			return
		}
		end := s.First.AddDate(3, 0, 0)
		dates := slices.Collect(s.Dates(s.First, end))
		if len(dates) == 0 || !dates[0].Equal(s.First) || !slices.IsSortedFunc(dates, time.Time.Compare) || len(slices.Compact(slices.Clone(dates))) != len(dates) {
			t.Fatalf("%+v has the dates %v", s, dates)
		}
		expect := func(how string, other recur.Series, from time.Time, want []time.Time) {
			t.Helper()
			if got := slices.Collect(other.Dates(from, end)); !slices.Equal(got, want) {
				t.Fatalf("%+v %s:\n got %v\nwant %v", s, how, got, want)
			}
		}
		stored, err := recur.Parse(s.Rule, recur.Start{Time: start.On(s.First)})
		if err != nil {
			t.Fatalf("%+v cannot be read again: %v", s, err)
		}
		expect("read again", stored, s.First, dates)
		i := int(pick) % len(dates)
		expect("from the middle", s, dates[i], dates[i:])
		if i > 0 {
			earlier, rest := s.Split(dates[i])
			expect("before a split", earlier, s.First, dates[:i])
			expect("after a split", rest, s.First, dates[i:])
		}
	})
}
