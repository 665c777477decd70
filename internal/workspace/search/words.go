package search

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxWordBytes cuts a word the same way in an entry and in a query, so a long one still matches.
const maxWordBytes = 100

// The domain may be cut short, as it is while someone types.
var address = regexp.MustCompile(`[\pL\pN][\pL\pN._%+'-]*@(?:[\pL\pN-]+(?:\.[\pL\pN-]+)*)?`)

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

type runKind int

const (
	separator runKind = iota
	spaced
	unspaced // of a script that does not put spaces between words
)

func kindOf(r rune) runKind {
	switch {
	case !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r):
		return separator
	case r > unicode.MaxLatin1 && (r == 'ー' || unicode.In(r, unspacedScripts...)):
		return unspaced
	default:
		return spaced
	}
}

// runs yields each stretch of letters and digits, split where the kind of script changes.
func runs(text string) iter.Seq2[string, runKind] {
	return func(yield func(string, runKind) bool) {
		start, current := 0, separator
		for i, r := range text {
			if kind := kindOf(r); kind != current {
				if current != separator && !yield(text[start:i], current) {
					return
				}
				start, current = i, kind
			}
		}
		if current != separator {
			yield(text[start:], current)
		}
	}
}

// appendPairs adds each character of run with the one after it, and then the last
// alone. Any stretch of the run can then be found with no dictionary.
func appendPairs(words []string, run string) []string {
	for run != "" {
		_, first := utf8.DecodeRuneInString(run)
		_, second := utf8.DecodeRuneInString(run[first:])
		words, run = append(words, run[:first+second]), run[first:]
	}
	return words
}

// indexWords returns the words under which text can be found.
func indexWords(text string) []string {
	text = Fold(text)
	var words []string
	if strings.Contains(text, "@") {
		for _, whole := range address.FindAllString(text, -1) {
			words = append(words, clip(whole))
		}
	}
	for run, kind := range runs(text) {
		if kind == unspaced {
			words = appendPairs(words, run)
		} else {
			words = append(words, clip(run))
		}
	}
	return words
}

// queryWords returns the prefixes that a match must all have. An e-mail address stays whole.
func queryWords(query string) []string {
	query = Fold(query)
	var words []string
	for _, whole := range address.FindAllString(query, -1) {
		words = append(words, clip(whole))
	}
	for run, kind := range runs(address.ReplaceAllString(query, " ")) {
		if kind == unspaced && utf8.RuneCountInString(run) > 1 {
			words = appendPairs(words, run)
			words = words[:len(words)-1] // the last pair covers the last character
		} else {
			words = append(words, clip(run))
		}
	}
	return words
}

func clip(word string) string {
	if len(word) <= maxWordBytes {
		return word
	}
	return strings.ToValidUTF8(word[:maxWordBytes], "")
}

// Prefixes returns what each starts a word of any text that a search for query would find.
func Prefixes(query string) []string { return queryWords(query) }

// Matches reports whether a search for query would find text. It is for lists too short to index.
func Matches(query, text string) bool {
	have, want := indexWords(text), queryWords(query)
	for _, prefix := range want {
		if !slices.ContainsFunc(have, func(word string) bool { return strings.HasPrefix(word, prefix) }) {
			return false
		}
	}
	return len(want) > 0
}
