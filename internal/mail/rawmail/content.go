package rawmail

import (
	"bytes"
	"encoding/base64"
	"io"
	"mime/quotedprintable"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/mail/letter"
)

const transferEncoding = "Content-Transfer-Encoding"

// data returns a leaf's content with its transfer encoding undone, as far as that can be done.
func (e *entity) data() []byte {
	switch strings.ToLower(e.get(transferEncoding)) {
	case "base64":
		if data, err := base64.StdEncoding.AppendDecode(nil, e.body); err == nil {
			return data
		}
		data, _ := base64.RawStdEncoding.AppendDecode(nil, bytes.Map(onlyBase64, e.body))
		return data
	case "quoted-printable":
		if data, err := io.ReadAll(quotedprintable.NewReader(bytes.NewReader(e.body))); err == nil {
			return data
		}
	}
	return e.body
}

func onlyBase64(r rune) rune {
	if r == '+' || r == '/' || '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' {
		return r
	}
	return -1
}

// text returns a leaf's content as UTF-8 with bare line feeds. A nil leaf has none.
func (e *entity) text() string {
	if e == nil {
		return ""
	}
	_, params := e.contentType()
	return lineFeeds.Replace(letter.Decode(e.data(), params["charset"]))
}

var lineFeeds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (m *Message) newText(kind, text string) *entity {
	e := &entity{}
	m.setText(e, kind, text)
	return e
}

// setText encodes text so that a reader sees no line break that it did not have.
func (m *Message) setText(e *entity, kind, text string) {
	m.put(e, "Content-Type", kind+"; charset=utf-8")
	var encoded bytes.Buffer
	w := quotedprintable.NewWriter(&encoded)
	_, _ = w.Write([]byte(text)) // a buffer takes everything
	_ = w.Close()
	if m.root.delimits(encoded.Bytes()) {
		m.setData(e, []byte(strings.ReplaceAll(text, "\n", "\r\n")))
		return
	}
	m.put(e, transferEncoding, "quoted-printable")
	e.body = bytes.ReplaceAll(encoded.Bytes(), []byte("\r\n"), []byte(m.eol))
}

// delimits reports whether content has a boundary of e's, by which it could end its own part and begin another.
func (e *entity) delimits(content []byte) bool {
	return e.boundary != "" && (bytes.Contains(content, []byte("--"+e.boundary)) ||
		slices.ContainsFunc(e.parts, func(p *part) bool { return p.delimits(content) }))
}

func (m *Message) setData(e *entity, data []byte) {
	const lineBytes = lineWidth / 4 * 3
	m.put(e, transferEncoding, "base64")
	e.body = make([]byte, 0, (len(data)/lineBytes+1)*(lineWidth+len(m.eol)))
	for len(data) > lineBytes {
		e.body, data = append(base64.StdEncoding.AppendEncode(e.body, data[:lineBytes]), m.eol...), data[lineBytes:]
	}
	e.body = base64.StdEncoding.AppendEncode(e.body, data)
}
