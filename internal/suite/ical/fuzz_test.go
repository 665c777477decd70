package ical_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/ical"
)

// Any file is refused with a reason, or gives storable events that take place at the same times when written as a feed.
func FuzzRead(f *testing.F) {
	for _, name := range []string{"apple", "google", "outlook"} {
		f.Add(string(must(os.ReadFile("testdata/" + name + ".ics"))))
	}
	f.Add("BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:a\nSUMMARY:b\\, c\nDTSTART;TZID=Europe/Oslo:20270301T090000\nDURATION:PT1H\nRRULE:FREQ=WEEKLY;COUNT=3\nEND:VEVENT\nEND:VCALENDAR\n")
	f.Fuzz(func(t *testing.T, file string) {
		events, _, err := ical.Read(t.Context(), []byte(file), owner)
		if err != nil {
			if fault.CodeOf(err) == "" {
				t.Fatalf("failed on our side: %v", err)
			}
			return
		}
		for i, e := range events {
			if text := e.UID + e.Title + e.Description + e.Location + e.URL; !utf8.ValidString(text) || strings.Contains(text, "\x00") || e.End.Before(e.Start) {
				t.Fatalf("read %+v", e)
			}
			events[i].UID = strings.Repeat("u", i+1) // as a feed gives each an id of its own
		}
		if len(events) == 0 {
			return
		}
		var feed strings.Builder
		must(0, ical.Write(&feed, "Feed", events, owner.Now))
		if got, want := times(read(t, feed.String())), times(events); !slices.Equal(got, want) {
			t.Fatalf("got %q\nwant %q\nfrom %s", got, want, &feed)
		}
	})
}

// times returns the start and the length of each occurrence.
func times(events []ical.Event) []string {
	lines := occurrences(events)
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line)[:3], " ")
	}
	return lines
}
