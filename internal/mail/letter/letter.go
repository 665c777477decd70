// Package letter reads mail: its addresses, its text as a person would see it, and its files.
// It is pure, and takes whatever senders write without failing.
package letter

import (
	"slices"
	"strings"

	"github.com/jhillyerd/enmime/v2/mediatype"

	"github.com/postern-mcp/postern/internal/base/extract"
	"github.com/postern-mcp/postern/internal/mail/backend"
)

const (
	plainType = "text/plain"
	htmlType  = "text/html"
)

// textTypes are read as part of the body. The later ones are those of delivery reports.
var textTypes = []string{plainType, htmlType, "", "message/delivery-status", "message/disposition-notification", "text/rfc822-headers"}

// Body is the text of a message.
type Body struct {
	// Text is what a person sees: the HTML form where there is one, since a plain twin may say anything.
	Text string
	// Hidden is the text that the HTML holds and does not show.
	Hidden string
	// Partial says that some of the text is stored apart and was not fetched, or is too much to read.
	Partial bool
}

// Read returns the text of the message whose tree is root. Fetch the parts that Apart names first.
func Read(root backend.Part) Body {
	shown := bodyParts(&root, htmlType)
	body := readParts(shown)
	if body == (Body{}) { // a mail that is all pictures
		body = readParts(bodyParts(&root, plainType))
	}
	return body
}

// ReadHTML returns the text of some HTML.
func ReadHTML(source string) Body {
	mail := extract.ReadMail(source)
	return Body{Text: Tidy(mail.Text), Hidden: Tidy(mail.Hidden), Partial: mail.Cut}
}

func readParts(parts []*backend.Part) (body Body) {
	for _, part := range parts {
		var one Body
		if typeOf(part) == htmlType {
			one = ReadHTML(Text(*part))
		} else {
			one.Text = Tidy(unflow(Text(*part), parameters(part, "Content-Type")))
		}
		body.Text, body.Hidden = paragraphs(body.Text, one.Text), paragraphs(body.Hidden, one.Hidden)
		body.Partial = body.Partial || one.Partial || isApart(part)
	}
	return body
}

func paragraphs(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n\n" + b
}

// Apart returns the parts of root's text that are stored apart. Give each its Data before Read.
func Apart(root *backend.Part) []*backend.Part {
	return slices.DeleteFunc(bodyParts(root, htmlType), func(part *backend.Part) bool { return !isApart(part) })
}

func isApart(part *backend.Part) bool { return part.AttachmentID != "" && part.Data == nil }

// bodyParts returns the parts that make up the text. Of alternatives it takes the last that has the preferred type.
func bodyParts(part *backend.Part, preferred string) (parts []*backend.Part) {
	switch {
	case isFile(part):
		return nil
	case len(part.Parts) == 0 && slices.Contains(textTypes, typeOf(part)):
		return []*backend.Part{part}
	}
	isPreferred := func(p *backend.Part) bool { return typeOf(p) == preferred }
	for i := range part.Parts {
		own := bodyParts(&part.Parts[i], preferred)
		switch {
		case typeOf(part) != "multipart/alternative":
			parts = append(parts, own...)
		case len(parts) == 0 || slices.ContainsFunc(own, isPreferred):
			parts = own
		}
	}
	return parts
}

func typeOf(part *backend.Part) string { return strings.ToLower(part.MIMEType) }

// parameters returns those of one of a part's fields, as far as they can be read.
func parameters(part *backend.Part, field string) map[string]string {
	_, params, _, _ := mediatype.Parse(part.Headers.Get(field))
	return params
}

// IsBulk reports whether headers mark a mail as a list's or a machine's.
func IsBulk(headers backend.Headers) bool {
	word := func(name string) string { return strings.ToLower(strings.TrimSpace(headers.Get(name))) }
	return word("List-Unsubscribe") != "" || word("List-Id") != "" ||
		slices.Contains([]string{"bulk", "list", "junk"}, word("Precedence")) || strings.HasPrefix(word("Auto-Submitted"), "auto-")
}
