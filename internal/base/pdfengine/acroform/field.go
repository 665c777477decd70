package acroform

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdffile"
)

// Kind is a kind of field.
type Kind string

// The kinds.
const (
	Text      Kind = "text"
	Checkbox  Kind = "checkbox"
	Radio     Kind = "radio"
	Choice    Kind = "choice"
	Signature Kind = "signature"
)

// Ticked is the value of a checkbox that is on, and of a signature field that is signed.
const Ticked = "true"

// Field describes a field that shows on a page.
type Field struct {
	Name, Label string
	Kind        Kind
	// Value is nil if it is empty. Only a choice of Multiple has more than one.
	Value []string
	// Page and Rect are those of its first box, as displayed. A radio's Rect spans its buttons.
	Page    int
	Rect    Rect
	Options []Option
	// Group is shared by checkboxes that seem to be alternatives.
	Group     string
	MaxLength int

	Required, ReadOnly, Multiline, Multiple bool
	// Editable marks a choice that takes any text.
	Editable bool
	// Private marks one that a signer filled in private. Its Value is left out.
	Private bool
}

// Option is a value that a radio or a choice takes, and what a person sees of it.
type Option struct{ Value, Label string }

// Field flags (ISO 32000-1, tables 221, 226, 228 and 230).
const (
	readOnly   = 1 << 0
	required   = 1 << 1
	multiline  = 1 << 12
	password   = 1 << 13
	radio      = 1 << 15
	pushButton = 1 << 16
	combo      = 1 << 17
	editable   = 1 << 18
	multiple   = 1 << 21
	comb       = 1 << 24
)

// Annotation flags (table 165).
const (
	hidden         = 1 << 1
	printed        = 1 << 2
	noView         = 1 << 5
	locked         = 1 << 7
	lockedContents = 1 << 9
)

const off = "Off"

// maxName is far past the length of any real field's name, and keeps one from filling a result.
const maxName = 2000

type field struct {
	name    string
	kind    Kind
	flags   int
	widgets []*widget // those that show come first
	locked  bool      // by a signature
	private bool
}

// widget is one of the boxes that show a field.
type widget struct {
	object pdffile.Object
	// holder is the dictionary that has the field's value. Files that repeat a name have several.
	holder pdffile.Object
	page   *page
	rect   Rect // as displayed
	shows  bool
}

// readFields starts from the pages, since a form's own list often misses fields or keeps removed ones.
func (f *Form) readFields() {
	for _, p := range f.pages {
		var widgets []*widget
		for _, annotation := range p.object.Get("Annots").Items() {
			if annotation.IsDict() && annotation.Get("Subtype").Name() == "Widget" {
				rect := rectOf(annotation.Get("Rect"))
				shows := annotation.Get("F").Int()&(hidden|noView) == 0 && !rect.intersect(p.Box).empty()
				widgets = append(widgets, &widget{object: annotation, page: p, rect: p.Displayed(rect), shows: shows})
			}
		}
		for _, w := range inReadingOrder(widgets) {
			f.addWidget(w)
		}
	}
	for _, fd := range f.fields {
		if fd.kind == Checkbox && slices.ContainsFunc(fd.widgets, func(w *widget) bool { return w.onState() != fd.widgets[0].onState() }) {
			fd.kind = Radio // in all but name
		}
	}
}

// inReadingOrder sorts by rows from the top, and each row from the left.
func inReadingOrder(widgets []*widget) []*widget {
	const tallestLine = 16
	firstLine := func(w *widget) Rect { return Rect{Top: w.rect.Top, Bottom: max(w.rect.Bottom, w.rect.Top-tallestLine)} }
	slices.SortStableFunc(widgets, func(a, b *widget) int { return cmp.Compare(b.rect.Top, a.rect.Top) })
	for rest := widgets; len(rest) > 0; {
		end := 1
		for end < len(rest) && firstLine(rest[0]).SharesLine(firstLine(rest[end])) {
			end++
		}
		slices.SortStableFunc(rest[:end], func(a, b *widget) int { return cmp.Compare(a.rect.Left, b.rect.Left) })
		rest = rest[end:]
	}
	return widgets
}

func (f *Form) addWidget(w *widget) {
	var parts []string
	for o, depth := w.object, 0; o.IsDict() && depth < maxDepth; o, depth = o.Get("Parent"), depth+1 {
		if part := o.Get("T"); part.Exists() {
			if parts = slices.Insert(parts, 0, part.Text()); len(parts) == 1 {
				w.holder = o
			}
		}
	}
	name, flags := strings.Join(parts, "."), inherited(w.object, "Ff").Int()
	kind := kindOf(inherited(w.object, "FT").Name(), flags)
	fd := f.byName[name]
	switch {
	case name == "" || len(name) > maxName || kind == "":
	case fd == nil:
		fd = &field{name: name, kind: kind, flags: flags, widgets: []*widget{w}}
		f.byName[name], f.fields = fd, append(f.fields, fd)
	case w.shows && !fd.widgets[0].shows:
		fd.widgets = slices.Insert(fd.widgets, 0, w)
	default:
		fd.widgets = append(fd.widgets, w)
	}
}

