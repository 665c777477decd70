package views

import (
	"testing"
	"time"
)

func TestRelativeTime(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, time.June, 15, 12, 0, 0, 0, time.UTC)
	for offset, want := range map[time.Duration]string{
		0:                                "just now",
		30 * time.Second:                 "in under a minute",
		-time.Minute:                     "1 minute ago",
		-59*time.Minute - 45*time.Second: "1 hour ago",
		5 * time.Hour:                    "in 5 hours",
		24*time.Hour - time.Second:       "in 1 day",
		90*24*time.Hour - time.Second:    "in 90 days",
		-91 * 24 * time.Hour:             "Mar 16, 2026",
	} {
		if got := relativeTime(now.Add(offset), now); got != want {
			t.Errorf("%v: got %q, want %q", offset, got, want)
		}
	}
}

func TestGroupDigits(t *testing.T) {
	t.Parallel()
	for decimal, want := range map[string]string{
		"0": "0", "999.9999": "999.9999", "-123": "-123", "-123456.50": "-123,456.50", "99999999999999.9999": "99,999,999,999,999.9999",
	} {
		if got := groupDigits(decimal); got != want {
			t.Errorf("%s: got %s, want %s", decimal, got, want)
		}
	}
}
