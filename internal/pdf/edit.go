package pdf

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

const (
	maxTexts     = 1000
	maxValueSize = 20_000
)

// Op is one edit. Its tags are a tool's schema.
type Op struct {
	Op     string         `json:"op" enum:"set_field,add_text,remove_text"`
	Name   string         `json:"name,omitzero"`
	Value  jsontext.Value `json:"value,omitzero" anyOf:"string,number,boolean,array"`
	Page   int            `json:"page,omitzero"`
	X      *float64       `json:"x,omitzero"`
	Y      *float64       `json:"y,omitzero"`
	Text   string         `json:"text,omitzero"`
	Size   float64        `json:"font_size,omitzero"`
	TextID string         `json:"text_id,omitzero"`
}

// Edited is what a batch of edits did.
type Edited struct {
	Handle

	Applied int `json:"applied_ops"`
	// Fields are those that were set, as they were read back from the file.
	Fields   []Field  `json:"fields"`
	Texts    []Text   `json:"texts,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Images   []Image  `json:"images,omitempty"`
}

// Edit makes all of the edits, or none, and draws some pages of the result.
func (s *Service) Edit(ctx context.Context, p access.Principal, docID string, ops []Op, pages []int) (Edited, error) {
	return inTurn(ctx, s, p, docID, func(found *session) (Edited, error) {
		if err := errors.Join(found.checkOpen(), checkPages(pages, len(found.Outline.Pages))); err != nil {
			return Edited{}, err
		}
		first := len(found.Entries) == 0
		b := batch{session: found, opOf: map[string]int{}, problems: map[int]string{}}
		for i, op := range ops {
			if err := b.take(i, op); err != nil {
				b.problems[i] = err.Error()
			}
		}
		sight, err := s.redraw(ctx, &b, ops, viewOf(pages))
		if err != nil {
			return Edited{}, err
		}
		found.spare, found.Request = false, nil
		result := b.result(len(ops), sight)
		if first && found.Outline.XFA && !found.Outline.Signed {
			result.Warnings = append(result.Warnings, xfaRemoved)
		}
		return result, s.save(ctx, p, found, "pdf.edit")
	})
}

func (s *session) checkOpen() error {
	switch s.status {
	case Awaiting:
		return fault.New(fault.Conflict, "The document is locked while it awaits a signature. It opens again if the member declines, or after a day.")
	case Signed:
		return fault.New(fault.Conflict, "The document is signed, and can no longer be edited.").Then("pdf_export")
	default:
		return nil
	}
}

// batch is one call's edits, on their way into a session's entries.
type batch struct {
	*session

	opOf     map[string]int // by the key of the entry that it made
	problems map[int]string // by op
}

func (e entry) key() string { return e.Field + "\x00" + e.TextID }

func (b *batch) take(i int, op Op) (err error) {
	if op.Size != 0 && (op.Size < acroform.MinSize || op.Size > 144) {
		return fmt.Errorf("font_size is from %d to 144", acroform.MinSize)
	}
	if len(op.Value)+len(op.Text) > maxValueSize {
		return fmt.Errorf("a text is at most %d bytes long", maxValueSize)
	}
	e := entry{Change: acroform.Change{Size: op.Size}}
	switch op.Op {
	case "set_field":
		f, err := b.field(op.Name)
		if err != nil {
			return err
		}
		if e.Value, err = valuesOf(f, op.Value); err != nil {
			return err
		}
		e.Field = f.Name
		b.remove(e)
	case "add_text":
		if op.Page == 0 || op.X == nil || op.Y == nil {
			return errors.New("it needs page, x, y and text")
		}
		if len(b.Entries) >= len(b.Outline.Fields)+maxTexts {
			return fmt.Errorf("a PDF takes at most %d texts", maxTexts)
		}
		b.Texts++
		e.TextID, e.Place, e.Value = fmt.Sprint("t", b.Texts), acroform.Place{Page: op.Page, X: *op.X, Y: *op.Y}, []string{op.Text}
	default:
		if !b.remove(entry{TextID: op.TextID}) {
			return fmt.Errorf("there is no added text with the text_id %.40q", op.TextID)
		}
		return nil
	}
	b.Entries, b.opOf[e.key()] = append(b.Entries, e), i
	return nil
}

func (b *batch) remove(like entry) (found bool) {
	before := len(b.Entries)
	b.Entries = slices.DeleteFunc(b.Entries, func(e entry) bool { return e.Field == like.Field && e.TextID == like.TextID })
	return len(b.Entries) < before
}

// field returns the field with a name, or the only one whose name ends so, as f1_04[0] does on the 1040.
func (s *session) field(name string) (acroform.Field, error) {
	var similar []acroform.Field
	for _, f := range s.Outline.Fields {
		if f.Name == name {
			return f, nil
		}
		if strings.HasSuffix(f.Name, "."+name) {
			similar = append(similar, f)
		}
	}
	switch len(similar) {
	case 0:
		return acroform.Field{}, errors.New("there is no such field; pdf_open lists their names")
	case 1:
		return similar[0], nil
	default:
		return acroform.Field{}, fmt.Errorf("%d fields end in that name, so give it whole, such as %q", len(similar), similar[0].Name)
	}
}

// valuesOf keeps a number as it was written, so 12.50 does not lose its zero.
func valuesOf(f acroform.Field, value jsontext.Value) (values []string, err error) {
	items := []jsontext.Value{value}
	if value.Kind() == '[' {
		if err := json.Unmarshal(value, &items); err != nil {
			return nil, err
		}
	}
	for _, item := range items {
		switch kind := item.Kind(); {
		case len(item) == 0:
			return nil, errors.New(`it needs a value, which is "" to clear the field`)
		case (kind == 't' || kind == 'f') && f.Kind == acroform.Text:
			return nil, errors.New("it takes text, not true or false")
		case kind == '"':
			item, _ = jsontext.AppendUnquote(nil, item) // it has passed the schema
		}
		values = append(values, byCaption(f, string(item)))
	}
	return values, nil
}

// byCaption lets a radio take the text that is printed beside a button, which the file itself does not tie to it.
func byCaption(f acroform.Field, value string) string {
	meant := slices.DeleteFunc(slices.Clone(f.Options), func(o acroform.Option) bool { return o.Value != value && !strings.EqualFold(o.Label, value) })
	if f.Kind != acroform.Radio || value == "" || len(meant) != 1 {
		return value
	}
	return meant[0].Value
}

// redraw makes the session's appendix from its entries. It runs even if some ops are refused already, so that all are named at once.
func (s *Service) redraw(ctx context.Context, b *batch, ops []Op, view pdfengine.View) (pdfengine.Sight, error) {
	original, err := s.content(ctx, b.session)
	if err != nil {
		return pdfengine.Sight{}, err
	}
	var edit pdfengine.Edit
	for _, e := range b.Entries {
		edit.Changes = append(edit.Changes, e.Change)
	}
	done, sight, err := s.engine.Edit(b.turn(ctx), original, edit, view)
	if err != nil {
		return sight, refusalFor(err)
	}
	for i, problem := range done.Problems {
		op, isNew := b.opOf[b.Entries[i].key()]
		if !isNew { // the operator has taken a font away
			return sight, fault.New(fault.Conflict, "The earlier edit of %s%s no longer holds: %s.", b.Entries[i].Field, b.Entries[i].TextID, problem).Then("change it too")
		}
		b.problems[op] = problem
	}
	if len(b.problems) > 0 {
		return sight, b.refusal(ops)
	}
	values := map[string][]string{}
	for _, f := range done.Fields {
		values[f.Name] = f.Value
	}
	for i, f := range b.Outline.Fields {
		b.Outline.Fields[i].Value = values[f.Name]
	}
	b.appendix = done.Update
	return sight, nil
}

func (b *batch) refusal(ops []Op) error {
	message := "Nothing was changed."
	for _, i := range slices.Sorted(maps.Keys(b.problems)) {
		switch what := strings.TrimSpace(ops[i].Op + " " + cursor.Shorten(ops[i].Name, 200)); {
		case len(message) < cursor.Budget/2:
			message += fmt.Sprintf(" ops[%d] (%s): %s.", i, what, cursor.Shorten(b.problems[i], 1000))
		default:
			message += fmt.Sprintf(" ops[%d] too.", i)
		}
	}
	return fault.New(fault.ValueInvalid, "%s", message).Then("pdf_edit with the whole batch, mended")
}

func (b *batch) result(applied int, sight pdfengine.Sight) Edited {
	result := Edited{Handle: b.handle(), Applied: applied, Images: imagesOf(sight)}
	l := listing{room: cursor.Budget}
	for _, e := range b.Entries {
		if _, isNew := b.opOf[e.key()]; isNew && e.TextID != "" {
			list(&l, &result.Texts, e.text())
		}
	}
	ticked := map[string]int{}
	for _, f := range b.Outline.Fields {
		if _, isNew := b.opOf[entry{Change: acroform.Change{Place: acroform.Place{Field: f.Name}}}.key()]; isNew {
			list(&l, &result.Fields, valueOf(f))
		}
		if group := fmt.Sprintf("%q on page %d", f.Group, f.Page); f.Group != "" && f.Value != nil {
			if ticked[group]++; ticked[group] == 2 {
				result.Warnings = append(result.Warnings, "More than one box is ticked among those with one_of "+group+".")
			}
		}
	}
	if l.cut {
		result.Warnings = append(result.Warnings, "Every op was applied, but not all are listed. pdf_open with doc_id lists them.")
	}
	return result
}