// kindOf is empty for a push button, which holds nothing.
func kindOf(fieldType string, flags int) Kind {
	switch {
	case fieldType != "Btn":
		return map[string]Kind{"Tx": Text, "Ch": Choice, "Sig": Signature}[fieldType]
	case flags&pushButton != 0:
		return ""
	case flags&radio != 0:
		return Radio
	default:
		return Checkbox
	}
}

func (fd *field) is(flag int) bool { return fd.flags&flag != 0 }

func (fd *field) get(key string) pdffile.Object { return inherited(fd.widgets[0].object, key) }

func (fd *field) set(key string, value types.Object) {
	for _, w := range fd.widgets {
		if !w.object.Get("T").Exists() {
			w.object.Set(key, nil) // it would hide the holder's
		}
		w.holder.Set(key, value)
	}
}

func (fd *field) tooltip() string { return fd.widgets[0].holder.Get("TU").Text() }

// onState returns the name under which a button is on, which is often not Yes.
func (w *widget) onState() string {
	for _, states := range []pdffile.Object{w.object.Get("AP", "N"), w.object.Get("AP", "D")} {
		for _, state := range states.Keys() {
			if states.IsDict() && state != off {
				return state
			}
		}
	}
	return "Yes"
}

// buttonValues returns what each button stands for: its entry in the field's options if those tell the buttons apart, or else its state.
func (fd *field) buttonValues() []string {
	options, stateOf := fd.get("Opt").Items(), map[string]string{}
	places := map[int]int{}
	for place, kid := range fd.widgets[0].holder.Get("Kids").Items() {
		places[kid.ID()] = place
	}
	var listed, states []string
	for _, w := range fd.widgets {
		state := w.onState()
		states = append(states, readable(state))
		if place, ok := places[w.object.ID()]; ok && place < len(options) {
			if value := options[place].Text(); value != "" && cmp.Or(stateOf[value], state) == state {
				stateOf[value], listed = state, append(listed, value)
			}
		}
	}
	if len(listed) == len(states) {
		return listed
	}
	return states
}

// readable returns a name as text. Some writers escape a name twice, and old ones do not use UTF-8.
func readable(name string) string {
	if again, err := types.DecodeName(name); err == nil {
		name = again
	}
	if utf8.ValidString(name) {
		return name
	}
	return types.CP1252ToUTF8(name)
}

func (fd *field) options() (options []Option) {
	switch fd.kind {
	case Radio:
		for place, value := range fd.buttonValues() {
			if option := (Option{Value: value}); fd.widgets[place].shows && !slices.Contains(options, option) {
				options = append(options, option)
			}
		}
	case Choice:
		for _, item := range fd.get("Opt").Items() {
			var option Option
			if pair := item.Items(); len(pair) > 0 {
				option = Option{pair[0].Text(), pair[len(pair)-1].Text()}
			}
			options = append(options, option)
		}
	default:
	}
	return options
}

func (fd *field) value() (value []string) {
	stored := fd.get("V")
	switch fd.kind {
	case Signature:
		if stored.IsDict() {
			return []string{Ticked}
		}
	case Checkbox, Radio:
		for place, w := range fd.widgets {
			if cmp.Or(w.object.Get("AS").Name(), stored.Name()) != w.onState() {
				continue
			}
			if fd.kind == Radio {
				return []string{fd.buttonValues()[place]}
			}
			return []string{Ticked}
		}
	default:
		for _, item := range stored.Items() {
			if text := item.Text(); text != "" && !fd.is(password) {
				value = append(value, lineBreaks.Replace(text))
			}
		}
	}
	return value
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Fields returns the fields that show, in reading order and without labels.
func (f *Form) Fields() (fields []Field) {
	for _, fd := range f.fields {
		first := fd.widgets[0]
		if !first.shows {
			continue
		}
		d := Field{
			Name: fd.name, Kind: fd.kind, Value: fd.value(), Page: first.page.number, Rect: first.rect, Options: fd.options(),
			Required: fd.is(required), ReadOnly: fd.mayChange() != nil,
		}
		if fd.private {
			d.Value, d.Private = nil, true
		}
		switch fd.kind {
		case Text:
			d.MaxLength, d.Multiline = fd.get("MaxLen").Int(), fd.is(multiline)
		case Choice:
			d.Multiple, d.Editable = fd.is(multiple), fd.is(combo) && fd.is(editable)
		case Radio:
			for _, w := range fd.widgets {
				if w.shows && w.page == first.page {
					d.Rect = d.Rect.Union(w.rect)
				}
			}
		default:
		}
		fields = append(fields, d)
	}
	return fields
}
