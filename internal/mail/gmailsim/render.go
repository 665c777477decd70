package gmailsim

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"slices"
	"strings"

	"google.golang.org/api/gmail/v1"
)

// Gmail does not say from what size it keeps a text body apart.
const largestInlineBody = 256 << 10

var addressHeaders = []string{"from", "to", "cc", "bcc", "reply-to", "sender"}

func (m *message) stub() *gmail.Message { return &gmail.Message{Id: m.ID, ThreadId: m.ThreadID} }

// labelled is how a write answers.
func (m *message) labelled() *gmail.Message {
	return &gmail.Message{Id: m.ID, ThreadId: m.ThreadID, LabelIds: slices.Clone(m.Labels)}
}

func (m *message) render(c *call) *gmail.Message {
	out := m.labelled()
	out.Snippet, out.HistoryId, out.InternalDate, out.SizeEstimate = m.snippet, m.HistoryID, m.Date.UnixMilli(), int64(len(m.Raw))
	switch c.format() {
	case "raw":
		out.Raw = base64.URLEncoding.EncodeToString(m.Raw)
	case "metadata":
		out.Payload = &gmail.MessagePart{MimeType: m.root.mimeType, Headers: m.renderHeader(m.root.header, c.query["metadataHeaders"])}
	case "full":
		out.Payload = m.renderPart(m.root)
	}
	return out
}

func (m *message) renderHeader(h header, only []string) []*gmail.MessagePartHeader {
	var out []*gmail.MessagePartHeader
	for _, f := range h {
		if only != nil && !slices.ContainsFunc(only, func(name string) bool { return strings.EqualFold(name, f.name) }) {
			continue
		}
		value := f.value
		switch {
		case m.quirks.keepEncodedWords:
		case slices.Contains(addressHeaders, strings.ToLower(f.name)):
			value = decodeAddresses(value)
		default:
			value = decodeWords(value)
		}
		out = append(out, &gmail.MessagePartHeader{Name: f.name, Value: value})
	}
	return out
}

// renderPart gives a text body in UTF-8 with its transfer encoding undone, under headers that
// still name the old charset and encoding.
func (m *message) renderPart(p *part) *gmail.MessagePart {
	body := &gmail.MessagePartBody{Size: int64(len(p.data))}
	switch {
	case len(p.data) == 0 && p.filename == "":
	case !p.isBody() || m.quirks.bodyApart || len(p.data) > largestInlineBody:
		body.AttachmentId = newAttachmentID(m.ID, p.id)
	case m.quirks.keepCharset:
		body.Data = base64.URLEncoding.EncodeToString(p.data)
	default:
		body.Data = base64.URLEncoding.EncodeToString(p.text())
	}
	out := &gmail.MessagePart{PartId: p.id, MimeType: p.mimeType, Filename: p.filename, Headers: m.renderHeader(p.header, nil), Body: body}
	for _, child := range p.parts {
		out.Parts = append(out.Parts, m.renderPart(child))
	}
	return out
}

const (
	attachmentPrefix = "ANGjdJ"
	attachmentNoise  = 300
)

// newAttachmentID gives about 450 characters that differ each time. Earlier ones keep working.
func newAttachmentID(messageID, partID string) string {
	noise := make([]byte, attachmentNoise)
	_, _ = rand.Read(noise) // It never fails.
	return attachmentPrefix + base64.RawURLEncoding.EncodeToString(slices.Concat(noise, []byte(messageID+"/"+partID+"/")))
}

// getAttachment gives the part's bytes in their own charset, with no name or type.
func (a *Account) getAttachment(c *call) (*gmail.MessagePartBody, error) {
	m, err := a.message(c.id)
	if err != nil {
		return nil, err
	}
	token, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(c.request.PathValue("attachment"), attachmentPrefix))
	if err == nil && len(token) > attachmentNoise {
		for p := range m.root.all() {
			if bytes.Equal(token[attachmentNoise:], []byte(m.ID+"/"+p.id+"/")) {
				return &gmail.MessagePartBody{Size: int64(len(p.data)), Data: base64.URLEncoding.EncodeToString(p.data)}, nil
			}
		}
	}
	return nil, invalid("Invalid attachment token")
}
