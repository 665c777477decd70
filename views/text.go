package views

import (
	"fmt"
	"hash/crc32"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const dateLayout = "Jan 2, 2006"

// Number writes n with its thousands grouped.
func Number[N int | int64](n N) string { return message.NewPrinter(language.English).Sprint(n) }

// Count writes n with the noun that fits it, as in "1 record" and "10,000 records".
func Count[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Number(n) + " " + many
}

// initial returns the first letter or digit of name, in upper case.
func initial(name string) string {
	for _, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return string(unicode.ToUpper(r))
		}
	}
	return "·"
}

// elementID returns an id that is the same for the same parts, whatever characters they hold.
func elementID(parts ...string) string {
	return fmt.Sprintf("e%08x", crc32.ChecksumIEEE([]byte(strings.Join(parts, "\n"))))
}

func exactTime(t time.Time) string { return t.UTC().Format(dateLayout + ", 3:04 PM MST") }

// relativeTime gives the date instead once t is too far off to count days to.
func relativeTime(t, now time.Time) string {
	const day = 24 * time.Hour
	var span string
	switch d := t.Sub(now).Abs(); {
	case d < time.Minute && t.After(now):
		return "in under a minute"
	case d < time.Minute:
		return "just now"
	case d.Round(time.Minute) < time.Hour:
		span = Count(int(d.Round(time.Minute)/time.Minute), "minute", "minutes")
	case d.Round(time.Hour) < day:
		span = Count(int(d.Round(time.Hour)/time.Hour), "hour", "hours")
	case d <= 90*day:
		span = Count(int(d.Round(day)/day), "day", "days")
	default:
		return t.UTC().Format(dateLayout)
	}
	if t.After(now) {
		return "in " + span
	}
	return span + " ago"
}
