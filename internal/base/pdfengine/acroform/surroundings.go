package acroform

import (
	"cmp"
	"math"
	"regexp"
	"strings"
)

// Phrase is words that are printed together on one line, and where they are displayed.
type Phrase struct {
	Text string
	Rect Rect
}

// surroundings are what is on a page, from which a field's label is guessed as a person would read it.
type surroundings struct {
	phrases []Phrase
	boxes   []Rect
}

func (f *Form) surroundings(page int, phrases []Phrase) *surroundings {
	s := &surroundings{}
	for _, p := range phrases {
		if strings.Trim(p.Text, "_") != "" {
			s.phrases = append(s.phrases, p)
		}
	}
	for _, fd := range f.fields {
		for _, w := range fd.widgets {
			if w.shows && w.page.number == page {
				s.boxes = append(s.boxes, w.rect)
			}
		}
	}
	return s
}

// Distances, in points.
const (
	overlap  = 5 // how far a label may reach into its box
	touching = 9
	near     = 40
	tall     = 30
)

// A side returns how far a thing is from a box on that side of it, and whether it is there at all.
type side func(box, thing Rect) (gap float64, there bool)

func toLeft(box, thing Rect) (float64, bool) {
	return box.Left - thing.Right, box.SharesLine(thing) && thing.Right < box.Left+overlap && thing.Left < box.Left
}

func toRight(box, thing Rect) (float64, bool) { return toLeft(thing, box) }

func above(box, thing Rect) (float64, bool) {
	// The gap grows a little with the indent, so that of two on a line the first is nearer.
	return thing.Bottom - box.Top + math.Abs(thing.Left-box.Left)/100,
		box.intersect(thing).Width() > 0 && thing.Bottom > box.Top-overlap && thing.Top > box.Top
}

func below(box, thing Rect) (float64, bool) { return above(thing, box) }

func inside(box, thing Rect) (float64, bool) {
	return box.Top - thing.Top, box.intersect(thing).Width() > thing.Width()/2 && box.intersect(thing).Height() > thing.Height()/2
}

// nearest returns the phrase on one side of a box, within a distance and before any other field.
func (s *surroundings) nearest(on side, box Rect, within float64) (found Phrase, gap float64) {
	for _, other := range s.boxes {
		if distance, there := on(box, other); there && other != box {
			within = min(within, distance)
		}
	}
	gap = math.Inf(1)
	for _, p := range s.phrases {
		if distance, there := on(box, p.Rect); there && distance <= within && distance < gap && p.Rect != box {
			found, gap = p, distance
		}
	}
	return found, gap
}

var hasWord = regexp.MustCompile(`\pL{3}|\p{Han}`)

// before returns the text to the left. Past a line's number or a currency sign, it reads on to the words.
func (s *surroundings) before(box Rect, within float64) string {
	const mostPhrases = 4
	label := ""
	for range mostPhrases {
		p, _ := s.nearest(toLeft, box, within)
		if p.Text == "" {
			break
		}
		label, box, within = p.Text+" "+label, p.Rect, math.Inf(1)
		if hasWord.MatchString(label) {
			within = 2 * touching
		}
	}
	return tidy(label)
}

// over returns the text above, from the start of its paragraph.
func (s *surroundings) over(box Rect, within float64) string {
	const mostLines = 3
	label := ""
	for range mostLines {
		p, _ := s.nearest(above, box, within)
		if p.Text == "" {
			break
		}
		label, box, within = p.Text+" "+label, p.Rect, p.Rect.Height()/3
	}
	return tidy(label)
}

// caption returns the text beside a button, which is most often on its right.
func (s *surroundings) caption(box Rect) string {
	right, rightGap := s.nearest(toRight, box, near)
	left, leftGap := s.nearest(toLeft, box, near)
	if rightGap <= max(leftGap, touching) {
		return right.Text
	}
	return left.Text
}

// adjoining returns the text that plainly belongs to a box.
func (s *surroundings) adjoining(box Rect) string {
	if box.Height() > tall && box.Width() > box.Height() {
		return cmp.Or(s.over(box, 2*touching), s.before(box, near))
	}
	return cmp.Or(s.before(box, near), s.over(box, touching/2))
}

func (s *surroundings) label(kind Kind, box Rect) string {
	anywhere := math.Inf(1)
	text := func(on side, within float64) string {
		p, _ := s.nearest(on, box, within)
		return p.Text
	}
	switch {
	case kind == Checkbox && text(toRight, touching) != "" && len(s.caption(box)) <= len("Yes"):
		return tidy(s.before(box, anywhere) + " " + s.caption(box))
	case kind == Checkbox && text(toRight, touching) != "":
		return s.caption(box)
	case kind == Checkbox:
		return cmp.Or(s.before(box, touching), text(toRight, near), s.before(box, anywhere), s.over(box, near))
	case kind == Radio: // its box has the captions of its buttons in it
		return cmp.Or(s.over(box, touching), s.before(box, anywhere), s.over(box, near))
	case box.Height() > tall:
		return cmp.Or(s.over(box, 2*touching), s.before(box, anywhere), text(inside, anywhere), s.over(box, near))
	default:
		return cmp.Or(s.before(box, 3*touching), s.over(box, touching/2), s.before(box, near), text(inside, anywhere), s.over(box, touching),
			s.before(box, anywhere), text(below, touching/2), s.over(box, near), text(toRight, near))
	}
}
