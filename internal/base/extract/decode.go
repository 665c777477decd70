package extract

import (
	"bytes"
	"mime"
	"regexp"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var declaration = regexp.MustCompile(`(?i)<(?:meta\s[^>]*charset|\?xml\s[^>]*encoding)\s*=\s*["']?([\w:.-]+)`)

// decode returns a file as text, if it is text. Nothing is guessed: a wrong guess would be stored
// and searched as if it were right.
func (f File) decode() (string, bool) {
	data, _, err := transform.Bytes(unicode.BOMOverride(f.encoding().NewDecoder()), f.Data)
	return string(data), err == nil && utf8.Valid(data) && !bytes.Contains(data, []byte{0})
}

// encoding returns the encoding that a file declares, unless it is in UTF-8: editors convert a
// file and leave its declaration as it was.
func (f File) encoding() encoding.Encoding {
	// ISO-2022-JP and UTF-16 can pass for UTF-8, but for these bytes.
	if utf8.Valid(f.Data) && !bytes.ContainsAny(f.Data, "\x1b\x00") {
		return encoding.Nop
	}
	var labels []string
	if match := declaration.FindSubmatch(f.Data[:min(len(f.Data), 16<<10)]); match != nil {
		labels = append(labels, string(match[1]))
	}
	_, params, _ := mime.ParseMediaType(f.Type)
	for _, label := range append(labels, params["charset"]) {
		// The decoder for UTF-8 would hide the bytes that show the label to be wrong.
		if declared, name := charset.Lookup(label); declared != nil && name != "utf-8" && name != "replacement" {
			return declared
		}
	}
	return encoding.Nop
}
