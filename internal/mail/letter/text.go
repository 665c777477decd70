package letter

import (
	"bytes"
	"mime"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/postern-mcp/postern/internal/mail/backend"
)

// Text returns a part's data as text.
func Text(part backend.Part) string {
	return Decode(part.Data, parameters(&part, "Content-Type")["charset"])
}

// Decode returns bytes as text. Gmail converts text to UTF-8 and leaves the old label,
// so valid UTF-8 is trusted, and the label is for anything else.
func Decode(data []byte, label string) string {
	encoding, name := charset.Lookup(label)
	switch {
	case bytes.Contains(data, []byte("\x1b$B")) || bytes.Contains(data, []byte("\x1b$@")): // seven bits, so it passes for UTF-8
		encoding = japanese.ISO2022JP
	case utf8.Valid(data) && (!strings.HasPrefix(name, "utf-16") || !bytes.Contains(data, []byte{0})):
		return string(data)
	case encoding == nil || name == "replacement" || name == "utf-8" && !mostlyUTF8(data):
		encoding = charmap.Windows1252
	}
	text, _, _ := transform.Bytes(xunicode.BOMOverride(encoding.NewDecoder()), data) // decoders replace what they cannot read
	return string(text)
}

// mostlyUTF8 tells damaged UTF-8 from another encoding under its label.
func mostlyUTF8(data []byte) bool {
	balance := 0
	for _, r := range string(data) {
		if r == utf8.RuneError {
			balance--
		} else if r >= utf8.RuneSelf {
			balance++
		}
	}
	return balance >= 0
}

var words = &mime.WordDecoder{CharsetReader: charset.NewReaderLabel}

// Header returns the named field as one line of text, whether or not its encoded words were decoded already.
func Header(headers backend.Headers, name string) string { return decodeWords(headers.Get(name)) }

func decodeWords(value string) string {
	if decoded, err := words.DecodeHeader(value); err == nil {
		value = decoded
	}
	return Line(Decode([]byte(value), ""))
}

// Line returns text on one line, without the characters that show as nothing.
func Line(text string) string {
	return strings.Join(strings.FieldsFunc(Tidy(text), func(r rune) bool { return r < utf8.RuneSelf && unicode.IsSpace(r) }), " ")
}

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// Senders pad a preview with joiners and spaces. A joiner within a word or an emoji stays.
	padding = regexp.MustCompile(`(?:[ \x{a0}\x{2007}]?[\x{34f}\x{200c}\x{200d}]+){3,}|[ \x{a0}][\x{34f}\x{200c}]+`)
)

// Tidy drops what shows as nothing, in which a sender could write to a model alone, and the space around the text.
func Tidy(text string) string {
	text = strings.Map(func(r rune) rune {
		const firstTag, lastTag = 0xe0000, 0xe0fff
		switch {
		case r == '\n' || r == '\t':
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r), r == '\u00ad', r == '\u200b', r == '\ufeff',
			'\u2060' <= r && r <= '\u2064', firstTag <= r && r <= lastTag:
			return -1
		}
		return r
	}, lineEnds.Replace(text))
	if strings.ContainsAny(text, "\u034f\u200c\u200d") {
		text = padding.ReplaceAllString(text, "")
	}
	return strings.TrimLeft(strings.TrimRightFunc(text, unicode.IsSpace), "\n")
}

// unflow joins the lines that a sender broke only for transport (RFC 3676).
func unflow(text string, params map[string]string) string {
	if !strings.EqualFold(params["format"], "flowed") {
		return text
	}
	var out strings.Builder
	open, openMarks := false, ""
	for line := range strings.SplitSeq(lineEnds.Replace(text), "\n") {
		content := strings.TrimLeft(line, ">")
		marks := line[:len(line)-len(content)]
		content = strings.TrimPrefix(content, " ")
		if !open || marks != openMarks {
			out.WriteString("\n" + marks)
			if marks != "" {
				out.WriteString(" ")
			}
		}
		open, openMarks = strings.HasSuffix(content, " ") && content != "-- ", marks
		if open && strings.EqualFold(params["delsp"], "yes") {
			content = content[:len(content)-1]
		}
		out.WriteString(content)
	}
	return out.String()
}
