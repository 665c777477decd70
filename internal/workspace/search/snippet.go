package search

import (
	"slices"
	"strings"
)

const (
	snippetLength = 160 // characters
	snippetStep   = 50
)

// snippet returns the part of body around its first match, or its start if only the title matched.
func snippet(body string, words []string) string {
	text := []rune(body)
	start := 0
	if len(text) > snippetLength {
		start = firstMatch(text, words)
	}
	end := min(start+snippetLength, len(text))

	lines := strings.FieldsFunc(string(text[start:end]), func(r rune) bool { return r == '\n' || r == '\r' })
	shown := strings.Join(lines, " · ")
	if start > 0 {
		shown = "…" + shown
	}
	if end < len(text) {
		shown += "…"
	}
	return shown
}

// firstMatch folds window by window, because folding changes lengths and so moves offsets.
func firstMatch(text []rune, words []string) int {
	for start := 0; start < len(text); start += snippetStep {
		window := Fold(string(text[start:min(start+snippetLength-snippetStep/2, len(text))]))
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(window, word) }) {
			return start
		}
	}
	return 0
}
