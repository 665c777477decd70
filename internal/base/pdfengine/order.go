package pdfengine

import "slices"

// maxOrderedLines bounds the quadratic work of readingOrder. A page with more is a map or a chart.
const maxOrderedLines = 2000

// box is a rectangle on a page, whose origin is at the bottom left.
type box struct{ left, bottom, right, top float64 }

func (a box) union(b box) box {
	switch (box{}) {
	case a:
		return b
	case b:
		return a
	}
	return box{min(a.left, b.left), min(a.bottom, b.bottom), max(a.right, b.right), max(a.top, b.top)}
}

func (a box) sharesColumn(b box) bool { return a.left < b.right && b.left < a.right }

func (a box) above(b box) bool { return a.sharesColumn(b) && a.bottom >= b.top }

// runsInto says whether b could be the next line of a's paragraph.
func (a box) runsInto(b box) bool {
	return a.sharesColumn(b) && b.top < a.top && a.bottom-b.top < b.top-b.bottom
}

// leftOf says whether b goes on with a's line.
func (a box) leftOf(b box) bool { return a.right <= b.left && a.bottom < b.top && b.bottom < a.top }

// readingOrder keeps lines in the order in which they are drawn, which tells columns from tables
// better than their places do, except that no paragraph comes before one that stands above it.
// So a footer that is drawn first is read last.
func readingOrder(lines []string, boxes []box) []string {
	type paragraph struct {
		box
		lines []string
		under int // how many paragraphs above it are not yet read
	}
	var unread []*paragraph
	for i, b := range boxes {
		if i > 0 && boxes[i-1].leftOf(b) { // PDFium gives some cells of a table a line of their own
			last := unread[len(unread)-1]
			last.box = last.union(b)
			last.lines[len(last.lines)-1] += " " + lines[i]
			continue
		}
		if i == 0 || b != (box{}) && !boxes[i-1].runsInto(b) {
			unread = append(unread, &paragraph{})
		}
		last := unread[len(unread)-1]
		last.box, last.lines = last.union(b), append(last.lines, lines[i])
	}
	count := func(upper *paragraph, by int) {
		for _, p := range unread {
			if p != upper && upper.above(p.box) {
				p.under += by
			}
		}
	}
	for _, p := range unread {
		count(p, 1)
	}
	ordered := make([]string, 0, len(lines))
	for len(unread) > 0 {
		// Boxes with no height can each be above the other, and then none is free.
		i := max(0, slices.IndexFunc(unread, func(p *paragraph) bool { return p.under == 0 }))
		count(unread[i], -1)
		ordered = append(ordered, unread[i].lines...)
		unread = slices.Delete(unread, i, i+1)
	}
	return ordered
}
