package sheet_test

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

// Any bytes are a table of storable text with a cell in each column, or are refused with a reason.
func FuzzFile(f *testing.F) {
	for _, seed := range []string{
		"name,email\r\nAda,a@x.example\r\n", "sep=;\nname;notes\n\"a\n\"\"b\";=\"007\"\n", "\xff\xfen\x00a\x00m\x00e\x00\n\x00\xe9\x00",
		"Report\n\nname\tnotes\nZo\xeb\tx\nTotal\t1\n", "name,name,\n\"open",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		got, err := read(file)
		if err != nil {
			mustBeRefusal(t, err)
			return
		}
		if len(slices.Compact(slices.Sorted(slices.Values(got.Names)))) != len(got.Names) || !slices.IsSorted(got.Lines) {
			t.Fatalf("got the columns %q, and rows on the lines %v", got.Names, got.Lines)
		}
		for _, row := range append(got.Rows, got.Names) {
			if text := strings.Join(row, " "); len(row) != len(got.Names) || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
				t.Fatalf("under %q is the row %q", got.Names, row)
			}
		}
	})
}

func mustBeRefusal(t *testing.T, err error) {
	t.Helper()
	if fault.CodeOf(err) == "" {
		t.Fatalf("failed on our side: %v", err)
	}
}

var startsFormula = regexp.MustCompile(`^\s*[=+\-@＝＋－＠]|;[=+\-@]`)

// An exported text is no formula, and is imported as it was, but for the kind of its line breaks.
func FuzzText(f *testing.F) {
	for _, seed := range []string{"=1+1", "'t Hooft", " padded ", "a;=b", `="007"`, "'';'\"-", "two\nlines", "\ufeff@"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x01\r") {
			return
		}
		last := []sheet.Cell{sheet.Text("y"), sheet.Text("z")}
		file := write(t, []sheet.Cell{sheet.Text("name"), sheet.Text("notes")}, []sheet.Cell{sheet.Text("x"), sheet.Text(text)}, last)
		if plain, err := csv.NewReader(strings.NewReader(file)).ReadAll(); err != nil || startsFormula.MatchString(plain[1][1]) {
			t.Fatalf("%q was written as %q: %v", text, file, err)
		}
		if got, err := read(file); err != nil || len(got.Rows) != 2 || got.Rows[0][1] != text {
			t.Fatalf("%q came back as %q, %v", text, got.Rows, err)
		}
	})
}

// Whatever is read as a number or a time is exported in a form that needs no setting to mean the same.
func FuzzValue(f *testing.F) {
	for _, seed := range []string{
		"1,234.50 €", "(12)", "1.234", "1,00,000", "12.-", "1.25E+03", "$ -", "25/04/2026", "3. März 2026 2:30 pm", "2026-11-01 01:30 EST", "20260331T09:00Z",
	} {
		f.Add(seed)
	}
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		for _, mark := range sheet.DecimalMarks() {
			n, err := new(sheet.Numbers{Mark: mark}).Read(cell)
			if err != nil {
				mustBeRefusal(t, err)
				continue
			}
			exported := strings.TrimSpace(write(t, []sheet.Cell{sheet.Decimal(n.Value)}))
			again, err := new(sheet.Numbers).Read(exported)
			if len(exported) <= 100 && (err != nil || !decimal.RequireFromString(again.Value).Equal(decimal.RequireFromString(n.Value))) {
				t.Fatalf("%q is %s, which comes back as %s, %v", cell, n.Value, again.Value, err)
			}
		}
		for _, order := range sheet.DateOrders() {
			moment, err := new(sheet.Dates{Order: order, Zone: zone}).Time(cell)
			if err != nil {
				mustBeRefusal(t, err)
				continue
			}
			if year := moment.UTC().Year(); year <= 1000 || year >= 9999 {
				continue // an offset can carry it out of the years that have four digits
			}
			if again, err := new(sheet.Dates).Time(moment.UTC().Format(time.RFC3339Nano)); err != nil || !again.Equal(moment) {
				t.Fatalf("%q is %v, which comes back as %v, %v", cell, moment, again, err)
			}
		}
	})
}
