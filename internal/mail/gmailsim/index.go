package gmailsim

import (
	"cmp"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const snippetLength = 200

// index is what lists and searches need of a message, worked out once.
type index struct {
	messageID, snippet string
	// words holds the searchable words of some headers, of "filename", and under "" of everything.
	words map[string]string
}

var (
	searchedHeaders = []string{"from", "to", "cc", "bcc", "subject", "list-id", "delivered-to"}
	markup          = regexp.MustCompile(`(?is)<(?:style|script|head)\b.*?</(?:style|script|head)>|<!--.*?-->|<[^>]*>`)
	inlineTags      = regexp.MustCompile(`(?i)</?(?:a|b|i|u|em|strong|span)\b[^>]*>`)
	quotedLines     = regexp.MustCompile(`(?m)^>.*$`)
	snippetEscaper  = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&#39;")
)

func newIndex(root *part) *index {
	var plain, rich, files string
	for p := range root.all() {
		switch {
		case p.filename != "":
			files += " " + p.filename
		case p.mimeType == "text/plain" && plain == "":
			plain = string(p.text())
		case p.mimeType == "text/html" && rich == "":
			rich = html.UnescapeString(markup.ReplaceAllString(inlineTags.ReplaceAllString(string(p.text()), ""), " "))
		}
	}
	x := &index{messageID: root.header.get("Message-ID"), words: map[string]string{"filename": words(files)}}
	for _, name := range searchedHeaders {
		x.words[name] = words(decodeWords(root.header.get(name)))
	}
	x.words[""] = words(plain) + words(rich) + strings.Join(slices.Collect(maps.Values(x.words)), "")

	// Gmail draws the snippet from the HTML where there is some, hidden text included.
	snippet := []rune(strings.Join(strings.Fields(cmp.Or(rich, quotedLines.ReplaceAllString(plain, ""))), " "))
	x.snippet = snippetEscaper.Replace(string(snippet[:min(len(snippet), snippetLength)]))
	return x
}

// words gives the text's words in lower case with a space on both sides of each, so that a search
// for whole words or a phrase is a search for a substring. Each CJK character is a word.
func words(text string) string {
	var b strings.Builder
	b.WriteByte(' ')
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		open := false
		for _, r := range word {
			alone := r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
			if alone && open {
				b.WriteByte(' ')
			}
			b.WriteRune(r)
			if open = !alone; alone {
				b.WriteByte(' ')
			}
		}
		if open {
			b.WriteByte(' ')
		}
	}
	return b.String()
}
