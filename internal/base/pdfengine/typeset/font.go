package typeset

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/text/unicode/bidi"
	"golang.org/x/text/unicode/norm"
)

// The heights of a line, for a size of one point.
const (
	Ascent  = 0.905
	Descent = 0.212
	Leading = 1.15
)

// em is the grid that every face's outlines are scaled to.
const em = 2048

// Font gathers the glyphs of some texts, each from the first face that has it.
type Font struct {
	faces  []*sfnt.Font
	buffer sfnt.Buffer
	glyphs []glyph // the first is the empty one that stands for no character
	ids    map[rune]int
}

type glyph struct {
	char    rune
	advance int
	outline sfnt.Segments
}

var plainSpace = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n", "\t", " ", "\ufeff", "", "\u200b", "", "\u00ad", "")

// Clean returns text with its accents composed, one kind of line break, and no invisible break hints.
func Clean(text string) string { return norm.NFC.String(plainSpace.Replace(text)) }

// unshaped are the scripts that read rightly with one glyph after another, from left to right.
var unshaped = []*unicode.RangeTable{
	unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Armenian, unicode.Georgian, unicode.Ethiopic, unicode.Cherokee,
	unicode.Canadian_Aboriginal, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo, unicode.Common, unicode.Inherited,
}

// Load gets the glyphs of a clean text, before it is measured or drawn. The error names those that cannot be.
func (f *Font) Load(text string) error {
	var missing, shaped []rune
	for _, r := range text {
		switch class, _ := bidi.LookupRune(r); {
		case r == '\n' || f.ids[r] != 0:
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co):
			missing = append(missing, r)
		case !unicode.In(r, unshaped...) || class.Class() == bidi.R || class.Class() == bidi.AL:
			shaped = append(shaped, r)
		case !f.load(r):
			missing = append(missing, r)
		}
	}
	switch {
	case shaped != nil:
		return fmt.Errorf("%s cannot be drawn: scripts that join their letters or run from right to left are not supported", name(shaped))
	case missing != nil:
		return fmt.Errorf("%s cannot be drawn: no font has them, and only the server's operator can add one", name(missing))
	}
	return nil
}

func name(chars []rune) string {
	const most = 10
	var names []string
	for _, r := range chars {
		if quoted := fmt.Sprintf("%q", r); len(names) < most && !slices.Contains(names, quoted) {
			names = append(names, quoted)
		}
	}
	return "the characters " + strings.Join(names, ", ")
}

func (f *Font) load(r rune) bool {
	for _, face := range f.faces {
		index, err := face.GlyphIndex(&f.buffer, r)
		if err != nil || index == 0 {
			continue
		}
		advance, err := face.GlyphAdvance(&f.buffer, index, em, font.HintingNone)
		if err != nil {
			continue
		}
		outline, err := face.LoadGlyph(&f.buffer, index, em, nil)
		if err != nil || len(outline) == 0 && !unicode.IsSpace(r) { // a bitmap, such as an emoji
			continue
		}
		f.ids[r] = len(f.glyphs)
		f.glyphs = append(f.glyphs, glyph{r, int(advance), slices.Clone(outline)})
		return true
	}
	return false
}

// Width returns the width of a line at a size of one point.
func (f *Font) Width(line string) float64 {
	width := 0
	for _, r := range line {
		width += f.glyphs[f.ids[r]].advance
	}
	return float64(width) / em
}

// Encode returns a line as the operand of Tj.
func (f *Font) Encode(line string) string {
	codes := []byte{'<'}
	for _, r := range line {
		codes = fmt.Appendf(codes, "%04x", f.ids[r])
	}
	return string(codes) + ">"
}

// Wrap breaks text into lines no wider than width at a size of one point: at spaces, or else anywhere.
func (f *Font) Wrap(text string, width float64) (lines []string) {
	for paragraph := range strings.SplitSeq(text, "\n") {
		start, lastGap, used := 0, 0, 0.0
		for i, r := range paragraph {
			advance := f.Width(string(r))
			if r == ' ' {
				lastGap = i + 1
			}
			for r != ' ' && used+advance > width && i > start {
				end := i
				if lastGap > start {
					end = lastGap
				}
				lines = append(lines, strings.TrimRight(paragraph[start:end], " "))
				start, used = end, f.Width(paragraph[end:i])
			}
			used += advance
		}
		lines = append(lines, strings.TrimRight(paragraph[start:], " "))
	}
	return lines
}
