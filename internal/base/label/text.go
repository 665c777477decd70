package label

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/postern-mcp/postern/internal/base/fault"
)

var plainLineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Line is Text for a title: it comes back on one line, with single spaces, and may not be empty.
func Line(field, text string, most int) (string, error) {
	text, err := Text(field, strings.Join(strings.Fields(text), " "), most)
	if err == nil && text == "" {
		return "", fault.New(fault.ValueInvalid, "The %s cannot be empty.", field).On(field)
	}
	return text, err
}

// Text returns prose of at most so many characters, trimmed and with plain line ends, or a refusal that blames field.
func Text(field, text string, most int) (string, error) {
	text = plainLineEnds.Replace(strings.TrimSpace(text))
	unprintable := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	switch length := utf8.RuneCountInString(text); {
	case length > most:
		return "", fault.New(fault.TooLarge, "The %s has %d characters, and may have at most %d.", field, length, most).On(field)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unprintable):
		return "", fault.New(fault.ValueInvalid, "The %s cannot hold control characters.", field).On(field)
	}
	return text, nil
}

// Clip returns the first characters of text, and an ellipsis if it had more than most.
func Clip(text string, most int) string {
	for i := range text {
		if most--; most < 0 {
			return strings.TrimSpace(text[:i]) + "…"
		}
	}
	return text
}
