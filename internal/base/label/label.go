// Package label checks the short names that people give to things.
package label

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// MaxLength is the most characters in a label.
const MaxLength = 80

// Clean returns text on one line with single spaces, or a refusal that blames field.
func Clean(field, text string) (string, error) {
	text = strings.Join(strings.Fields(text), " ")
	switch {
	case text == "":
		return "", fault.New(fault.ValueInvalid, "Enter a name.").On(field)
	case utf8.RuneCountInString(text) > MaxLength:
		return "", fault.New(fault.ValueInvalid, "Use at most %d characters.", MaxLength).On(field)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, isControl):
		return "", fault.New(fault.ValueInvalid, "A name cannot hold control characters.").On(field)
	}
	return text, nil
}

// Direction overrides count, because they let one name pass for another.
func isControl(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
