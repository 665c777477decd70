package gmailsim

import (
	"bytes"
	"cmp"
	"io"
	"mime"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

// header keeps its fields' order, case and folding, so that writing it back changes nothing else.
type header []field

type field struct {
	name, value string // the value is unfolded
	lines       string
}

func newField(name, value string) field { return field{name, value, name + ": " + value + "\r\n"} }

// splitHeader ends the header at the first line that is no field, as a mail server does.
func splitHeader(raw []byte) (h header, body []byte) {
	rest := raw
	for b := range bytes.Lines(raw) {
		line := string(b)
		text := strings.TrimRight(line, "\r\n")
		name, value, isField := strings.Cut(text, ":")
		name = strings.TrimRight(name, " \t")
		switch {
		case text == "":
			return h, rest[len(line):]
		case (text[0] == ' ' || text[0] == '\t') && len(h) > 0:
			last := &h[len(h)-1]
			last.value, last.lines = strings.TrimSpace(last.value+text), last.lines+line
		case isField && name != "" && !strings.ContainsAny(name, " \t"):
			h = append(h, field{name, strings.TrimSpace(value), line})
		case len(h) > 0 || !strings.HasPrefix(text, "From "): // An mbox separator is skipped.
			return h, rest
		}
		rest = rest[len(line):]
	}
	return h, nil
}

func (h header) get(name string) string {
	for _, f := range h {
		if strings.EqualFold(f.name, name) {
			return f.value
		}
	}
	return ""
}

func (h header) without(name string) header {
	return slices.DeleteFunc(slices.Clone(h), func(f field) bool { return strings.EqualFold(f.name, name) })
}

func (h header) set(name, value string) header { return append(h.without(name), newField(name, value)) }

func (h header) bytes() []byte {
	var out []byte
	for _, f := range h {
		if out = append(out, f.lines...); !strings.HasSuffix(f.lines, "\n") {
			out = append(out, "\r\n"...)
		}
	}
	return out
}

func (h header) join(body []byte) []byte { return slices.Concat(h.bytes(), []byte("\r\n"), body) }

var wordDecoder = &mime.WordDecoder{CharsetReader: func(charset string, r io.Reader) (io.Reader, error) {
	data, err := io.ReadAll(r)
	return bytes.NewReader(toUTF8(data, charset)), err
}}

func decodeWords(value string) string {
	decoded, err := wordDecoder.DecodeHeader(value)
	if err != nil {
		decoded = value
	}
	return string(toUTF8([]byte(decoded), ""))
}

// toUTF8 converts from the charset. With none that it knows, it takes UTF-8 or else Windows-1252.
func toUTF8(data []byte, charset string) []byte {
	encoding, err := htmlindex.Get(charset)
	if err != nil || strings.EqualFold(charset, "us-ascii") {
		if utf8.Valid(data) {
			return data
		}
		encoding = must(htmlindex.Get("windows-1252"))
	}
	converted, err := encoding.NewDecoder().Bytes(data)
	if err != nil {
		return data
	}
	return converted
}

var addressParser = mail.AddressParser{WordDecoder: wordDecoder}

func parseAddresses(list string) ([]string, error) {
	if list == "" {
		return nil, nil
	}
	parsed, err := addressParser.ParseList(list)
	var addresses []string
	for _, address := range parsed {
		addresses = append(addresses, address.Address)
	}
	return addresses, err
}

// decodeAddresses decodes display names, quoting any that would otherwise split the list.
func decodeAddresses(list string) string {
	parsed, err := addressParser.ParseList(list)
	if err != nil || !strings.Contains(list, "=?") {
		return decodeWords(list)
	}
	var out []string
	for _, a := range parsed {
		switch {
		case a.Name == "":
			out = append(out, a.Address)
		case strings.ContainsAny(a.Name, `()<>[]:;@\,."`):
			out = append(out, `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(a.Name)+`" <`+a.Address+">")
		default:
			out = append(out, a.Name+" <"+a.Address+">")
		}
	}
	return strings.Join(out, ", ")
}

var (
	parameters = regexp.MustCompile(`;\s*([^\s=;]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;]*))`)
	quotedPair = regexp.MustCompile(`\\(.)`)
)

// parameter reads one parameter of a MIME header, with RFC 2231's continuations and charsets. It
// forgives what mime.ParseMediaType refuses and mailers send, such as an unquoted name with spaces.
func parameter(value, name string) string {
	all := map[string]string{}
	for _, m := range parameters.FindAllStringSubmatch(value, -1) {
		all[strings.ToLower(m[1])] = cmp.Or(quotedPair.ReplaceAllString(m[2], "$1"), strings.TrimSpace(m[3]))
	}
	if whole, ok := all[name+"*"]; ok {
		all[name+"*0*"] = whole
	}
	var joined, charset string
	for i := 0; ; i++ {
		key := name + "*" + strconv.Itoa(i)
		if plain, ok := all[key]; ok {
			joined += plain
			continue
		}
		encoded, ok := all[key+"*"]
		if !ok {
			return cmp.Or(string(toUTF8([]byte(joined), charset)), all[name])
		}
		if pieces := strings.SplitN(encoded, "'", 3); i == 0 && len(pieces) == 3 {
			charset, encoded = pieces[0], pieces[2]
		}
		if decoded, err := url.PathUnescape(encoded); err == nil {
			encoded = decoded
		}
		joined += encoded
	}
}
