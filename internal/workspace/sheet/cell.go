package sheet

import (
	"encoding/csv"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// formulaSigns start a formula in some spreadsheet. The last four are their full-width forms.
	formulaSigns  = "=+-@＝＋－＠"
	excerptLength = 60
)

// A spreadsheet set to a language that separates with semicolons starts a new cell at each of them.
var (
	signAfterSemicolon  = regexp.MustCompile(`;('*"*[=+\-@])`)
	guardAfterSemicolon = regexp.MustCompile(`;'('*"*[=+\-@])`)
)

// guard puts an apostrophe before text that a spreadsheet would run or that reading
// would trim. valueOf takes exactly those away, so "'t Hooft" is left alone by both.
func guard(text string) string {
	if strings.Contains(text, ";") {
		text = signAfterSemicolon.ReplaceAllString(text, ";'$1")
	}
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

func needsGuard(text string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, "'"))
	last, _ := utf8.DecodeLastRuneInString(text)
	return strings.ContainsRune(formulaSigns, first) || unicode.IsSpace(first) || isPadding(first) || isPadding(last)
}

// isPadding reports whether r is unseen at the edge of a cell. A line break belongs to its text.
func isPadding(r rune) bool {
	return unicode.IsSpace(r) && r != '\n' || r == '\u200b' || r == '\ufeff'
}

// valueOf returns what a cell stands for.
func valueOf(cell string) string {
	if rest, ok := strings.CutPrefix(cell, "'"); ok && needsGuard(rest) {
		cell = rest
	} else if cell = strings.TrimFunc(cell, isPadding); isQuotedFormula(cell) {
		cell = cell[2 : len(cell)-1]
	}
	if strings.Contains(cell, ";'") {
		return guardAfterSemicolon.ReplaceAllString(cell, ";$1")
	}
	return cell
}

// isQuotedFormula reports whether cell is like ="00123", which exports use to keep leading zeros.
func isQuotedFormula(cell string) bool {
	return strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) && strings.Count(cell, `"`) == 2
}

// Excerpt returns the start of a value on one line, to quote in a message.
func Excerpt(value string) string {
	n := 0
	for i := range value {
		if n++; n > excerptLength {
			value = value[:i] + "…"
			break
		}
	}
	return strings.ReplaceAll(value, "\n", " ")
}

// JoinList writes several values as one cell, which SplitList reads.
func JoinList(values []string) string {
	var cell []byte
	for i, value := range values {
		if i > 0 {
			cell = append(cell, "; "...)
		}
		cell = appendQuoted(cell, value)
	}
	return string(cell)
}

// SplitList reads a cell that holds several values, with semicolons or line breaks between them.
func SplitList(cell string) ([]string, error) {
	reader := csv.NewReader(newTidier(strings.NewReader(cell), ';'))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = ';', -1, true
	lines, err := reader.ReadAll()
	if err != nil {
		return nil, invalid("%q is not a list. Put a semicolon between values, and quotes around one that holds a semicolon or a quote.", Excerpt(cell))
	}
	var values []string
	for _, line := range lines {
		for _, value := range line {
			if value = strings.TrimSpace(value); value != "" {
				values = append(values, value)
			}
		}
	}
	return values, nil
}
