package sheet

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/shopspring/decimal"
	"golang.org/x/text/width"
)

// DecimalMark is what stands before a number's fraction. The zero value leaves it to the column.
type DecimalMark string

// The decimal marks.
const (
	Point DecimalMark = "point"
	Comma DecimalMark = "comma"
)

// DecimalMarks returns every decimal mark.
func DecimalMarks() []DecimalMark { return []DecimalMark{Point, Comma} }

const maxNumberLength = 100

// Number is the value of a cell.
type Number struct {
	// Value is exact and plain, such as -1234.50.
	Value string
	// Unit is the currency sign or code that stood beside it, if any.
	Unit string
}

// Numbers reads one column of numbers. Show it every cell with Observe before the first Read,
// because 1.234 is settled by a 12.5 or a 12,5 anywhere in its column.
type Numbers struct {
	Mark DecimalMark
	poll poll
}

// Observe takes a cell as evidence of the decimal mark.
func (n *Numbers) Observe(line int, cell string) {
	if f, ok := parseFigure(cell); ok {
		n.poll.vote(line, f.read('.').ok, f.read(',').ok)
	}
}

// Read returns the number in a cell.
func (n *Numbers) Read(cell string) (Number, error) {
	f, ok := parseFigure(cell)
	point, comma := f.read('.'), f.read(',')
	if !ok || !point.ok && !comma.ok {
		return Number{}, invalid("%q is not a number.", Excerpt(cell))
	}
	values, witness := settle(&n.poll, slices.Index(DecimalMarks(), n.Mark), point, comma)
	switch {
	case len(values) == 1:
		return Number{Value: values[0], Unit: f.unit}, nil
	case len(values) > 1:
		return Number{}, invalid("%q could be %s or %s, and its column does not say which. Set the decimal mark.",
			cell, values[0], values[1]).On(DecimalMarkSetting)
	case n.Mark != "":
		return Number{}, invalid("%q is not a number with a decimal %s, which is the decimal mark that is set.", cell, n.Mark).On(DecimalMarkSetting)
	default:
		return Number{}, invalid("%q has another decimal mark than line %d. Use one throughout the column.", cell, witness)
	}
}

func isNumber(cell string) bool {
	_, err := new(Numbers{Mark: Point}).Read(cell)
	if err != nil {
		_, err = new(Numbers{Mark: Comma}).Read(cell)
	}
	return err == nil
}

// figure is a number taken apart, with its digits and marks still unread.
type figure struct {
	negative bool
	digits   string
	exponent string
	unit     string
}

var (
	// Signs, brackets and a unit may stand on either side of the digits. Swiss and German
	// prices write whole amounts as 12.- and 12,-.
	figureParts = regexp.MustCompile(`^([^\d]*?)([.,]?\d(?:[\d.,' ]*\d)?)(?:[.,]-+|[.,]|([eE][+-]?\d{1,2}))?([^\d]*)$`)
	typography  = strings.NewReplacer("\u2212", "-", "\u2013", "-", "\u2019", "'", "\u00a0", " ", "\u202f", " ", "\u2009", " ")
)

// plainly swaps typographic and full-width characters for the ASCII ones that they stand for.
func plainly(cell string) string {
	if strings.ContainsFunc(cell, func(r rune) bool { return r > unicode.MaxASCII }) {
		cell = typography.Replace(width.Fold.String(cell))
	}
	return strings.TrimSpace(cell)
}

func parseFigure(cell string) (figure, bool) {
	if len(cell) > maxNumberLength {
		return figure{}, false
	}
	cell = plainly(cell)
	// A spreadsheet's accounting format writes zero as a dash beside the currency. A dash alone may mean "unknown".
	if before, after, dashed := strings.Cut(cell, "-"); dashed && IsUnit(strings.TrimSpace(before+" "+after)) {
		cell = before + " 0 " + after
	}
	parts := figureParts.FindStringSubmatch(cell)
	if parts == nil {
		return figure{}, false
	}
	f := figure{digits: parts[2], exponent: parts[3]}
	before, after := parts[1], parts[4]
	if strings.HasSuffix(before, "kr") || strings.HasSuffix(before, "Rs") || strings.HasSuffix(before, "Fr") {
		f.digits = strings.TrimPrefix(f.digits, ".") // kr.100 is an abbreviation, not a tenth
	}
	shape := strings.Map(keepSign, before) + "n" + strings.Map(keepSign, after)
	f.negative = shape == "-n" || shape == "n-" || shape == "(n)"
	units := strings.FieldsFunc(before+" "+after, isSignOrSpace)
	if len(units) == 2 && slices.Contains(codesOf(units[0]), units[1]) {
		units = units[1:] // $12 USD
	}
	f.unit = strings.Join(units, " ")
	return f, (f.negative || shape == "n" || shape == "+n") && (f.unit == "" || IsUnit(f.unit))
}

func isSignOrSpace(r rune) bool { return strings.ContainsRune("+-() ", r) }

func keepSign(r rune) rune {
	if r != ' ' && isSignOrSpace(r) {
		return r
	}
	return -1
}

// read returns the figure's value if mark is its decimal mark.
func (f figure) read(mark byte) reading[string] {
	grouped, fraction, _ := strings.Cut(f.digits, string(mark))
	whole, ok := ungroup(grouped)
	if !ok || strings.ContainsFunc(fraction, isNotDigit) {
		return reading[string]{}
	}
	// Nobody writes thousands marks before an exponent, so 1.250E+03 is not in doubt.
	if f.exponent != "" && whole != grouped {
		return reading[string]{}
	}
	value := cmp.Or(strings.TrimLeft(whole, "0"), "0")
	if fraction != "" {
		value += "." + fraction
	}
	if f.negative {
		value = "-" + value
	}
	if f.exponent == "" {
		return reading[string]{value: value, ok: true}
	}
	scaled, err := decimal.NewFromString(value + f.exponent)
	return reading[string]{value: scaled.String(), ok: err == nil}
}

// ungroup removes the thousands marks from a whole number, if they are one kind and in
// their places: every three digits or, as in India, every two before the last three.
func ungroup(whole string) (string, bool) {
	at := strings.IndexFunc(whole, isNotDigit)
	if at < 0 {
		return whole, true
	}
	groups := strings.Split(whole, whole[at:at+1])
	first, middle, last := groups[0], groups[1:len(groups)-1], groups[len(groups)-1]
	size := 3
	if len(middle) > 0 && len(middle[0]) == 2 && whole[at] == ',' {
		size = 2
	}
	digits := strings.Join(groups, "")
	return digits, first != "" && first[0] != '0' && len(first) <= size && len(last) == 3 &&
		!slices.ContainsFunc(middle, func(group string) bool { return len(group) != size }) &&
		!strings.ContainsFunc(digits, isNotDigit)
}

func isNotDigit(r rune) bool { return r < '0' || r > '9' }
