package tool

// MaxDepth is how deeply JSON may nest, in a request or in a string that is unwrapped.
const MaxDepth = 32

// TooDeep reports whether text nests past MaxDepth. It stops at the first
// bracket too many, and text need not be valid, so it can run before any parser.
func TooDeep(text []byte) bool {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			if depth++; depth > MaxDepth {
				return true
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return false
}
