package rawmail

import (
	"cmp"
	"mime"
	"slices"
	"strings"

	"github.com/jhillyerd/enmime/v2/mediatype"
	"golang.org/x/net/html/charset"

	"github.com/postern-mcp/postern/internal/mail/letter"
)

const (
	octetStream = "application/octet-stream"
	// tagField is where Gmail's own page marks a file, and so one that it keeps.
	tagField = "X-Attachment-Id"
)

// File is any part of a message other than its text and that text's HTML.
type File struct {
	// ID follows from the name and the bytes, so it outlasts every edit.
	ID         string
	Name, Type string
	Data       []byte
	// Inline marks what belongs to the body, such as a logo.
	Inline bool
	// Tag is a token by which whoever attached the file can find it again.
	Tag string

	leaf leaf
}

// NewFile returns a file to attach.
func NewFile(name, kind string, data []byte) File {
	return File{ID: letter.ContentID(name, data), Name: name, Type: kind, Data: data}
}

// Files returns the message's files in order. With the body, they are all of its content.
func (m *Message) Files() (files []File) {
	text, html := m.bodyParts()
	for l := range m.leaves() {
		if l.entity == text.entity || l.entity == html.entity {
			continue
		}
		kind, _ := l.contentType()
		f := NewFile(cmp.Or(l.filename(), "untitled"+extensions[kind]), kind, l.data())
		// Some writers call an image in the body an attachment too.
		f.Inline = l.inside("related") != nil && l.get("Content-ID") != "" || l.inside("alternative") != nil && l.filename() == ""
		f.Tag, f.leaf = l.get(tagField), l
		files = append(files, f)
	}
	return files
}

var extensions = map[string]string{
	"text/plain": ".txt", "text/html": ".html", "text/calendar": ".ics", "message/rfc822": ".eml",
	"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "application/pdf": ".pdf",
}

func (e *entity) disposition() (kind string, params map[string]string) {
	kind, params, _, _ = mediatype.Parse(e.get("Content-Disposition"))
	return kind, params
}

func (e *entity) isAttachment() bool {
	kind, _ := e.disposition()
	return kind == "attachment"
}

func (e *entity) filename() string {
	_, disposition := e.disposition()
	_, contentType := e.contentType()
	return decodeWords(cmp.Or(disposition["filename"], contentType["name"]))
}

// Attach adds f after the other files. One from another message's Files is copied as it stands there.
func (m *Message) Attach(f File) {
	e := f.leaf.entity
	switch {
	case e == nil:
		e = m.newFile(f)
	case len(f.leaf.within) == 0: // the file was a whole message, whose own header stays behind
		whole := *e
		whole.fields = slices.Clone(e.fields)
		e = m.wrap(&whole, "mixed")
	}
	holder, subtype := m.root, "mixed"
	if _, html := m.bodyParts(); f.Inline && html.entity != nil && e.get("Content-ID") != "" {
		holder, subtype = cmp.Or(html.inside("related"), html.inside("alternative"), html.entity), "related"
	}
	if !holder.is(subtype) {
		m.wrap(holder, subtype)
	}
	m.insert(holder, len(holder.parts), e)
}

var quoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (m *Message) newFile(f File) *entity {
	kind, params, err := mime.ParseMediaType(f.Type)
	// Readers open these two rather than save them, and neither may be base64.
	if err != nil || !strings.Contains(kind, "/") || strings.HasPrefix(kind, "multipart/") || strings.HasPrefix(kind, "message/") {
		kind = octetStream
	}
	// Nobody is shown this label, so it may be nothing but a charset's.
	if known, _ := charset.Lookup(params["charset"]); known != nil {
		kind = mime.FormatMediaType(kind, map[string]string{"charset": strings.ToLower(strings.TrimSpace(params["charset"]))})
	}
	e := &entity{}
	// Older readers know only the first name, in this form.
	m.put(e, "Content-Type", kind+`; name="`+quoter.Replace(encodeWords(f.Name))+`"`)
	m.put(e, "Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.Name}))
	m.put(e, tagField, f.Tag)
	m.setData(e, f.Data)
	return e
}

// Detach removes one of m's Files, before anything is attached: that may move the others.
func (m *Message) Detach(f File) { m.remove(f.leaf) }
