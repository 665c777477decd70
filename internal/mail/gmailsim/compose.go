package gmailsim

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"maps"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"path"
	"slices"
	"strings"
	"time"
)

// Mail describes a message to deliver, or to save as a draft.
type Mail struct {
	// Address lists, as a header holds them. To defaults to the account, and From to a stranger.
	// In a draft From defaults to the account, and To to nobody.
	From, To, Cc, Bcc, ReplyTo string

	Subject, Text, HTML string
	Files               []File
	MessageID           string // with its angle brackets; generated when empty
	Headers             map[string]string
	// Answers is the id of the message that this one replies to. It sets the reply headers, and the
	// subject if there is none.
	Answers string
	// Raw is a whole message, which stands in for everything above.
	Raw []byte

	// Date is when it arrived: now, by default.
	Date time.Time
	// Labels are ids or names; a new name makes a label. Nil means INBOX and UNREAD, or SENT for
	// the owner's own mail.
	Labels []string

	// BodyApart puts text bodies behind attachment ids, as Gmail does with large ones.
	BodyApart bool
	// KeepCharset leaves text bodies in their declared charset, where Gmail usually gives UTF-8.
	KeepCharset bool
	// KeepEncodedWords leaves header values encoded, where Gmail usually decodes them.
	KeepEncodedWords bool
}

// File is an attachment, or with a ContentID an inline part.
type File struct {
	Name, Type, ContentID string
	Data                  []byte
}

type quirks struct{ bodyApart, keepCharset, keepEncodedWords bool }

func (m Mail) quirks() quirks { return quirks{m.BodyApart, m.KeepCharset, m.KeepEncodedWords} }

func (a *Account) compose(m Mail, draft bool) []byte {
	if m.Raw != nil {
		return bytes.Clone(m.Raw)
	}
	if draft {
		m.From = cmp.Or(m.From, a.defaultSender())
	} else {
		m.From, m.To = cmp.Or(m.From, "Sam Sender <sender@example.org>"), cmp.Or(m.To, a.Address)
	}
	var h header
	add := func(name, value string) {
		if value != "" {
			h = append(h, newField(name, value))
		}
	}
	if m.Answers != "" {
		parent := must(a.message(m.Answers))
		m.Subject = cmp.Or(m.Subject, "Re: "+baseSubject(parent))
		add("In-Reply-To", parent.messageID)
		add("References", strings.Join(append(parent.mentions("References"), parent.messageID), " "))
	}
	add("Date", cmp.Or(m.Date, a.sim.now()).Format(time.RFC1123Z))
	add("Message-ID", cmp.Or(m.MessageID, "<"+strings.ToLower(rand.Text())+"@mail.example.org>"))
	add("From", encodeAddresses(m.From))
	add("Reply-To", encodeAddresses(m.ReplyTo))
	add("To", encodeAddresses(m.To))
	add("Cc", encodeAddresses(m.Cc))
	add("Bcc", encodeAddresses(m.Bcc))
	add("Subject", mime.BEncoding.Encode("UTF-8", m.Subject))
	for _, name := range slices.Sorted(maps.Keys(m.Headers)) {
		h = h.set(name, m.Headers[name])
	}
	add("MIME-Version", "1.0")
	return append(h.bytes(), m.content()...)
}

// encodeAddresses leaves alone what needs no encoding or does not parse, so that a test can write
// a header as oddly as it likes.
func encodeAddresses(list string) string {
	parsed, err := mail.ParseAddressList(list)
	if err != nil || !strings.ContainsFunc(list, func(r rune) bool { return r > '~' }) {
		return list
	}
	var encoded []string
	for _, address := range parsed {
		encoded = append(encoded, address.String())
	}
	return strings.Join(encoded, ", ")
}

// content is the message from its Content-Type header on.
func (m Mail) content() []byte {
	var bodies, inline, attached [][]byte
	if m.Text != "" || m.HTML == "" {
		bodies = append(bodies, textPart("plain", m.Text))
	}
	if m.HTML != "" {
		bodies = append(bodies, textPart("html", m.HTML))
	}
	for _, f := range m.Files {
		if f.ContentID != "" {
			inline = append(inline, f.part())
		} else {
			attached = append(attached, f.part())
		}
	}
	body := multipartOf("alternative", bodies[0], bodies[1:])
	return multipartOf("mixed", multipartOf("related", body, inline), attached)
}

func multipartOf(subtype string, first []byte, others [][]byte) []byte {
	if len(others) == 0 {
		return first
	}
	boundary := rand.Text()
	out := fmt.Appendf(nil, "Content-Type: multipart/%s; boundary=%q\r\n", subtype, boundary)
	for _, p := range append([][]byte{first}, others...) {
		out = fmt.Appendf(out, "\r\n--%s\r\n%s", boundary, p)
	}
	return fmt.Appendf(out, "\r\n--%s--\r\n", boundary)
}

func textPart(subtype, text string) []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "Content-Type: text/%s; charset=\"UTF-8\"\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n", subtype)
	w := quotedprintable.NewWriter(&b)
	_, _ = w.Write([]byte(text)) // A buffer takes everything.
	_ = w.Close()
	return b.Bytes()
}

func (f File) part() []byte {
	disposition, params := "attachment", map[string]string{}
	if f.Name != "" {
		params["filename"] = f.Name
	}
	h := header{newField("Content-Type", cmp.Or(f.Type, mime.TypeByExtension(path.Ext(f.Name)), "application/octet-stream"))}
	if f.ContentID != "" {
		disposition, h = "inline", h.set("Content-ID", "<"+strings.Trim(f.ContentID, "<>")+">")
	}
	h = h.set("Content-Disposition", mime.FormatMediaType(disposition, params)).set("Content-Transfer-Encoding", "base64")
	out := h.bytes()
	for line := range slices.Chunk(f.Data, 57) {
		out = base64.StdEncoding.AppendEncode(append(out, "\r\n"...), line)
	}
	return append(out, "\r\n"...)
}
