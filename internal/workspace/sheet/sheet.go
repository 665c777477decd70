// Package sheet reads CSV as people really save it, and writes CSV that is safe to open.
//
// A file is read as a stream, as often as its reader needs, so memory does not grow
// with it. What could mean two things is refused with its line, and never guessed.
package sheet

import (
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// The limits of one file.
const (
	MaxRows     = 1_000_000
	MaxBytes    = 256 << 20
	MaxColumns  = 2000
	MaxRowBytes = 4 << 20
)

const (
	samplesPerColumn = 3
	maxNotes         = 100
)

// Sheet is the table in a file. It is not safe for concurrent use.
type Sheet struct {
	Columns []Column
	// Len is the number of data rows.
	Len int
	// Notes are the first of the lines that are not part of the table, such as a title.
	Notes []Note

	file      io.ReadSeeker
	layout    layout
	footer    int // the line that the footer starts on, or 0
	totalLine int // the line of a closing row of totals, or 0
}

// Column is one column of a sheet.
type Column struct {
	// Name is the header, made unique: a blank one is "Column 3", a repeat "Email (2)".
	Name string
	// Samples are its first few different values. An empty column has none.
	Samples []string
}

// Note is a line that was left out of the table.
type Note struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Row is one row of data.
type Row struct {
	// Line is where the row starts in the file, counting from 1.
	Line int
	// Cells has one trimmed value for each column. The next row reuses it.
	Cells []string
	// Flaw is set if the cells cannot be trusted.
	Flaw *fault.Error
}

// Open finds the table in file and reads it through once, so that a file that is
// broken or past a limit is refused before any of it is used. The header is told
// from a title above it by isHeading, which reports whether a cell is a known column name.
func Open(file io.ReadSeeker, isHeading func(string) bool) (*Sheet, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, fmt.Errorf("measure the file: %w", err)
	}
	if size > MaxBytes {
		return nil, TooLarge()
	}
	layout, err := findLayout(file, isHeading)
	if err != nil {
		return nil, err
	}
	s := &Sheet{file: file, layout: layout}
	for _, name := range layout.names() {
		s.Columns = append(s.Columns, Column{Name: name})
	}
	if err := s.survey(); err != nil {
		return nil, err
	}
	return s, nil
}

// TooLarge is the refusal of a file of more than MaxBytes.
func TooLarge() *fault.Error {
	return fault.New(fault.TooLarge, "The file is larger than %d MB. Split it, and import each part.", MaxBytes>>20)
}

// survey counts the rows, takes samples, and finds where the table ends.
func (s *Sheet) survey() error {
	var end ending
	for rec, err := range records(s.file, s.layout.separator) {
		if err != nil {
			return err
		}
		if !s.layout.holdsData(rec) {
			s.note(rec)
			continue
		}
		if s.Len++; s.Len > MaxRows+maxFooterLines {
			break
		}
		end.add(rec, len(s.Columns))
		s.sample(rec.cells)
	}
	if footer := end.footer(); len(footer) > 0 {
		s.footer = footer[0].line
		s.Len -= len(footer)
		for _, rec := range footer {
			s.note(rec)
		}
	}
	s.totalLine = end.totalLine()
	if s.Len > MaxRows {
		return fault.New(fault.TooLarge, "The file has more than 1,000,000 rows. Split it, and import each part.")
	}
	return nil
}

func (s *Sheet) note(rec record) {
	if len(s.Notes) < maxNotes && !isSeparatorHint(rec) && rec.line != s.layout.header.line {
		s.Notes = append(s.Notes, Note{Line: rec.line, Text: Excerpt(rec.first())})
	}
}

func (s *Sheet) sample(cells []string) {
	for i := range min(len(cells), len(s.Columns)) {
		if column := &s.Columns[i]; cells[i] != "" && len(column.Samples) < samplesPerColumn {
			if value := Excerpt(cells[i]); !slices.Contains(column.Samples, value) {
				column.Samples = append(column.Samples, value)
			}
		}
	}
}

// Rows reads the data rows from the top. An error ends them.
func (s *Sheet) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		cells := make([]string, len(s.Columns))
		for rec, err := range records(s.file, s.layout.separator) {
			switch {
			case err != nil:
				yield(Row{}, err)
				return
			case rec.line == s.footer:
				return
			case !s.layout.holdsData(rec):
				continue
			}
			clear(cells[copy(cells, rec.cells):])
			if !yield(Row{Line: rec.line, Cells: cells, Flaw: s.flaw(rec)}, nil) {
				return
			}
		}
	}
}

func (s *Sheet) flaw(rec record) *fault.Error {
	switch {
	case rec.line == s.totalLine:
		return invalid("This looks like a row of totals. Delete it or, if it is a record, move it up.")
	case len(rec.cells) > s.layout.width || len(withoutTrailingBlanks(rec.cells)) > len(s.Columns):
		return invalid("The row has %d cells and the header names %d. Put quotes around any value that holds %q, or name the extra column.",
			len(rec.cells), len(s.Columns), string(s.layout.separator))
	}
	return nil
}

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.ValueInvalid, format, args...)
}
