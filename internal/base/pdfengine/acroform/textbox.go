package acroform

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/postern-mcp/postern/internal/base/pdfengine/typeset"
)

const (
	// MinSize is the smallest text that is drawn, in points.
	MinSize = 4
	// autoSize is where a field that sizes its own text starts.
	autoSize   = 12
	padding    = 2
	lineHeight = typeset.Ascent + typeset.Descent
)

// textBox lays out text in a field. It draws all of the text or fails, and never cuts it.
type textBox struct {
	*canvas

	border  float64
	font    *font
	size    float64 // zero to fit
	shrinks bool    // from size, if the text needs it
	colour  string
	align   int // 0 left, 1 centre, 2 right
}

// sizes returns the range that the text may have. It is never too tall for its box, whatever the form says.
func (b *textBox) sizes() (largest, smallest float64) {
	tallest := max(MinSize, (b.height-2*b.border)/lineHeight)
	switch size := min(b.size, tallest); {
	case size <= 0:
		return min(autoSize, tallest), MinSize
	case b.shrinks:
		return size, min(size, MinSize)
	default:
		return size, size
	}
}

func (b *textBox) inner() float64 { return b.width - 2*b.border }

func (b *textBox) centredBaseline(size float64) float64 {
	return (b.height-size*lineHeight)/2 + size*typeset.Descent
}

// aligned draws a line, which gives up its padding if it needs the room.
func (b *textBox) aligned(line string, size, y float64) {
	spare := b.inner() - size*b.font.Width(line)
	x := min(padding, spare/2)
	switch b.align {
	case 1:
		x = spare / 2
	case 2:
		x = spare - x
	}
	b.write(b.font, size, b.border+x, y, line)
}

func errNoFit(size float64, fitting int, text string) error {
	advice := "shorten it"
	if size > MinSize {
		advice += " or give a smaller font_size"
	}
	return fmt.Errorf("the value does not fit: at %.3g points there is room for about %d of its %d characters, so %s",
		size, fitting, utf8.RuneCountInString(text), advice)
}

func (b *textBox) line(text string) error {
	largest, smallest := b.sizes()
	width := b.font.Width(text)
	size := max(smallest, min(largest, (b.inner()-2*padding)/width))
	if size*width > b.inner() {
		return errNoFit(size, int(float64(utf8.RuneCountInString(text))*b.inner()/(size*width)), text)
	}
	b.aligned(text, size, b.centredBaseline(size))
	return nil
}

// comb puts each character in a cell of its own.
func (b *textBox) comb(text string, cells int) error {
	chars, cell := []rune(text), b.width/float64(cells)
	size, _ := b.sizes()
	for _, r := range chars {
		size = min(size, cell/b.font.Width(string(r)))
	}
	if size < MinSize || len(chars) > cells {
		return errors.New("the value does not fit its cells")
	}
	for i := 1; b.border > 0 && i < cells; i++ {
		b.do("%.2f 0 m %.2[1]f %.2f l S", float64(i)*cell, b.height)
	}
	first := (cells - len(chars)) * min(max(b.align, 0), 2) / 2
	for i, r := range chars {
		x := (float64(first+i)+0.5)*cell - size*b.font.Width(string(r))/2
		b.write(b.font, size, x, b.centredBaseline(size), string(r))
	}
	return nil
}

// rows returns how many lines of a size the box holds.
func (b *textBox) rows(size float64) int {
	const rounding = 1e-6
	return max(1, 1+int((b.height-2*b.border-size*lineHeight)/(size*typeset.Leading)+rounding))
}

// baseline returns that of one row of so many, which start at the top.
func (b *textBox) baseline(size float64, row, rows int) float64 {
	spare := b.height - 2*b.border - size*(lineHeight+float64(rows-1)*typeset.Leading)
	return b.height - b.border - min(padding, spare/2) - size*(typeset.Ascent+float64(row)*typeset.Leading)
}

func (b *textBox) paragraphs(text string) error {
	const step = 0.5
	for size, smallest := b.sizes(); ; size = max(smallest, size-step) {
		lines := b.font.Wrap(text, (b.inner()-2*padding)/size)
		tooWide := slices.ContainsFunc(lines, func(line string) bool { return size*b.font.Width(line) > b.inner() })
		if len(lines) <= b.rows(size) && !tooWide {
			for row, line := range lines {
				b.aligned(line, size, b.baseline(size, row, len(lines)))
			}
			return nil
		}
		if size == smallest {
			return errNoFit(size, utf8.RuneCountInString(text)*b.rows(size)/max(len(lines), b.rows(size)+1), text)
		}
	}
}

// list shows the options around those that are chosen, or only the chosen if they are too far apart for that.
func (b *textBox) list(options []Option, chosen []int) error {
	size, smallest := b.sizes()
	for _, place := range chosen {
		label := typeset.Clean(options[place].Label)
		if err := b.font.Load(label); err != nil {
			return err
		}
		size = min(size, (b.inner()-padding)/b.font.Width(label))
	}
	size = max(smallest, min(size, (b.height-2*b.border)/(float64(len(chosen))*typeset.Leading)))
	rows, first, shown := b.rows(size), 0, chosen
	if len(chosen) > rows {
		return fmt.Errorf("it has room to show %d choices, not %d", rows, len(chosen))
	}
	if len(chosen) > 0 {
		first = max(0, chosen[len(chosen)-1]-rows+1)
	}
	if len(chosen) == 0 || first <= chosen[0] {
		shown = nil
		for place := first; place < min(len(options), first+rows); place++ {
			shown = append(shown, place)
		}
	}
	for row, place := range shown {
		label, y := typeset.Clean(options[place].Label), b.baseline(size, row, len(shown))
		if slices.Contains(chosen, place) {
			if size*b.font.Width(label) > b.inner() {
				return fmt.Errorf("the option %.80q is too wide to show at %.3g points", label, size)
			}
			b.do("q 0.6 0.76 0.85 rg %.2f %.2f %.2f %.2f re f Q", b.border, y-size*typeset.Descent, b.inner(), size*typeset.Leading)
		}
		if b.font.Load(label) == nil {
			b.write(b.font, size, b.border+min(padding, max(0, b.inner()-size*b.font.Width(label))), y, label)
		}
	}
	return nil
}
