package views

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// The fields of an Editor. Each attribute has its controls, and the fingerprint of what they first held.
const (
	valuePrefix = "value."
	wasPrefix   = "was."
	// yieldField names the attributes in conflict for which the other value is to stay.
	yieldField = "yield"
	draftField = "draft"
)

var (
	errReshaped = fault.New(fault.Conflict, "An attribute was removed while you were editing, so nothing is saved yet. Save again to keep the rest.")
	errUnsaved  = fault.New(fault.ValueInvalid, "Nothing is saved yet. Correct what is marked below.")
)

// Editor is the form for one record.
type Editor struct {
	// Record is as it is stored now. One that is being created has only its Object.
	record.Record
	Directory

	// Changes are what the person changed, and nothing else.
	Changes record.Values
	// Problem is set if they cannot be saved.
	Problem *fault.Error

	values    url.Values
	refusals  map[string]*fault.Error // by attribute
	conflicts map[string]bool
}

// NewEditor lays a submitted form, which may be nil, over the record as it is now.
// What the person did not touch shows its present value, and is not among the Changes.
func NewEditor(r record.Record, sent url.Values) *Editor {
	e := &Editor{
		Record: r, Changes: record.Values{},
		values: url.Values{draftField: {rand.Text()}}, refusals: map[string]*fault.Error{}, conflicts: map[string]bool{},
	}
	if sent.Has(draftField) {
		e.values[draftField] = sent[draftField]
	}
	var contested []string
	for _, a := range r.Object.Attributes {
		if e.read(a, sent); e.conflicts[a.Name] {
			contested = append(contested, a.Label)
		}
	}
	for name := range sent {
		if attribute, ok := strings.CutPrefix(name, wasPrefix); ok && r.Object.Attribute(attribute) == nil {
			e.Problem = errReshaped
		}
	}
	if len(contested) > 0 {
		e.Problem = fault.New(fault.Conflict, "Someone else changed %s while you were editing, so nothing is saved yet. Compare below, and save again.",
			strings.Join(contested, ", "))
	}
	return e
}

func (e *Editor) read(a *record.Attribute, sent url.Values) {
	stored, given, was := entryOf(e.Record, a), entered(a, sent[valuePrefix+a.Name]), sent.Get(wasPrefix+a.Name)
	e.values[valuePrefix+a.Name], e.values[wasPrefix+a.Name] = stored.texts, []string{stored.fingerprint()}

	isNeeded := e.IsNew() && a.Required
	isLeft := given.fingerprint() == was || given.fingerprint() == stored.fingerprint() || slices.Contains(sent[yieldField], a.Name)
	if was == "" || isLeft && !isNeeded {
		return
	}
	e.values[valuePrefix+a.Name] = given.texts
	if was != stored.fingerprint() && !e.IsNew() {
		e.conflicts[a.Name] = true
	}
	value, err := given.value(stored)
	switch {
	case err != nil:
	case a.Required && value.Kind() == 'n':
		err = fault.New(fault.ValueInvalid, "%s is required.", a.Label)
	default:
		e.Changes[a.Name], err = value, a.Check(value)
	}
	if refusal, ok := fault.As(err); ok {
		e.Refuse(refusal.On(a.Name))
	}
}

// IsNew reports whether the record is being created.
func (e *Editor) IsNew() bool { return e.ID.ID == uuid.Nil }

// Write saves the Changes, if the record is still as the Editor found it. A form that is sent twice creates one record.
func (e *Editor) Write() record.Write {
	if !e.IsNew() {
		return record.Write{Action: record.Update, Items: []record.Item{{Ref: e.ID.String(), Version: e.Version, Data: e.Changes}}}
	}
	changes, _ := json.Marshal(e.Changes, json.Deterministic(true)) // each is valid JSON
	key := fmt.Sprintf("%s %x", e.values.Get(draftField), sha256.Sum256(changes))
	return record.Write{Action: record.Create, Object: e.Object.Name, Items: []record.Item{{Data: e.Changes}}, IdempotencyKey: key}
}

// Refuse shows a refusal beside the attribute that it names, or else above the form.
func (e *Editor) Refuse(refusal *fault.Error) {
	if a := e.Object.Attribute(refusal.Field); a != nil {
		e.refusals[a.Name] = plainly(refusal, a).On(valuePrefix + a.Name)
		e.Problem = &fault.Error{Code: refusal.Code, Message: errUnsaved.Message}
	} else {
		e.Problem = &fault.Error{Code: refusal.Code, Message: refusal.Message}
	}
}

// Links returns all that the form's relations and members hold.
func (e *Editor) Links() []string {
	var links []string
	for _, a := range e.Object.Attributes {
		if a.IsLink() {
			links = append(links, e.values[valuePrefix+a.Name]...)
		}
	}
	return links
}

// Unresolved returns the field of a relation or a member, and the name that was typed into it, if that was refused.
func (e *Editor) Unresolved(a *record.Attribute) (field, name string) {
	field = valuePrefix + a.Name
	if names := typedNames(e.values[field]); a.IsLink() && e.refusals[a.Name] != nil && len(names) > 0 {
		name = names[0]
	}
	return field, name
}

func (e *Editor) field(a *record.Attribute) (Form, Field) {
	field := Field{Name: valuePrefix + a.Name, Label: a.Label, Autofocus: e.IsNew() && e.Problem == nil && a == e.Object.Title()}
	if a.Required && a.Type != record.Checkbox {
		field.Label += " (required)"
	}
	if a.Type == record.Richtext {
		field.Hint = "Markdown"
	}
	return Form{Values: e.values, Problem: e.refusals[a.Name]}, field
}

// part is f for one of several controls that share its name.
func (f Field) part(i int) Field {
	if i > 0 {
		f.ID, f.Autofocus = fmt.Sprintf("%s-%d", f.id(), i), false
	}
	return f
}

// holderOf returns the record that a refusal of a duplicate names.
func holderOf(refusal *fault.Error) (uuid.UUID, bool) {
	if refusal == nil || refusal.Code != fault.Duplicate {
		return uuid.Nil, false
	}
	id, err := uuid.Parse(strings.TrimPrefix(refusal.Next, "read record:"))
	return id, err == nil
}

// keyboardFor leaves an input's type as text: a browser would trim and judge the others by rules of its own.
func keyboardFor(a *record.Attribute) string {
	switch {
	case a.Type == record.Phone:
		return "tel"
	case a.Format != record.Plain:
		return string(a.Format)
	default:
		return "text"
	}
}
