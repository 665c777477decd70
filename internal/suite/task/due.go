package task

import (
	"time"

	"github.com/postern-mcp/postern/internal/suite/when"
)

// Due is when a task should be done. The zero value is never.
type Due struct {
	// At is midnight in UTC unless Timed: a date alone is the same date for everyone.
	At    time.Time
	Timed bool
}

func parseDue(field, text string, zone *time.Location) (Due, error) {
	if text == "" {
		return Due{}, nil
	}
	moment, err := when.Parse(field, text, zone)
	if moment.DateOnly {
		return Due{At: when.Date(moment.Time)}, err
	}
	return Due{At: moment.Time.UTC(), Timed: true}, err
}

func (d Due) String() string {
	switch {
	case d.At.IsZero():
		return ""
	case d.Timed:
		return d.At.Format(time.RFC3339)
	default:
		return d.At.Format(time.DateOnly)
	}
}

// MarshalText writes ISO 8601.
func (d Due) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (d *Due) UnmarshalText(text []byte) (err error) {
	*d, err = parseDue(FieldDue, string(text), time.UTC)
	return err
}

func (d Due) in(zone *time.Location) Due {
	if d.Timed {
		d.At = d.At.In(zone)
	}
	return d
}

// passed takes now in the reader's zone, where a date ends.
func (d Due) passed(now time.Time) bool {
	if !d.Timed {
		now = when.Date(now)
	}
	return !d.At.IsZero() && d.At.Before(now)
}
