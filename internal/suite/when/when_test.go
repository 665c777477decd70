package when_test

import (
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/when"
)

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := when.Zone("timeZone", name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestParse(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ zone, text, want, end string }{
		{"Europe/Berlin", "2027-07-01T09:30", "2027-07-01T09:30:00+02:00", ""},
		{"Europe/Berlin", " 2027-01-05 09:30:15.250 ", "2027-01-05T09:30:15+01:00", ""},
		{"Europe/Berlin", "2027-01-05t09:30:00z", "2027-01-05T10:30:00+01:00", ""},
		{"Europe/Berlin", "2027-01-05T09:30-0500", "2027-01-05T15:30:00+01:00", ""},
		{"Europe/Berlin", "2027-10-31T02:30", "2027-10-31T02:30:00+02:00", ""},
		{"Europe/Berlin", "2027-10-31T02:30+01:00", "2027-10-31T02:30:00+01:00", ""},
		{"America/New_York", "2027-11-07T01:30", "2027-11-07T01:30:00-04:00", ""},
		{"Europe/Berlin", "2027-03-28", "2027-03-28T00:00:00+01:00", "2027-03-29T00:00:00+02:00"},
		{"America/Havana", "2024-03-10", "2024-03-10T01:00:00-04:00", "2024-03-11T00:00:00-04:00"},
	} {
		got, err := when.Parse("start", tc.text, zone(t, tc.zone))
		if err != nil || got.Time.Format(time.RFC3339Nano) != tc.want || got.DateOnly != (tc.end != "") {
			t.Errorf("%q in %s = %+v, %v; want %s", tc.text, tc.zone, got, err, tc.want)
		}
		if end := got.End().Format(time.RFC3339); got.DateOnly && end != tc.end {
			t.Errorf("%q ends at %s, want %s", tc.text, end, tc.end)
		}
	}
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"tomorrow": "not a date", "03/04/2027": "not a date", "": "not a date", "2027-02-29": "no such date",
		"2027-01-05T25:00": "no such date", "0027-01-05": "the year", "2027-03-28T02:30": "skip 02:30",
	} {
		_, err := when.Parse("start", text, zone(t, "Europe/Berlin"))
		if refusal, ok := fault.As(err); !ok || refusal.Field != "start" || !strings.Contains(refusal.Message, want) {
			t.Errorf("%q: %v, want a refusal with %q", text, err, want)
		}
	}
}

func TestZoneTakesOnlyNamesThatMeanTheSameEverywhere(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"", "Local", "EST", "Mars/Olympus", "posix/Europe/Berlin", "Europe//Berlin", "+01:00"} {
		if _, err := when.Zone("timeZone", name); fault.CodeOf(err) != fault.ValueInvalid {
			t.Errorf("%q: %v, want a refusal", name, err)
		}
	}
}

func TestEveryOfferedZoneIsKnown(t *testing.T) {
	t.Parallel()
	for _, name := range when.ZoneNames() {
		zone(t, name)
	}
}
