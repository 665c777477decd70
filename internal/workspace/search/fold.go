package search

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// Unicode gives these letters no decomposition, but people type them without their stroke.
var plainLetters = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "ı", "i", "æ", "ae", "œ", "oe")

// FoldCase returns text in the form that all its upper and lower case spellings share.
func FoldCase(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	return norm.NFC.String(cases.Fold().String(text))
}

// Fold is FoldCase, also without accents and without full-width or half-width forms.
func Fold(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	decomposed := norm.NFD.String(cases.Fold().String(width.Fold.String(text)))
	return plainLetters.Replace(norm.NFC.String(strings.Map(dropAccent, decomposed)))
}

// dropAccent removes the marks of Latin, Greek and Cyrillic only. In Japanese,
// Hindi or Thai a mark makes another letter.
func dropAccent(r rune) rune {
	if r >= '\u0300' && r <= '\u036f' {
		return -1
	}
	return r
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] > unicode.MaxASCII {
			return false
		}
	}
	return true
}
