// Package rawmail edits a message in its wire form. Parsing loses nothing, so whatever
// an edit does not touch is written back byte for byte, whichever program wrote it.
package rawmail

import (
	"bytes"
	"crypto/rand"
	"iter"
	"slices"
	"strings"
)

// maxDepth is far past any real message. What lies deeper is kept whole, as a file.
const maxDepth = 20

// Message is one mail.
type Message struct {
	root *entity
	// eol ends the lines that edits add, as the message's own end.
	eol string
}

// entity is a header and its content. Its fields, joined in order, are its bytes.
type entity struct {
	fields []field
	gap    []byte // the blank line
	body   []byte // a leaf's content, or a multipart's preamble
	parts  []*part
	tail   []byte // the closing delimiter, and the epilogue

	boundary string // empty for a leaf
}

// part is an entity inside a multipart.
type part struct {
	delimiter []byte
	*entity
	eol []byte // the line end that belongs to the next delimiter
}

// New returns an empty message.
func New() *Message {
	return Parse([]byte("MIME-Version: 1.0\r\nContent-Type: text/plain; charset=utf-8\r\n\r\n"))
}

// Parse reads any bytes as a message. It keeps raw, and never changes it.
func Parse(raw []byte) *Message {
	m := &Message{root: parseEntity(raw, 0), eol: "\r\n"}
	if line, _ := cutLine(raw); string(lineEnd(line)) == "\n" {
		m.eol = "\n"
	}
	return m
}

// Bytes returns the message's wire form.
func (m *Message) Bytes() []byte { return slices.Concat(m.root.pieces(nil)...) }

func (e *entity) pieces(all [][]byte) [][]byte {
	for _, f := range e.fields {
		all = append(all, f)
	}
	all = append(all, e.gap, e.body)
	for _, p := range e.parts {
		all = append(p.pieces(append(all, p.delimiter)), p.eol)
	}
	return append(all, e.tail)
}

func parseEntity(raw []byte, depth int) *entity {
	e := &entity{}
	e.fields, e.gap, e.body = parseHeader(raw)
	if kind, params := e.contentType(); strings.HasPrefix(kind, "multipart/") && params["boundary"] != "" && depth < maxDepth {
		e.split(params["boundary"], depth)
	}
	return e
}

// split cuts e's content at its delimiters. Content that has none stays a leaf.
func (e *entity) split(boundary string, depth int) {
	before, delimiter, rest, closing := cutDelimiter(e.body, boundary)
	if delimiter == nil || closing {
		return
	}
	e.body, e.boundary = before, boundary
	for delimiter != nil && !closing {
		p := &part{delimiter: delimiter}
		before, delimiter, rest, closing = cutDelimiter(rest, boundary)
		if delimiter != nil {
			p.eol = lineEnd(before)
		}
		p.entity = parseEntity(before[:len(before)-len(p.eol)], depth+1)
		e.parts = append(e.parts, p)
	}
	e.tail = slices.Concat(delimiter, rest)
}

// cutDelimiter cuts text around the first line that is a delimiter (RFC 2046, 5.1.1).
func cutDelimiter(text []byte, boundary string) (before, delimiter, after []byte, closing bool) {
	dashes := []byte("--" + boundary)
	for from := 0; ; {
		found := bytes.Index(text[from:], dashes)
		if found < 0 {
			return text, nil, nil, false
		}
		at := from + found
		line, rest := cutLine(text[at:])
		suffix := string(bytes.TrimRight(line[min(len(dashes), len(line)):], " \t\r\n"))
		if (at == 0 || text[at-1] == '\n') && (suffix == "" || suffix == "--") {
			return text[:at], line, rest, suffix == "--"
		}
		from = at + len(line)
	}
}

// cutLine returns the first line of text, with its end, and the rest.
func cutLine(text []byte) (line, rest []byte) {
	if end := bytes.IndexByte(text, '\n'); end >= 0 {
		return text[:end+1], text[end+1:]
	}
	return text, nil
}

func lineEnd(text []byte) []byte {
	for _, eol := range []string{"\r\n", "\n"} {
		if bytes.HasSuffix(text, []byte(eol)) {
			return []byte(eol)
		}
	}
	return nil
}

// leaf is an entity with content, and the multiparts that it lies in, outermost first.
type leaf struct {
	*entity
	within []*entity
}

func (m *Message) leaves() iter.Seq[leaf] {
	return func(yield func(leaf) bool) { m.root.walk(nil, yield) }
}

func (e *entity) walk(within []*entity, yield func(leaf) bool) bool {
	if e.boundary == "" {
		return yield(leaf{e, within})
	}
	within = append(slices.Clip(within), e)
	for _, p := range e.parts {
		if !p.walk(within, yield) {
			return false
		}
	}
	return true
}

// inside returns the innermost multipart of one subtype that holds l, or nil.
func (l leaf) inside(subtype string) *entity {
	for _, e := range slices.Backward(l.within) {
		if e.is(subtype) {
			return e
		}
	}
	return nil
}

func (e *entity) is(subtype string) bool {
	kind, _ := e.contentType()
	return e.boundary != "" && kind == "multipart/"+subtype
}

// wrap turns e into a multipart whose one part, which it returns, is what e was.
// The fields that are not about content, such as a message's recipients, stay on e.
func (m *Message) wrap(e *entity, subtype string) *entity {
	inner := *e
	inner.fields, inner.gap = nil, []byte(m.eol)
	outer := entity{gap: []byte(m.eol), boundary: rand.Text()}
	for _, f := range e.fields {
		if strings.HasPrefix(strings.ToLower(f.name()), "content-") {
			inner.fields = append(inner.fields, f.ended(m.eol))
		} else {
			outer.fields = append(outer.fields, f)
		}
	}
	*e = outer
	if e == m.root && e.get("MIME-Version") == "" {
		m.put(e, "MIME-Version", "1.0")
	}
	m.put(e, "Content-Type", "multipart/"+subtype+"; boundary="+e.boundary)
	m.insert(e, 0, &inner)
	return &inner
}

// insert makes child a part of e, and mends a multipart that was never closed.
func (m *Message) insert(e *entity, index int, child *entity) {
	e.parts = slices.Insert(e.parts, index, &part{delimiter: []byte("--" + e.boundary + m.eol), entity: child})
	for _, p := range e.parts {
		if lineEnd(p.delimiter) == nil {
			p.delimiter = slices.Concat(p.delimiter, []byte(m.eol))
		}
		if p.eol == nil {
			p.eol = []byte(m.eol)
		}
	}
	if len(e.tail) == 0 {
		e.tail = []byte("--" + e.boundary + "--" + m.eol)
	}
}

// remove takes l out, and every multipart that this leaves empty.
func (m *Message) remove(l leaf) {
	gone := l.entity
	for _, e := range slices.Backward(l.within) {
		if len(e.parts) > 1 {
			e.parts = slices.DeleteFunc(e.parts, func(p *part) bool { return p.entity == gone })
			return
		}
		gone = e
	}
	m.wrap(m.root, "mixed")
	m.root.parts[0].entity = m.newText("text/plain", "")
}
