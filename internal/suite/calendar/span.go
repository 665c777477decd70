package calendar

import (
	"cmp"
	"slices"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/when"
)

// Span is a stretch of time that leaves out its end.
type Span struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

func (s Span) length() time.Duration { return s.End.Sub(s.Start) }

// meets reports whether other overlaps s, or is a single moment within it.
func (s Span) meets(other Span) bool {
	return other.Start.Before(s.End) && (other.End.After(s.Start) || other.Start.Equal(s.Start))
}

func (s Span) in(zone *time.Location) Span { return Span{s.Start.In(zone), s.End.In(zone)} }

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// merged returns, in order, the parts of window that any of spans covers. It sorts spans.
func merged(window Span, spans []Span) (joined []Span) {
	slices.SortFunc(spans, func(a, b Span) int { return a.Start.Compare(b.Start) })
	for _, s := range spans {
		s = Span{later(s.Start, window.Start), earlier(s.End, window.End)}
		switch last := len(joined) - 1; {
		case s.length() <= 0:
		case last >= 0 && !s.Start.After(joined[last].End):
			joined[last].End = later(joined[last].End, s.End)
		default:
			joined = append(joined, s)
		}
	}
	return joined
}

// gaps returns the parts of window that none of spans covers. It sorts spans.
func gaps(window Span, spans []Span) (free []Span) {
	from := window.Start
	for _, s := range append(merged(window, spans), Span{window.End, window.End}) {
		if s.Start.After(from) {
			free = append(free, Span{from, s.Start})
		}
		from = s.End
	}
	return free
}

// usualDays is how many days a window covers when its end is left out.
const usualDays = 7

// readWindow reads the from and to of a question, and fills in what is left out.
func readWindow(from, to string, usualStart time.Time, zone *time.Location, maxDays int) (Span, error) {
	start, end, err := when.Between(cmp.Or(from, when.Format(usualStart, zone)), to, zone)
	if err != nil {
		return Span{}, err
	}
	end = cmp.Or(end, when.At(when.Wall(start).Add(usualDays*when.Day), zone))
	if when.Wall(end).Sub(when.Wall(start)) > time.Duration(maxDays)*when.Day {
		return Span{}, fault.New(fault.TooLarge, "from and to may be at most %d days apart.", maxDays).On("to")
	}
	return Span{start, end}, nil
}
