package rawmail

import (
	"cmp"
	"strings"
)

// Trailer is a passage that follows a sender's own words, marked up as Gmail's page
// marks it, so that Gmail folds it and an edit finds it.
type Trailer struct{ text, html string }

// Signature returns the trailer for a signature, which Gmail keeps as HTML.
func Signature(source string) Trailer {
	return Trailer{
		text: strings.TrimSpace("-- \n" + readable(source)),
		html: `<span class="gmail_signature_prefix">-- </span><br><div dir="auto" class="gmail_signature">` + source + "</div>",
	}
}

// Quotation returns the trailer that quotes text under a line that says whose it is.
func Quotation(attribution, text string) Trailer {
	text = strings.TrimRight(lineFeeds.Replace(text), " \n")
	quoted := strings.Split(text, "\n")
	for i, line := range quoted {
		if line != "" && line[0] != '>' {
			line = " " + line
		}
		quoted[i] = ">" + line
	}
	return Trailer{
		text: attribution + "\n\n" + strings.Join(quoted, "\n"),
		html: `<div class="gmail_quote"><div dir="auto" class="gmail_attr">` + twin(attribution) + `</div>` +
			`<blockquote class="gmail_quote" dir="auto" style="margin:0 0 0 .8ex;border-left:1px solid #ccc;padding-left:1ex">` + twin(text) + "</blockquote></div>",
	}
}

// Forwarded returns the trailer that carries the whole body of original.
func Forwarded(original *Message) Trailer {
	lines := []string{"---------- Forwarded message ---------"}
	for _, line := range [][2]string{
		{"From", original.Addresses("From").String()}, {"Date", original.Header("Date")}, {"Subject", original.Header("Subject")},
		{"To", original.Addresses("To").String()}, {"Cc", original.Addresses("Cc").String()},
	} {
		if line[1] != "" {
			lines = append(lines, line[0]+": "+line[1])
		}
	}
	heading := strings.Join(lines, "\n")
	text, _ := original.Text()
	source, hasHTML := original.HTML()
	if hasHTML {
		// Plain text beside HTML is often only a link to it.
		text = cmp.Or(readable(source), text)
	} else {
		source = twin(text)
	}
	return Trailer{
		text: heading + "\n\n" + text,
		html: `<div class="gmail_quote"><div dir="auto" class="gmail_attr">` + twin(heading) + "</div><br>" + source + "</div>",
	}
}

// quoteOf marks up the trailer of a message that had no HTML.
func quoteOf(trailer string) string {
	if trailer == "" {
		return ""
	}
	return `<div dir="auto" class="gmail_quote">` + twin(trailer) + "</div>"
}
