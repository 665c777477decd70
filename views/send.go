package views

import (
	"net/url"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/letter"
)

// mailForm fills in whatever the member has not just typed.
func mailForm(mail draft.Preview, form Form) Form {
	values := url.Values{"subject": {mail.Subject}, "body": {mail.Body}}
	for name := range values {
		if form.Values.Has(name) {
			values[name] = form.Values[name]
		}
	}
	return Form{Values: values, Problem: form.Problem}
}

// isCorrectable reports whether a text fits in a form, however its bytes are escaped.
func isCorrectable(text string) bool { return len(text) <= 100_000 }

func lineCount(text string) int { return strings.Count(strings.TrimSpace(text), "\n") + 1 }

// rowsFor keeps the end of a text in sight in a browser that does not size a field by its content.
func rowsFor(text string) (rows int) {
	const narrowest = 40
	for line := range strings.SplitSeq(text, "\n") {
		rows += 1 + len([]rune(line))/narrowest
	}
	return rows
}

// hasOddType marks a type that may be its writer's own words, which are sent too.
func hasOddType(file draft.Attachment) bool { return mimetype.Lookup(file.Type) == nil }

func recipientsIn(mail draft.Preview, field string) []draft.Recipient {
	return slices.DeleteFunc(slices.Clone(mail.Recipients), func(r draft.Recipient) bool { return r.Field != field })
}

// opensTrailer folds a quotation away only when it goes back to nobody but its author.
func opensTrailer(mail draft.Preview) bool {
	attribution, _, quotes := strings.Cut(mail.Trailer, "\n>")
	isAuthor := func(r draft.Recipient) bool {
		return strings.Contains(attribution, "<"+r.Email+">") || strings.Contains(attribution, " "+r.Email+" ")
	}
	return !quotes || letter.IsForward(mail.Subject) || strings.Contains(attribution, "-----") ||
		slices.ContainsFunc(mail.Recipients, func(r draft.Recipient) bool { return !isAuthor(r) })
}

// showsAllOf reports whether the card has shown text already, as the message and its trailer.
func showsAllOf(mail draft.Preview, text string) bool {
	return slices.Equal(strings.Fields(text), strings.Fields(mail.Body+" "+mail.Trailer))
}
