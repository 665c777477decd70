package rawmail

import (
	"bytes"
	"encoding/base64"
	"mime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jhillyerd/enmime/v2/mediatype"
	"golang.org/x/net/html/charset"
)

const (
	lineWidth = 76
	// wordBytes of text make an encoded word that fits a line beside any field's name.
	wordBytes = 39
)

// field is one header field as it was written, with its folds and its line end.
type field []byte

var (
	unfolder    = strings.NewReplacer("\r", "", "\n", "")
	wordDecoder = &mime.WordDecoder{CharsetReader: charset.NewReaderLabel}
)

func parseHeader(raw []byte) (fields []field, gap, body []byte) {
	for len(raw) > 0 {
		line, rest := cutLine(raw)
		if len(line) == len(lineEnd(line)) {
			return fields, line, rest
		}
		for len(rest) > 0 && (rest[0] == ' ' || rest[0] == '\t') {
			_, rest = cutLine(rest)
		}
		fields, raw = append(fields, raw[:len(raw)-len(rest)]), rest
	}
	return fields, nil, nil
}

func (f field) name() string {
	name, _, _ := bytes.Cut(f, []byte(":"))
	return string(bytes.TrimSpace(name))
}

func (f field) value() string {
	_, value, _ := bytes.Cut(f, []byte(":"))
	return strings.Trim(unfolder.Replace(string(value)), " \t")
}

func (f field) ended(eol string) field {
	if lineEnd(f) == nil {
		return slices.Concat(f, field(eol))
	}
	return f
}

func named(name string) func(field) bool {
	return func(f field) bool { return strings.EqualFold(f.name(), name) }
}

func (e *entity) get(name string) string {
	if i := slices.IndexFunc(e.fields, named(name)); i >= 0 {
		return e.fields[i].value()
	}
	return ""
}

// put gives e one field of this name, in the place of the first that it had, or none if value is empty.
func (m *Message) put(e *entity, name, value string) {
	at := slices.IndexFunc(e.fields, named(name))
	if e.fields = slices.DeleteFunc(e.fields, named(name)); value == "" {
		return
	}
	if at < 0 {
		at = len(e.fields)
	}
	if at > 0 {
		e.fields[at-1] = e.fields[at-1].ended(m.eol)
	}
	e.fields = slices.Insert(e.fields, at, fold(name, unfolder.Replace(value), m.eol))
	if e.gap == nil {
		e.gap = []byte(m.eol)
	}
}

func fold(name, value, eol string) field {
	f, width := field(name+":"), len(name)+1
	for i, word := range strings.Split(value, " ") {
		if i > 0 && word != "" && width+1+len(word) > lineWidth {
			f, width = append(f, eol...), 0
		}
		f, width = append(append(f, ' '), word...), width+1+len(word)
	}
	return append(f, eol...)
}

// Header returns the text of the message's first field of this name.
func (m *Message) Header(name string) string { return decodeWords(m.root.get(name)) }

// SetHeader sets a field of free text, such as the subject. Empty text removes it.
func (m *Message) SetHeader(name, text string) {
	if text != m.Header(name) {
		m.put(m.root, name, encodeWords(text))
	}
}

// SetMessageID names the message. The id comes without its angle brackets.
func (m *Message) SetMessageID(id string) { m.put(m.root, "Message-ID", "<"+id+">") }

// SetParent makes the message a reply to the last of a chain of message ids.
func (m *Message) SetParent(chain []string) {
	if len(chain) > 0 {
		m.put(m.root, "In-Reply-To", chain[len(chain)-1])
		m.put(m.root, "References", strings.Join(chain, " "))
	}
}

func decodeWords(value string) string {
	if text, err := wordDecoder.DecodeHeader(value); err == nil {
		value = text
	}
	return strings.ToValidUTF8(value, "\ufffd")
}

// encodeWords goes further than mime.WordEncoder, which leaves alone ASCII that is too
// long to fold, or that a reader would decode.
func encodeWords(text string) string {
	plain := isPrintableASCII(text) && !strings.Contains(text, "=?") && text == strings.TrimSpace(text)
	if plain && !slices.ContainsFunc(strings.Fields(text), func(word string) bool { return len(word) > lineWidth }) {
		return text
	}
	var words []string
	for text != "" {
		size := min(wordBytes, len(text))
		for size < len(text) && size > wordBytes-utf8.UTFMax && !utf8.RuneStart(text[size]) {
			size--
		}
		words, text = append(words, "=?UTF-8?B?"+base64.StdEncoding.EncodeToString([]byte(text[:size]))+"?="), text[size:]
	}
	return strings.Join(words, " ")
}

func isPrintableASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

func (e *entity) contentType() (kind string, params map[string]string) {
	value := e.get("Content-Type")
	if value == "" {
		return "text/plain", nil
	}
	if kind, params, _, _ = mediatype.Parse(value); kind == "" {
		kind = octetStream
	}
	return kind, params
}
