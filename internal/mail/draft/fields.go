package draft

import (
	"strings"
	"unicode/utf8"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/rawmail"
)

const (
	maxRecipients = 500 // Gmail's
	maxSubject    = 998
	maxBody       = 500_000
)

// recipientFields are the fields that Gmail delivers by.
var recipientFields = []string{"To", "Cc", "Bcc"}

// Fields are the parts of a draft that a caller writes. One that is nil is not given.
type Fields struct{ To, Cc, Bcc, Subject, Body *string }

// setting is Fields that passed their checks.
type setting struct {
	recipients    map[string]rawmail.Addresses
	subject, body *string
}

func (f Fields) parse() (setting, error) {
	set := setting{recipients: map[string]rawmail.Addresses{}, body: f.Body}
	for i, given := range []*string{f.To, f.Cc, f.Bcc} {
		if given == nil {
			continue
		}
		list, err := rawmail.ParseAddresses(strings.ToLower(recipientFields[i]), *given)
		if err != nil {
			return set, err
		}
		if len(list) > maxRecipients {
			return set, errTooManyRecipients
		}
		set.recipients[recipientFields[i]] = list
	}
	if f.Subject != nil {
		set.subject = new(strings.TrimSpace(*f.Subject))
		if err := rawmail.CheckLine("subject", *set.subject); err != nil {
			return set, err
		}
	}
	switch {
	case f.Subject != nil && utf8.RuneCountInString(*set.subject) > maxSubject:
		return set, fault.New(fault.TooLarge, "subject is at most %d characters long.", maxSubject).Then("shorten it").On("subject")
	case f.Body != nil && utf8.RuneCountInString(*f.Body) > maxBody:
		return set, fault.New(fault.TooLarge, "body is at most %d characters long.", maxBody).Then("attach the text as a file").On("body")
	case f.Body != nil && (strings.ContainsRune(*f.Body, 0) || !utf8.ValidString(*f.Body)):
		return set, fault.New(fault.ValueInvalid, "body is not text.").Then("attach it as a file").On("body")
	}
	return set, nil
}

// applyTo returns what each field held that it emptied.
func (set setting) applyTo(m *rawmail.Message) (cleared map[string]string) {
	cleared = map[string]string{}
	note := func(name, old, next string) {
		if old != "" && next == "" {
			cleared[strings.ToLower(name)] = old
		}
	}
	for _, name := range recipientFields {
		if list, given := set.recipients[name]; given {
			note(name, m.Addresses(name).String(), list.String())
			m.SetAddresses(name, list)
		}
	}
	if set.subject != nil {
		note("subject", m.Header("Subject"), *set.subject)
		m.SetHeader("Subject", *set.subject)
	}
	if set.body != nil {
		note("body", m.Body().Text, *set.body)
		m.SetBody(*set.body)
	}
	return cleared
}

var errTooManyRecipients = fault.New(fault.TooLarge, "Gmail takes at most %d recipients in to, cc and bcc together.", maxRecipients).
	Then("write to a group's address, or in several mails")

func countRecipients(m *rawmail.Message) (n int) {
	for _, name := range recipientFields {
		n += len(m.Addresses(name))
	}
	return n
}

// checkOutgoing refuses what Gmail would, before it is uploaded.
func checkOutgoing(m *rawmail.Message, content backend.Outgoing) error {
	switch {
	case countRecipients(m) > maxRecipients:
		return errTooManyRecipients
	case len(content.Raw) > backend.MaxRawBytes:
		return errTooHeavy
	}
	return nil
}
