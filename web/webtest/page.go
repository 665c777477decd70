package webtest

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
)

// Page is the answer to a request, after any redirects.
type Page struct {
	Status int
	Header http.Header
	URL    *url.URL
	Body   string

	browser  *Browser
	document *goquery.Document
}

// Find returns the elements that match a CSS selector.
func (p *Page) Find(selector string) *goquery.Selection { return p.document.Find(selector) }

// Texts returns the text of each element that matches a CSS selector.
func (p *Page) Texts(selector string) []string {
	return p.Find(selector).Map(func(_ int, s *goquery.Selection) string { return textOf(s) })
}

// Text is Texts on one line.
func (p *Page) Text(selector string) string { return strings.Join(p.Texts(selector), " ") }

// FieldError returns the error shown beside the named field, or "".
func (p *Page) FieldError(name string) string {
	return textOf(p.Find(`.field:has([name="` + name + `"]) > .field-error`))
}

// Expect ends the test unless the page has the status and shows each of the texts.
func (p *Page) Expect(status int, texts ...string) *Page {
	t := p.browser.t
	t.Helper()
	shown := p.Text("body")
	if p.Status != status {
		t.Fatalf("%s: status %d, want %d; the page says: %s", p.URL.Path, p.Status, status, shown)
	}
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			t.Fatalf("%s does not show %q; it says: %s", p.URL.Path, text, shown)
		}
	}
	return p
}

// Follow opens the first link with the given text.
func (p *Page) Follow(text string) *Page {
	p.browser.t.Helper()
	return p.browser.Get(p.resolve(p.labelled("a[href]", text).AttrOr("href", "")))
}

// Within returns the part of the page inside the elements that match selector and show text,
// such as one row of a table.
func (p *Page) Within(selector, text string) *Page {
	p.browser.t.Helper()
	found := p.Find(selector).FilterFunction(func(_ int, s *goquery.Selection) bool { return strings.Contains(textOf(s), text) })
	if found.Length() == 0 {
		p.browser.t.Fatalf("%s has no %s that shows %q", p.URL.Path, selector, text)
	}
	part := *p
	part.document = &goquery.Document{Selection: found}
	return &part
}

func (p *Page) labelled(selector, label string) *goquery.Selection {
	p.browser.t.Helper()
	found := p.Find(selector).FilterFunction(func(_ int, s *goquery.Selection) bool { return textOf(s) == label })
	if found.Length() == 0 {
		p.browser.t.Fatalf("%s (status %d) has no %s labelled %q, only %q", p.URL.Path, p.Status, selector, label, p.Texts(selector))
	}
	return found.First()
}

func (p *Page) resolve(address string) string {
	p.browser.t.Helper()
	resolved, err := p.URL.Parse(address)
	must(p.browser.t, err)
	return resolved.String()
}

// textOf sets one space between words, and between the texts of different elements.
func textOf(s *goquery.Selection) string {
	var words []string
	for _, root := range s.Nodes {
		for node := range root.Descendants() {
			if node.Type == html.TextNode {
				words = append(words, strings.Fields(node.Data)...)
			}
		}
	}
	return strings.Join(words, " ")
}
