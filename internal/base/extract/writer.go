package extract

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// gap is what stands between two pieces of text. Of several in a row, the widest counts.
type gap int

const (
	noGap gap = iota
	space
	line
	paragraph
)

var gaps = [...]string{noGap: "", space: " ", line: "\n", paragraph: "\n\n"}

// writer gathers up to MaxText bytes of clean text. Gaps and cell borders are held back until text
// follows, so that empty structure leaves no trace.
type writer struct {
	text strings.Builder
	cut  bool

	gap     gap
	prefix  string // such as a bullet
	borders int
	inRow   bool // a cell of this row has begun
	rowText bool // and there is text in the row

	// layout is for mail, whose tables mostly arrange the page: an empty cell keeps no place.
	layout bool
	quotes int // how many marks begin each line
}

func (w *writer) String() string { return strings.TrimRightFunc(w.text.String(), unicode.IsSpace) }

func (w *writer) leave(g gap) { w.gap = max(w.gap, g) }

// row marks the start or the end of a table's row.
func (w *writer) row() {
	w.leave(line)
	w.borders, w.inRow, w.rowText = 0, false, false
}

// cell marks the start of a cell. An empty one keeps its place, so that columns can be counted.
func (w *writer) cell() {
	switch {
	case w.layout && w.rowText:
		w.borders = 1
	case w.inRow && !w.layout:
		w.borders++
	}
	w.inRow = true
}

var linkSchemes = setOf("http https mailto tel ftp")

// link follows the text written since start with where it leads, unless that text says so itself,
// or the target means nothing outside the file.
func (w *writer) link(start int, target string) {
	target = strings.TrimSpace(target)
	scheme, address, _ := strings.Cut(target, ":")
	label := strings.TrimLeft(strings.TrimSpace(w.text.String()[start:]), ">| ")
	if linkSchemes[strings.ToLower(scheme)] && label != "" && label != target && label != strings.Trim(address, "/") {
		w.append(" (" + target + ")")
	}
}

// flowing writes text in which any run of white space means one space.
func (w *writer) flowing(text string) {
	for text != "" && !w.cut {
		end := strings.IndexFunc(text, unicode.IsSpace)
		if end < 0 {
			w.verbatim(text)
			return
		}
		w.verbatim(text[:end])
		w.leave(space)
		text = strings.TrimLeftFunc(text[end:], unicode.IsSpace)
	}
}

// verbatim writes text with its white space.
func (w *writer) verbatim(text string) {
	if w.text.Len() == 0 && strings.TrimSpace(text) == "" || strings.TrimFunc(text, invisible) == "" {
		return
	}
	before := gaps[w.gap]
	if borders := strings.Repeat("| ", w.borders); borders != "" {
		if w.rowText {
			before = " "
		}
		before += borders
	}
	if w.text.Len() == 0 {
		before = strings.TrimLeft(before, " \n")
	}
	w.append(before + w.prefix)
	w.gap, w.prefix, w.borders, w.rowText = noGap, "", 0, true
	w.append(text)
}

func (w *writer) append(text string) {
	for i, r := range text {
		switch {
		case w.cut:
			return
		case r == '\r' && strings.HasPrefix(text[i+1:], "\n"), invisible(r):
			continue
		case r == '\r', r == '\f', r == '\v':
			r = '\n'
		}
		if w.quotes > 0 && r != '\n' && (w.text.Len() == 0 || strings.HasSuffix(w.text.String(), "\n")) {
			w.text.WriteString(strings.Repeat("> ", w.quotes))
		}
		if w.text.Len()+utf8.RuneLen(r) > MaxText {
			w.cut = strings.TrimSpace(text[i:]) != ""
			return
		}
		w.text.WriteRune(r)
	}
}

// invisible says whether r shows as nothing, and would only keep a search from finding its word.
func invisible(r rune) bool {
	const softHyphen, byteOrderMark = '\u00ad', '\ufeff'
	return unicode.IsControl(r) && !unicode.IsSpace(r) || r == softHyphen || r == byteOrderMark
}
