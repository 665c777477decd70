package acroform

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdffile"
	"github.com/postern-mcp/postern/internal/base/pdfengine/typeset"
)

// Place is a field, or else a point on a page as it is displayed.
type Place struct {
	Field string
	Page  int
	X, Y  float64
}

// Change gives a field a value, or writes text from a point on its first baseline.
type Change struct {
	Place

	// Value is empty to clear a field. Only a choice takes more than one.
	Value []string
	// Size is the text's, in points. Zero is the field's own, or 10.
	Size float64
}

// Shrink is the Size, for a field, that is its own or as much smaller as the value needs.
const Shrink = -1

// Apply makes a change. The error is for whoever asked for it, and after one f must not be written.
func (f *Form) Apply(c Change) error {
	if c.Field == "" {
		return f.addText(c)
	}
	fd, err := f.find(c.Field)
	if err != nil {
		return err
	}
	if err := cmp.Or(f.mayFill(), fd.mayChange()); err != nil {
		return err
	}
	values := slices.DeleteFunc(slices.Clone(c.Value), func(value string) bool { return value == "" })
	if len(values) > 1 && (fd.kind != Choice || !fd.is(multiple)) {
		return errors.New("it takes one value, not a list")
	}
	switch value := strings.Join(values, ""); fd.kind {
	case Text:
		return f.setText(fd, typeset.Clean(value), c.Size)
	case Choice:
		return f.choose(fd, values, c.Size)
	case Checkbox, Radio:
		return f.press(fd, value)
	default:
		return errors.New("it is for a signature, which only a person can give")
	}
}

func (f *Form) find(name string) (*field, error) {
	if fd := f.byName[name]; fd != nil {
		return fd, nil
	}
	return nil, errors.New("there is no such field")
}

// redraw draws a field with the value that it has. What cannot be drawn is left to the viewer.
func (f *Form) redraw(fd *field) {
	var err error
	switch value := fd.value(); fd.kind {
	case Text:
		err = f.drawText(fd, typeset.Clean(strings.Join(value, "")), Shrink)
	case Choice:
		err = f.choose(fd, value, Shrink)
	case Checkbox, Radio:
		err = f.press(fd, strings.Join(value, ""))
	default:
	}
	if err != nil && fd.kind == Text {
		for _, w := range fd.widgets {
			w.object.Set("AP", nil)
		}
	}
}

func (f *Form) setText(fd *field, text string, size float64) error {
	if length, most := utf8.RuneCountInString(text), fd.get("MaxLen").Int(); most > 0 && length > most {
		return fmt.Errorf("it takes at most %d characters, and the value has %d", most, length)
	}
	fd.set("V", pdffile.Text(strings.ReplaceAll(text, "\n", "\r")))
	fd.set("RV", nil) // the rich text of the old value
	return f.drawText(fd, text, size)
}

func (f *Form) drawText(fd *field, text string, size float64) error {
	wraps := fd.kind == Text && fd.is(multiline)
	if !wraps && strings.Contains(text, "\n") {
		return errors.New("it takes one line, and the value has a line break")
	}
	return f.drawWidgets(fd, size, func(b *textBox) error {
		if err := b.font.Load(text); err != nil || text == "" {
			return err
		}
		switch cells := fd.get("MaxLen").Int(); {
		case b.height < MinSize:
			return errors.New("it is too low for any text to show whole")
		case wraps:
			return b.paragraphs(text)
		case fd.kind == Text && fd.is(comb) && cells > 0:
			return b.comb(text, cells)
		default:
			return b.line(text)
		}
	})
}

func (f *Form) choose(fd *field, values []string, size float64) error {
	options := fd.options()
	var chosen []int
	for _, value := range values {
		switch place := match(options, value); {
		case place >= 0:
			chosen = append(chosen, place)
		case fd.is(combo) && fd.is(editable):
			fd.set("I", nil)
			return f.setText(fd, typeset.Clean(value), size)
		default:
			return errNoOption(options, value)
		}
	}
	slices.Sort(chosen)
	chosen = slices.Compact(chosen)

	var stored types.Array
	for _, place := range chosen {
		stored = append(stored, pdffile.Text(options[place].Value))
	}
	fd.set("I", types.NewIntegerArray(chosen...))
	label := ""
	switch len(chosen) {
	case 0:
		fd.set("I", nil)
		fd.set("V", pdffile.Text(""))
	case 1:
		fd.set("V", stored[0])
		label = options[chosen[0]].Label
	default:
		fd.set("V", stored)
	}
	if fd.is(combo) {
		return f.drawText(fd, typeset.Clean(label), size)
	}
	return f.drawWidgets(fd, size, func(b *textBox) error { return b.list(options, chosen) })
}

// match returns the place of the option with this value or label, or of the only one that has it in another case.
func match(options []Option, value string) int {
	like := func(s string) bool { return strings.EqualFold(strings.TrimSpace(s), strings.TrimSpace(value)) }
	if place := slices.IndexFunc(options, func(o Option) bool { return o.Value == value }); place >= 0 {
		return place
	}
	found := -1
	for place, o := range options {
		if o.Label == value {
			return place
		}
		if like(o.Value) || like(o.Label) {
			if found >= 0 {
				return -1
			}
			found = place
		}
	}
	return found
}

func errNoOption(options []Option, value string) error {
	const most = 20
	var values []string
	for _, o := range options[:min(len(options), most)] {
		values = append(values, fmt.Sprintf("%q", o.Value))
	}
	if len(options) > most {
		values = append(values, "…")
	}
	return fmt.Errorf("%.80q is not one of its options: %s", value, strings.Join(values, ", "))
}

// press turns on the buttons that stand for a value, and turns off the rest.
func (f *Form) press(fd *field, value string) error {
	value, err := fd.buttonFor(value)
	if err != nil {
		return err
	}
	state := off
	if first := slices.Index(fd.buttonValues(), value); first >= 0 {
		state = fd.widgets[first].onState()
	}
	fd.set("V", types.Name(state))
	for _, w := range fd.widgets {
		own := w.onState()
		if !w.object.Get("AP", "N", own).IsStream() {
			f.drawButton(w, own, fd.kind == Radio)
		}
		if own != state {
			own = off
		}
		w.object.Set("AS", types.Name(own))
	}
	return nil
}

// buttonFor returns the value of the button that is meant, or "" for none.
func (fd *field) buttonFor(value string) (string, error) {
	options := fd.options()
	if fd.kind == Checkbox {
		options = []Option{{Value: fd.buttonValues()[0]}}
	}
	word, place := strings.ToLower(strings.TrimSpace(value)), match(options, value)
	switch {
	case word == "", fd.kind == Checkbox && word == "false":
		return "", nil
	case place >= 0:
		return options[place].Value, nil
	case len(options) == 1 && slices.Contains([]string{Ticked, "yes", "on", "x"}, word):
		return options[0].Value, nil
	case word == "false", word == "off", fd.kind == Checkbox && word == "no":
		return "", nil
	case fd.kind == Checkbox:
		return "", fmt.Errorf("it takes true or false, not %.80q", value)
	default:
		return "", errNoOption(options, value)
	}
}
