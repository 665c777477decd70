package sheet

import (
	"bufio"
	"io"
	"regexp"
	"strings"
)

const writeBuffer = 64 << 10

var (
	plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][+-]?\d+)?$`)
	// likeThousands matches 1.234, which half the world reads as a whole number.
	likeThousands = regexp.MustCompile(`^-?[1-9]\d{0,2}\.\d{3}$`)
)

// Cell is one value, ready to write. The zero Cell is empty.
type Cell struct{ text string }

// Text returns a cell that no spreadsheet takes for a formula, and that a Sheet reads back as it was.
func Text(text string) Cell { return Cell{guard(text)} }

// Decimal returns a cell that stays a number, even if negative. Anything but a plain number is Text.
func Decimal(number string) Cell {
	switch {
	case likeThousands.MatchString(number):
		return Cell{number + "0"}
	case plainNumber.MatchString(number):
		return Cell{number}
	}
	return Text(number)
}

// Writer writes comma-separated UTF-8.
type Writer struct{ out *bufio.Writer }

// NewWriter returns a Writer, which holds its output back until it has a buffer's worth.
func NewWriter(w io.Writer) *Writer { return &Writer{out: bufio.NewWriterSize(w, writeBuffer)} }

// Write adds a row. encoding/csv would leave a semicolon or a tab unquoted, and LibreOffice splits at both.
func (w *Writer) Write(row []Cell) error {
	line := w.out.AvailableBuffer()
	for i, cell := range row {
		if i > 0 {
			line = append(line, ',')
		}
		line = appendQuoted(line, cell.text)
	}
	_, err := w.out.Write(append(line, '\n'))
	return err
}

// Flush writes out what is held back.
func (w *Writer) Flush() error { return w.out.Flush() }

func appendQuoted(line []byte, text string) []byte {
	if !strings.ContainsAny(text, separators+"\"\r\n") {
		return append(line, text...)
	}
	line = append(line, '"')
	line = append(line, strings.ReplaceAll(text, `"`, `""`)...)
	return append(line, '"')
}
