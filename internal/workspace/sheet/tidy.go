package sheet

import (
	"errors"
	"io"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// tidier stands before encoding/csv and does what that cannot. It ends lines at a lone CR,
// drops spaces around quotes, and bounds a row. And it lets a quote inside a value (5" nails)
// pass while refusing one that is left open, which would swallow the rows after it.
type tidier struct {
	source    io.Reader
	separator byte
	err       error

	state     quoting
	afterCR   bool
	line      int
	quoteLine int // where the last quote was opened
	rowLine   int
	rowBytes  int
	rowCells  int
}

type quoting uint8

const (
	beforeCell quoting = iota
	unquoted
	quoted
	atQuote // one that closes the cell, unless another follows
	afterQuote
)

func newTidier(source io.Reader, separator byte) *tidier {
	return &tidier{source: source, separator: separator, line: 1, rowLine: 1}
}

func (t *tidier) Read(buf []byte) (int, error) {
	kept := 0
	for kept == 0 && t.err == nil {
		n, err := t.source.Read(buf)
		for _, b := range buf[:n] {
			endsCRLF := b == '\n' && t.afterCR
			if t.afterCR = b == '\r'; t.afterCR {
				b = '\n'
			}
			if !endsCRLF && t.keeps(b) {
				buf[kept] = b
				kept++
			}
			if t.err != nil {
				return kept, t.err
			}
		}
		if t.err = err; errors.Is(err, io.EOF) && t.state == quoted {
			t.err = t.openQuote()
		}
	}
	return kept, t.err
}

// keeps moves past b, and reports whether it belongs in the output.
func (t *tidier) keeps(b byte) bool {
	if t.rowBytes++; b == 0 || t.rowBytes > MaxRowBytes || t.rowCells >= MaxColumns {
		t.err = t.refusal(b)
		return false
	}
	if b == '\n' {
		t.line++
	}
	switch {
	case t.state == quoted:
		if b == '"' {
			t.state = atQuote
		}
	case b == '\n':
		t.state, t.rowLine, t.rowBytes, t.rowCells = beforeCell, t.line, 0, 0
	case b == t.separator:
		t.state = beforeCell
		t.rowCells++
	case t.state != unquoted:
		return t.keepsAtEdge(b)
	}
	return true
}

// keepsAtEdge handles a byte at the start of a cell or after a quote in a quoted one.
func (t *tidier) keepsAtEdge(b byte) bool {
	switch {
	case b == ' ':
		if t.state == atQuote {
			t.state = afterQuote
		}
		return false
	case b == '"' && t.state == beforeCell:
		t.state, t.quoteLine = quoted, t.line
	case b == '"' && t.state == atQuote:
		t.state = quoted
	case t.state == beforeCell:
		t.state = unquoted
	default:
		t.err = t.openQuote()
		return false
	}
	return true
}

func (t *tidier) refusal(b byte) error {
	switch {
	case b == 0 && t.line == 1:
		return invalid(`Line 1 holds NUL bytes, so this is a workbook or some other file that is not UTF-8 text. Open it in your spreadsheet, and save it as "CSV UTF-8".`)
	case b == 0:
		return invalid(`Line %d holds a NUL byte, which text cannot. Remove it, or save the file again as "CSV UTF-8".`, t.line)
	case t.rowCells >= MaxColumns:
		return fault.New(fault.TooLarge, "Line %d has more than %d columns.", t.rowLine, MaxColumns)
	default:
		return fault.New(fault.TooLarge, "The row on line %d is larger than %d MB. Check it for a quote that is never closed.", t.rowLine, MaxRowBytes>>20)
	}
}

func (t *tidier) openQuote() error {
	return invalid(`A value on line %d starts with a quote and does not end with one. Close it, and write any quote inside it twice ("").`, t.quoteLine)
}
