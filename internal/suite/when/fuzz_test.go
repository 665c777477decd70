package when_test

import (
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/when"
)

// A time that was accepted is shown in a form that means the same moment, and a date is never empty.
func FuzzParse(f *testing.F) {
	// Among them are a change of half an hour, one at midnight, a skipped day and an offset with seconds.
	names := []string{"UTC", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "Pacific/Apia", "Africa/Monrovia"}
	for i, seed := range []string{"2027-03-15 09:30z", "2027-11-07T01:30", "2027-10-03T02:15", "2027-09-05", "2011-12-29", "1999-01-01T10:00:00.5+0530"} {
		f.Add(seed, uint8(i))
	}
	f.Add("1900-01-01", uint8(5))
	f.Fuzz(func(t *testing.T, text string, pick uint8) {
		in := zone(t, names[int(pick)%len(names)])
		m, err := when.Parse("start", text, in)
		if err != nil {
			if refusal, ok := fault.As(err); !ok || refusal.Field != "start" {
				t.Fatalf("refused with %v", err)
			}
			return
		}
		shown := when.Format(m.Time, in)
		if again, err := time.Parse(time.RFC3339, shown); err != nil || !again.Equal(m.Time) {
			t.Fatalf("%q in %s is %v, but is shown as %s", text, in, m.Time.UTC(), shown)
		}
		if m.DateOnly && !m.End().After(m.Time) {
			t.Fatalf("%q in %s runs from %v to %v", text, in, m.Time, m.End())
		}
	})
}
