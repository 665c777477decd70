package cursor

import "strings"

// Head returns the longest start of text that takes at most limit bytes as JSON.
func Head(text string, limit int) string {
	size := len(`""`)
	for i, r := range text {
		switch {
		case r == '"' || r == '\\' || r == '\n' || r == '\r' || r == '\t' || r == '\b' || r == '\f':
			size += len(`\n`)
		case r < ' ':
			size += len(`\u0000`)
		default:
			size += len(string(r))
		}
		if size > limit {
			return text[:i]
		}
	}
	return text
}

// Shorten is Head with an ellipsis in place of what was cut.
func Shorten(text string, limit int) string {
	if short := Head(text, limit); short != text {
		return strings.TrimSpace(short) + "…"
	}
	return text
}
