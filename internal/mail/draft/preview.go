package draft

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/postern-mcp/postern/internal/mail/letter"
	"github.com/postern-mcp/postern/internal/mail/rawmail"
)

// Preview is all that a mail holds, for the person who approves it. Its JSON is a stored format.
type Preview struct {
	From, ReplyTo string
	Recipients    []Recipient
	Subject       string
	// Body is the sender's own words, and Trailer the signature and quotation after them.
	Body, Trailer string
	Files         []Attachment

	// Hidden is text that the HTML holds and does not show.
	Hidden string
	// Invisible counts the characters that show as nothing and that no script needs. They can spell a message.
	Invisible int
	// Loaded are the addresses that the HTML fetches when it is opened, and Linked those that its text does not spell out.
	Loaded, Linked []string
	// AsText and AsHTML are the two forms of the body, if they say different things.
	AsText, AsHTML string
	// Unread marks HTML that is too much to check.
	Unread bool
}

// Recipient is one address that a mail goes to.
type Recipient struct {
	letter.Address

	// Field is To, Cc or Bcc.
	Field string
	// Outside marks an address that is not at the owner's domain.
	Outside bool
}

// sharedDomains are open to anyone, so that an address there says nothing of who is a colleague.
var sharedDomains = []string{"gmail.com", "googlemail.com"}

func domainOf(email string) string {
	return strings.ToLower(email[strings.LastIndexByte(email, '@')+1:])
}

func previewOf(m *rawmail.Message, owner string) Preview {
	body := m.Body()
	p := Preview{
		From: m.Addresses("From").String(), ReplyTo: m.Addresses("Reply-To").String(), Subject: m.Header("Subject"),
		Body: body.Text, Trailer: body.Trailer,
	}
	if p.From == "" {
		p.From = owner
	}
	for _, field := range recipientFields {
		for _, a := range m.Addresses(field) {
			colleague := strings.Count(a.Email, "@") == 1 && domainOf(a.Email) == domainOf(owner) && !slices.Contains(sharedDomains, domainOf(owner))
			p.Recipients = append(p.Recipients, Recipient{Address: a, Field: field, Outside: !colleague && !a.Is(owner)})
		}
	}
	text, hasText := m.Text()
	source, hasHTML := m.HTML()
	p.Invisible = countInvisible(p.Subject) + max(countInvisible(text), countInvisible(html.UnescapeString(source)))
	for _, f := range m.Files() {
		p.Files, p.Invisible = append(p.Files, attachmentOf(f)), p.Invisible+countInvisible(f.Name)
	}
	if !hasHTML {
		return p
	}
	read := letter.ReadHTML(source)
	p.Hidden, p.Unread = read.Hidden, read.Partial
	p.Loaded, p.Linked = letter.RemoteURLs(source)
	spelt := urls.FindAllString(p.Body, -1)
	p.Linked = slices.DeleteFunc(p.Linked, func(url string) bool { return slices.Contains(spelt, url) })
	if hasText && !slices.Equal(wordsOf(text), wordsOf(read.Text)) {
		p.AsText, p.AsHTML = text, read.Text
	}
	return p
}

var (
	urls = regexp.MustCompile(`(?:https?://|mailto:)[^\s<>()]+`)
	// notes are what either form adds to the words: a link's address, a picture's label or a list's numbers.
	notes = regexp.MustCompile(`(?m)` + urls.String() + `|\[image: |^[\s>]*\d+\. `)
)

func wordsOf(text string) []string {
	return strings.FieldsFunc(notes.ReplaceAllString(letter.Tidy(text), " "), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// countInvisible spares a joiner, a variation selector or a direction mark beside a visible character.
func countInvisible(text string) (count int) {
	const firstTag, lastTag, longestNeeded = 0xe0000, 0xe0fff, 2
	run := 0
	for _, r := range text {
		needed := unicode.In(r, unicode.Join_Control, unicode.Variation_Selector) || strings.ContainsRune("\u200e\u200f\u061c\u00ad", r)
		switch {
		case firstTag <= r && r <= lastTag:
			count++
		case needed:
			if run++; run > longestNeeded {
				count++
			}
		case unicode.In(r, unicode.Cf, unicode.Cc, unicode.Other_Default_Ignorable_Code_Point) && !unicode.IsSpace(r):
			count++
		default:
			run = 0
		}
	}
	return count
}
