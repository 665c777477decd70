package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// record is one row of the file that is not blank, be it title, header or data.
type record struct {
	line  int
	cells []string
}

// records reads file from its start. Each record reuses the cells of the last.
func records(file io.ReadSeeker, separator byte) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			yield(record{}, fmt.Errorf("rewind the file: %w", err))
			return
		}
		text := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
		reader := csv.NewReader(newTidier(text, separator))
		reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = rune(separator), -1, true
		reader.LazyQuotes = true // the tidier has refused the quotes that this would misread
		for {
			rec, err := readRecord(reader)
			switch {
			case errors.Is(err, io.EOF):
				return
			case err != nil:
				yield(record{}, err)
				return
			case rec.first() != "" && !yield(rec, nil):
				return
			}
		}
	}
}

func readRecord(reader *csv.Reader) (record, error) {
	cells, err := reader.Read()
	if err != nil {
		return record{}, err
	}
	for i, cell := range cells {
		if !utf8.ValidString(cell) {
			line, _ := reader.FieldPos(i)
			return record{}, notText(line)
		}
		cells[i] = valueOf(cell)
	}
	line, _ := reader.FieldPos(0)
	return record{line: line, cells: cells}, nil
}

func notText(line int) error {
	return invalid(`Line %d is not UTF-8 text. Open the file in your spreadsheet, and save it as "CSV UTF-8".`, line)
}

// first returns the first cell that holds something.
func (r record) first() string {
	for _, cell := range r.cells {
		if strings.TrimSpace(cell) != "" {
			return cell
		}
	}
	return ""
}

// count returns how many cells hold something that passes test.
func (r record) count(test func(string) bool) int {
	n := 0
	for _, cell := range r.cells {
		if cell != "" && test(cell) {
			n++
		}
	}
	return n
}

func (r record) filled() int { return r.count(func(string) bool { return true }) }

func (r record) clone() record { return record{line: r.line, cells: slices.Clone(r.cells)} }

func withoutTrailingBlanks(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}
