package rawmail

import (
	"html"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/mail/letter"
)

// Body is what a message says.
type Body struct {
	// Text is the sender's own words.
	Text string
	// Trailer follows them: a signature, and a quoted or forwarded message.
	Trailer string
}

// bodyParts finds the first text that a reader shows, and its twin. Either may be missing.
func (m *Message) bodyParts() (text, markup leaf) {
	var alternatives *entity
	for l := range m.leaves() {
		kind, _ := l.contentType()
		first := text.entity == nil && markup.entity == nil
		if l.isAttachment() || l.filename() != "" || !first && !slices.Contains(l.within, alternatives) {
			continue
		}
		switch {
		case kind == "text/plain" && text.entity == nil:
			text = l
		case kind == "text/html" && markup.entity == nil:
			markup = l
		}
		if first {
			alternatives = l.inside("alternative")
		}
	}
	return text, markup
}

// Text returns the whole plain text, and whether the message has any such part.
func (m *Message) Text() (string, bool) {
	text, _ := m.bodyParts()
	return text.text(), text.entity != nil
}

// HTML returns the whole HTML, and whether the message has any such part.
func (m *Message) HTML() (string, bool) {
	_, markup := m.bodyParts()
	return markup.text(), markup.entity != nil
}

// Body returns the message's text, cut where its trailer begins.
func (m *Message) Body() Body {
	body, _ := m.cut()
	return body
}

// cut takes the place of the cut from the HTML, in which Gmail and Postern both mark it.
func (m *Message) cut() (Body, page) {
	text, hasText := m.Text()
	source, hasHTML := m.HTML()
	if !hasHTML {
		body := cutAtMarker(text)
		return body, page{trailer: quoteOf(body.Trailer)}
	}
	p := cutPage(source)
	if hasText && p.trailer == "" {
		return Body{Text: text}, p
	}
	if body, ok := cutAfter(text, p.words); hasText && ok {
		return body, p
	}
	return Body{Text: readable(p.own), Trailer: readable(p.trailer)}, p
}

func readable(source string) string { return letter.ReadHTML(source).Text }

// SetBody replaces the sender's own words, in the text and in its HTML twin.
// The trailer stays, and so does each of the message's own images.
func (m *Message) SetBody(text string) {
	old, p := m.cut()
	if text = lineFeeds.Replace(text); text != old.Text {
		m.write(Body{Text: text, Trailer: old.Trailer}, p)
	}
}

// Compose gives a new message its body.
func (m *Message) Compose(text string, trailers ...Trailer) {
	var plain, marked []string
	for _, t := range trailers {
		plain, marked = append(plain, t.text), append(marked, t.html)
	}
	m.write(Body{Text: lineFeeds.Replace(text), Trailer: strings.Join(plain, "\n\n")}, page{trailer: strings.Join(marked, "<br>")})
}

func (m *Message) write(body Body, p page) {
	plain, source := body.Text, p.head+`<div dir="auto">`+twin(body.Text)+"</div>"+p.images
	if body.Trailer != "" {
		plain += "\n\n" + body.Trailer
	}
	if p.trailer != "" {
		source += "<br>" + p.trailer
	}

	text, markup := m.bodyParts()
	switch {
	case text.entity != nil && markup.entity != nil:
		m.setText(text.entity, "text/plain", plain)
		m.setText(markup.entity, "text/html", source)
	case text.entity != nil:
		m.setText(m.wrap(text.entity, "alternative"), "text/plain", plain)
		m.insert(text.entity, 1, m.newText("text/html", source))
	case markup.entity != nil:
		m.setText(m.wrap(markup.entity, "alternative"), "text/html", source)
		m.insert(markup.entity, 0, m.newText("text/plain", plain))
	default:
		if !m.root.is("mixed") {
			m.wrap(m.root, "mixed")
		}
		m.insert(m.root, 0, m.newText("text/plain", ""))
		m.write(body, p)
	}
}

var spacing = strings.NewReplacer("\n ", "<br>&nbsp;", "\n", "<br>", "  ", " &nbsp;", "\t", "&nbsp;&nbsp;&nbsp; ")

// twin returns HTML that looks like text.
func twin(text string) string {
	return strings.TrimPrefix(spacing.Replace("\n"+html.EscapeString(text)), "<br>")
}
