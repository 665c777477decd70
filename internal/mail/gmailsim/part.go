package gmailsim

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"io"
	"iter"
	"mime/quotedprintable"
	"strconv"
	"strings"
)

const maxPartDepth = 40

// part is a node of a message's MIME tree.
type part struct {
	id                 string
	header             header
	mimeType, filename string
	data               []byte // with the transfer encoding undone
	parts              []*part
}

func parsePart(raw []byte, id, defaultType string, depth int) *part {
	h, body := splitHeader(raw)
	contentType := h.get("Content-Type")
	mimeType, _, _ := strings.Cut(contentType, ";")
	p := &part{
		id: id, header: h, mimeType: strings.ToLower(strings.TrimSpace(mimeType)),
		filename: decodeWords(cmp.Or(parameter(h.get("Content-Disposition"), "filename"), parameter(contentType, "name"))),
	}
	if !strings.Contains(p.mimeType, "/") {
		p.mimeType = defaultType
	}
	var children [][]byte
	if strings.HasPrefix(p.mimeType, "multipart/") {
		children = splitMultipart(body, parameter(contentType, "boundary"))
	} else if p.data = undoTransferEncoding(body, h.get("Content-Transfer-Encoding")); p.mimeType == "message/rfc822" {
		children = [][]byte{p.data}
	}
	if depth == maxPartDepth {
		return p
	}
	childType := "text/plain"
	if p.mimeType == "multipart/digest" {
		childType = "message/rfc822"
	}
	for i, child := range children {
		p.parts = append(p.parts, parsePart(child, strings.TrimPrefix(id+"."+strconv.Itoa(i), "."), childType, depth+1))
	}
	return p
}

func splitMultipart(body []byte, boundary string) [][]byte {
	var parts [][]byte
	delimiter, start, at := []byte("--"+boundary), -1, 0
	for line := range bytes.Lines(body) {
		rest, found := bytes.CutPrefix(bytes.TrimRight(line, " \t\r\n"), delimiter)
		if last := string(rest) == "--"; found && (last || len(rest) == 0) {
			if start >= 0 {
				parts = append(parts, bytes.TrimSuffix(bytes.TrimSuffix(body[start:at], []byte("\n")), []byte("\r")))
			}
			if last {
				return parts
			}
			start = at + len(line)
		}
		at += len(line)
	}
	if start >= 0 {
		parts = append(parts, body[start:])
	}
	return parts
}

// undoTransferEncoding keeps whatever decodes before a fault.
func undoTransferEncoding(body []byte, encoding string) []byte {
	switch strings.ToLower(encoding) {
	case "base64":
		data, err := base64.StdEncoding.AppendDecode(nil, body)
		if err != nil {
			data, _ = base64.RawStdEncoding.AppendDecode(nil, bytes.Join(bytes.Fields(bytes.ReplaceAll(body, []byte("="), nil)), nil))
		}
		return data
	case "quoted-printable":
		data, _ := io.ReadAll(quotedprintable.NewReader(bytes.NewReader(body)))
		return data
	}
	return body
}

// all yields p and everything under it, in order.
func (p *part) all() iter.Seq[*part] {
	return func(yield func(*part) bool) { p.walk(yield) }
}

func (p *part) walk(yield func(*part) bool) bool {
	if !yield(p) {
		return false
	}
	for _, child := range p.parts {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

func (p *part) isBody() bool { return p.filename == "" && strings.HasPrefix(p.mimeType, "text/") }

func (p *part) text() []byte {
	return toUTF8(p.data, parameter(p.header.get("Content-Type"), "charset"))
}
