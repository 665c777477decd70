package extract

import (
	"strings"

	"golang.org/x/net/html"
)

// maxTag bounds one tag, whose attributes take some forty times their size in memory.
const maxTag = 1 << 20

// tokenizer limits tags alone: a script or a stretch of text is cheap at any length.
type tokenizer struct {
	*html.Tokenizer
	rest string
}

func tokenize(source string) *tokenizer {
	return &tokenizer{html.NewTokenizer(strings.NewReader(source)), source}
}

func (t *tokenizer) Next() html.TokenType {
	t.SetMaxBuf(0)
	if strings.HasPrefix(t.rest, "<") && !strings.HasPrefix(t.rest, "<!") {
		t.SetMaxBuf(maxTag)
	}
	kind := t.Tokenizer.Next()
	t.rest = t.rest[len(t.Raw()):]
	return kind
}

// withoutEmbeddedFiles empties large data URLs, in which a page saved as one file keeps its pictures.
func withoutEmbeddedFiles(source string) string {
	const (
		large  = 4096
		base64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=\r\n"
	)
	var kept strings.Builder
	for piece := range strings.SplitAfterSeq(source, ";base64,") {
		if rest := strings.TrimLeft(piece, base64); kept.Len() > 0 && len(piece)-len(rest) > large {
			piece = rest
		}
		kept.WriteString(piece)
	}
	return kept.String()
}
