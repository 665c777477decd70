package extract

import (
	"context"
	"strings"
	"time"

	"golang.org/x/net/html"
)

// maxQuotes bounds the marks before a line, however deep its quotation lies.
const maxQuotes = 8

// maxMailTime is for markup that was made to be slow. The largest honest mail takes a fraction of a second.
const maxMailTime = 10 * time.Second

// Mail is the HTML of a mail, as text.
type Mail struct {
	// Text is what a reader sees. Links are followed by their targets, and quoted lines begin with ">".
	Text string
	// Hidden is the text that a reader does not see.
	Hidden string
	// Cut says that the rest was too long, or nested too deeply, to read.
	Cut bool
}

// ReadMail reads HTML as a mail program shows it. No style comes from outside a mail,
// so it can also tell text that is too small, too faint or too far off the page to read.
func ReadMail(source string) Mail {
	r := htmlReader{out: &writer{layout: true}, mail: &mailReader{palette: palette{}}}
	ctx, cancel := context.WithTimeout(context.Background(), maxMailTime)
	defer cancel()
	err := r.read(ctx, source)
	return Mail{Text: r.out.String(), Hidden: r.mail.hidden.String(), Cut: r.out.cut || err != nil}
}

type mailReader struct {
	palette palette
	hidden  writer
}

func (m *mailReader) open(e, parent *element, token html.Token) {
	e.paint, e.quotes = m.palette.apply(parent.paint, token), parent.quotes
	e.look.gone = e.look.gone || e.tag == "title"
	e.look.tiny = e.look.tiny && e.paint.small // only the paint knows of a size that a rule gives
	if e.tag == "blockquote" && isCitation(token) {
		e.quotes = min(e.quotes+1, maxQuotes)
	}
	for property, value := range declarations(attribute(token, "style")) {
		if property == "white-space" {
			e.pre = strings.HasPrefix(value, "pre")
		}
	}
}

// isCitation tells a quotation from an indented passage, which Gmail writes as a blockquote without a border.
func isCitation(token html.Token) bool {
	for property, value := range declarations(attribute(token, "style")) {
		if property == "border" && strings.Contains(value, "none") {
			return attribute(token, "type") == "cite"
		}
	}
	return true
}
