package record

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	wallLayouts = []string{"2006-01-02T15:04:05", "2006-01-02T15:04"}
	timeLayouts = append([]string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00"}, wallLayouts...)
)

// readTime reads a moment, or a whole day in UTC. A time without an offset is
// refused: its writer means their own clock, and a record belongs to no zone.
func readTime(input jsontext.Value) (moment time.Time, wholeDay bool, err error) {
	moment, layout, err := readISO(input)
	if slices.Contains(wallLayouts, layout) {
		return time.Time{}, false, errors.New("has no offset from UTC")
	}
	return moment, layout == time.DateOnly, err
}

func readISO(input jsontext.Value) (moment time.Time, layout string, err error) {
	text := strings.Replace(strings.TrimSpace(textOf(input)), " ", "T", 1)
	for _, layout := range timeLayouts {
		moment, err := time.Parse(layout, text)
		if year := moment.UTC().Year(); err == nil && year >= 1 && year <= 9999 {
			return moment, layout, nil
		}
	}
	return time.Time{}, "", errors.New("is not a real date in ISO 8601")
}

func parseDate(_ *Attribute, input jsontext.Value) (jsontext.Value, error) {
	moment, _, err := readISO(input)
	if err != nil {
		return nil, err
	}
	if hour, minute, second := moment.Clock(); hour+minute+second > 0 {
		return nil, errors.New("has a time of day, which a date would lose")
	}
	return quote(moment.Format(time.DateOnly)), nil
}

func parseDatetime(_ *Attribute, input jsontext.Value) (jsontext.Value, error) {
	moment, _, err := readTime(input)
	return quote(formatTime(moment)), err
}

// formatTime keeps what Postgres keeps.
func formatTime(moment time.Time) string {
	return moment.UTC().Truncate(time.Microsecond).Format(time.RFC3339Nano)
}
