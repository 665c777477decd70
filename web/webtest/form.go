package webtest

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
)

const urlEncoded = "application/x-www-form-urlencoded"

// Fields are what a person enters, by the name of the control. They replace what the
// form held under that name, so an empty list unticks every box.
type Fields = url.Values

// File is a file chosen for upload.
type File struct {
	Field, Name string
	Content     io.Reader
}

// entry is one value that a form sends. For a file, the value is its name.
type entry struct {
	name, value string
	file        io.Reader
}

// Submit fills in the form of the first submit button with the given text, and presses it.
// It ends the test if the form has no control for one of the fields or files.
func (p *Page) Submit(button string, fields Fields, files ...File) *Page {
	b := p.browser
	b.t.Helper()
	pressed := p.labelled("form button:not([type=button]):not([disabled])", button)
	form := pressed.Closest("form")
	entries := p.entries(form, fields, files)
	if name, ok := pressed.Attr("name"); ok {
		entries = append(entries, entry{name: name, value: pressed.AttrOr("value", "")})
	}

	action := p.resolve(pressed.AttrOr("formaction", form.AttrOr("action", "")))
	if !strings.EqualFold(pressed.AttrOr("formmethod", form.AttrOr("method", "get")), "post") {
		address, _, _ := strings.Cut(action, "?")
		return b.Get(address + "?" + encode(entries))
	}
	if form.AttrOr("enctype", "") != "multipart/form-data" {
		return b.Do(b.NewRequest(http.MethodPost, action, urlEncoded, strings.NewReader(encode(entries))))
	}
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for _, e := range entries {
		must(b.t, e.writeTo(parts))
	}
	must(b.t, parts.Close())
	return b.Do(b.NewRequest(http.MethodPost, action, parts.FormDataContentType(), &body))
}

// entries keeps the order of the page, as a browser does.
func (p *Page) entries(form *goquery.Selection, fields Fields, files []File) []entry {
	p.browser.t.Helper()
	given := map[string][]entry{}
	for name, values := range fields {
		given[name] = entriesOf(name, values)
	}
	for _, file := range files {
		given[file.Field] = append(given[file.Field], entry{file.Field, file.Name, file.Content})
	}

	var entries []entry
	var seen []string
	for _, control := range form.Find("input[name], select[name], textarea[name]").Not("[disabled]").EachIter() {
		name := control.AttrOr("name", "")
		if entered, ok := given[name]; !ok {
			entries = append(entries, entriesOf(name, valuesOf(control))...)
		} else if !slices.Contains(seen, name) {
			entries = append(entries, entered...)
		}
		seen = append(seen, name)
	}
	for name := range given {
		if !slices.Contains(seen, name) {
			p.browser.t.Fatalf("the form on %s has no field %q, only %q", p.URL.Path, name, seen)
		}
	}
	return entries
}

// valuesOf returns what an untouched control sends.
func valuesOf(control *goquery.Selection) []string {
	switch {
	case control.Is("textarea"):
		return []string{control.Text()}
	case control.Is("select"):
		option := control.Find("option[selected]").AddSelection(control.Find("option:not([disabled])")).First()
		return []string{option.AttrOr("value", option.Text())}
	case control.Is("[type=checkbox], [type=radio]"):
		if !control.Is("[checked]") {
			return nil
		}
		return []string{control.AttrOr("value", "on")}
	default:
		return []string{control.AttrOr("value", "")}
	}
}

func entriesOf(name string, values []string) []entry {
	entries := make([]entry, len(values))
	for i, value := range values {
		entries[i] = entry{name: name, value: value}
	}
	return entries
}

func encode(entries []entry) string {
	values := url.Values{}
	for _, e := range entries {
		values.Add(e.name, e.value)
	}
	return values.Encode()
}

func (e entry) writeTo(parts *multipart.Writer) error {
	if e.file == nil {
		return parts.WriteField(e.name, e.value)
	}
	part, err := parts.CreateFormFile(e.name, e.value)
	if err != nil {
		return err
	}
	_, err = io.Copy(part, e.file)
	return err
}
