package memory

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/postern-mcp/postern/internal/base/fault"
)

var (
	lineEnds   = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n")
	blankLines = regexp.MustCompile(`\n\s*\n`)
	// Scripts and emoji need these marks, but never more than two in a row.
	markRuns = regexp.MustCompile(`([\x{200c}-\x{200f}\x{fe0f}]{2})[\x{200c}-\x{200f}\x{fe0f}]+`)
)

// clean returns text as a person would see it. A model reads characters that a
// browser does not draw, so with them a reviewer would accept more than was shown.
func clean(field, text string, limit int) (string, error) {
	text = strings.Map(dropInvisible, lineEnds.Replace(text))
	text = strings.TrimSpace(blankLines.ReplaceAllString(markRuns.ReplaceAllString(text, "$1"), "\n\n"))
	switch length := utf8.RuneCountInString(text); {
	case !strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.S) }):
		return "", fault.New(fault.ValueInvalid, "The %s has no words in it.", field).On(field)
	case length > limit:
		return "", fault.New(fault.TooLarge, "The %s has %d characters, and may have %d. Keep to one fact.", field, length, limit).On(field)
	}
	return text, nil
}

func dropInvisible(r rune) rune {
	switch {
	case r == '\n' || r == '\t' || r >= '\u200c' && r <= '\u200f' || r == '\ufe0f' || unicode.Is(unicode.Prepended_Concatenation_Mark, r):
		return r
	case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return -1
	}
	return r
}
