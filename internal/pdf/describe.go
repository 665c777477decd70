package pdf

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Handle starts every result.
type Handle struct {
	DocID  string `json:"doc_id"`
	Status Status `json:"status"`
}

func (s *session) handle() Handle { return Handle{s.id.String(), s.status} }

// Description is a PDF for a model to fill. Its three lists go on, one after the other, at NextCursor.
type Description struct {
	Handle

	Filename   string     `json:"filename"`
	PageCount  int        `json:"page_count"`
	PageSizes  []PageSize `json:"page_sizes,omitempty"`
	FieldCount int        `json:"field_count"`
	Warnings   []string   `json:"warnings"`
	Signature  *Signature `json:"signature,omitzero"`
	Images     []Image    `json:"images,omitempty"`
	Fields     []Field    `json:"fields"`
	Texts      []Text     `json:"texts,omitempty"`
	TextLayout []Phrase   `json:"text_layout"`
	NextCursor string     `json:"next_cursor,omitzero"`
}

// PageSize is in points. In a long PDF it holds until the next one that is listed.
type PageSize struct {
	Page   int     `json:"page"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// Image is a picture of a page, and its size in pixels.
type Image struct {
	Page   int    `json:"page"`
	Width  int    `json:"width_px"`
	Height int    `json:"height_px"`
	PNG    []byte `json:"-"`
}

// Field is a field with its value.
type Field struct {
	Name  string        `json:"name"`
	Label string        `json:"label,omitzero"`
	Type  acroform.Kind `json:"field_type"`
	// Value is a boolean for a checkbox or a signature, a list for a choice of several, and otherwise text.
	Value   any       `json:"value"`
	Page    int       `json:"page,omitzero"`
	Rect    []float64 `json:"rect,omitzero"`
	Options []string  `json:"options,omitzero"`
	// OptionLabels go with Options, where they say something else.
	OptionLabels []string `json:"option_labels,omitzero"`
	// OneOf is shared by checkboxes of which at most one should be ticked.
	OneOf     string `json:"one_of,omitzero"`
	MaxLength int    `json:"max_length,omitzero"`
	Required  bool   `json:"required,omitzero"`
	ReadOnly  bool   `json:"read_only,omitzero"`
	Multiline bool   `json:"multiline,omitzero"`
	Editable  bool   `json:"editable,omitzero"`
	// Private says that a signer filled it, and that Value is left out.
	Private bool   `json:"private,omitzero"`
	Cut     string `json:"cut,omitzero"`
}

// Text is one that was added to a page.
type Text struct {
	ID   string  `json:"text_id"`
	Page int     `json:"page"`
	X    float64 `json:"x"`
	Y    float64 `json:"y"`
	Text string  `json:"text"`
}

// Phrase is printed text.
type Phrase struct {
	Page int       `json:"page"`
	Text string    `json:"text"`
	Rect []float64 `json:"rect"`
}

// longest bounds one text or list, so that any item fits in a result.
const longest = cursor.Budget / 5

// budget is the characters that a result has left.
type budget int

func (b *budget) spend(item any) bool {
	*b -= budget(cursor.Size(item) + len(","))
	return *b >= 0
}

func rounded(r acroform.Rect) []float64 {
	return []float64{math.Round(r.Left), math.Round(r.Bottom), math.Round(r.Right), math.Round(r.Top)}
}

// valueOf returns the least of a field: its name, type and value.
func valueOf(f acroform.Field) Field {
	shown, text := Field{Name: f.Name, Type: f.Kind}, strings.Join(f.Value, "")
	switch {
	case f.Private:
		shown.Value, shown.Private = "", true
	case f.Kind == acroform.Checkbox || f.Kind == acroform.Signature:
		shown.Value = f.Value != nil
	case cursor.Size(f.Value) > longest:
		shown.Value, shown.Cut = cursor.Head(text, longest), "This is only the start of the value."
	case f.Multiple:
		shown.Value = append([]string{}, f.Value...)
	default:
		shown.Value = text
	}
	return shown
}

func fieldOf(f acroform.Field) Field {
	shown := valueOf(f)
	shown.Label, shown.Page, shown.Rect, shown.OneOf, shown.MaxLength = f.Label, f.Page, rounded(f.Rect), f.Group, f.MaxLength
	shown.Required, shown.ReadOnly, shown.Multiline, shown.Editable = f.Required, f.ReadOnly, f.Multiline, f.Editable
	room, labelled := budget(2*longest), false
	for i, option := range f.Options {
		if !room.spend(option.Value + option.Label) {
			shown.Cut = fmt.Sprintf("These are the first %d of %d options.", i, len(f.Options))
			break
		}
		shown.Options, shown.OptionLabels = append(shown.Options, option.Value), append(shown.OptionLabels, option.Label)
		labelled = labelled || option.Label != "" && option.Label != option.Value
	}
	if !labelled {
		shown.OptionLabels = nil
	}
	return shown
}

func (e entry) text() Text {
	return Text{e.TextID, e.Page, e.X, e.Y, cursor.Shorten(strings.Join(e.Value, ""), 200)}
}

func imagesOf(sight pdfengine.Sight) (images []Image) {
	for _, p := range sight.Pictures {
		images = append(images, Image(p))
	}
	return images
}

func sizeOf(number int, page acroform.Page) PageSize {
	width, height := page.Size()
	return PageSize{number, math.Round(width*10) / 10, math.Round(height*10) / 10}
}

func sizesOf(pages []acroform.Page) (sizes []PageSize) {
	const listedInFull = 20
	for i, page := range pages {
		sizes = append(sizes, sizeOf(i+1, page))
	}
	if len(sizes) <= listedInFull {
		return sizes
	}
	return slices.CompactFunc(sizes, func(a, b PageSize) bool { return a.Width == b.Width && a.Height == b.Height })
}

func (s *Service) describe(p access.Principal, of *session, sight pdfengine.Sight, at place) (d Description, err error) {
	d = Description{
		Handle: of.handle(), Filename: of.filename, PageCount: len(of.Outline.Pages), FieldCount: len(of.Outline.Fields), Images: imagesOf(sight),
	}
	if at.Offset == 0 {
		d.PageSizes, d.Warnings = sizesOf(of.Outline.Pages), of.warnings()
	}
	if at.Offset == 0 && at.Only && len(of.Outline.Pages) > len(at.Pages) {
		d.Warnings = append(d.Warnings, "Only the fields on render_pages are listed. Leave it out for all.")
	}
	if of.Request != nil {
		d.Signature = new(s.signature(p, of))
	}
	l := listing{skip: at.Offset, room: cursor.Budget}
	l.room.spend(d)
	for _, f := range of.Outline.Fields {
		if !at.Only || slices.Contains(at.Pages, f.Page) {
			list(&l, &d.Fields, fieldOf(f))
		}
	}
	for _, e := range of.Entries {
		if e.TextID != "" {
			list(&l, &d.Texts, e.text())
		}
	}
	for _, page := range at.Pages {
		for _, printed := range sight.Printed[page] {
			list(&l, &d.TextLayout, Phrase{page, cursor.Shorten(printed.Text, longest), rounded(printed.Rect)})
		}
	}
	if l.cut {
		d.Warnings = append(d.Warnings, "There is more: pass next_cursor to pdf_open for the rest of fields and text_layout.")
		d.NextCursor, err = cursor.Encode(cursorPurpose, place{d.DocID, at.Pages, at.Only, at.Offset + l.taken})
	}
	return d, err
}

// listing is one result's share of several lists.
type listing struct {
	skip, taken int
	room        budget
	cut         bool
}

func list[T any](l *listing, into *[]T, item T) {
	switch {
	case l.skip > 0:
		l.skip--
	case l.cut || !l.room.spend(item) && l.taken > 0:
		l.cut = true
	default:
		*into = append(*into, item)
		l.taken++
	}
}

const xfaRemoved = "The form's XFA copy is removed with the first change, so that Acrobat shows the same values as other viewers."

func (s *session) warnings() (warnings []string) {
	t := s.Outline.Traits
	for _, w := range []struct {
		holds bool
		text  string
	}{
		{s.Repaired, "The file's structure was damaged, and has been rebuilt. Check its pages."},
		{len(s.Outline.Fields) == 0 && t.NoText == "", "It has no fields. Write on it with add_text, at points taken from text_layout or the page's image."},
		{t.XFA && !t.Signed, xfaRemoved},
		{t.Scripts, "The form's scripts do not run here. Work out totals, and format dates and numbers, yourself."},
		{t.Signed, "It came with a digital signature. Changes are appended, so that stays valid for what was signed."},
		{t.NoFilling != "", "Fields cannot be filled: " + t.NoFilling + "."},
		{t.NoText != "", "add_text is refused: " + t.NoText + "."},
		{
			slices.ContainsFunc(s.Outline.Fields, func(f acroform.Field) bool { return f.Private }),
			"A signer filled the fields marked private. They are in the file, but left out here and from its images.",
		},
		{s.withheld(), "Its images are from before signing, since the member has kept the signed file back."},
		{s.status == Open && s.Request != nil, s.lastRequest()},
	} {
		if w.holds {
			warnings = append(warnings, w.text)
		}
	}
	return warnings
}
