package views

import (
	"net/url"
	"slices"

	"github.com/a-h/templ"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// FormTokenField names the hidden field that carries Frame.FormToken.
const FormTokenField = "csrf_token"

// Form is the state of a form: what its fields hold, and why it was refused, if it was.
// The zero value is an empty form.
type Form struct {
	Values  url.Values
	Problem *fault.Error
}

// Has reports whether value is among those of the named field.
func (f Form) Has(name, value string) bool { return slices.Contains(f.Values[name], value) }

// blames reports whether the form was refused for one of the named fields.
func (f Form) blames(names ...string) bool {
	return f.Problem != nil && slices.Contains(names, f.Problem.Field)
}

// Field describes one input. Only Name and Label are needed.
type Field struct {
	Name, Label, Hint string
	// ID is needed only where two forms on a page share a Name.
	ID string
	// Type is the input's type, "text" if empty. A password is never written back into the page.
	Type                      string
	Placeholder, Autocomplete string
	Required, Autofocus       bool
}

func (f Field) focused() Field {
	f.Autofocus = true
	return f
}

func (f Field) id() string {
	if f.ID != "" {
		return f.ID
	}
	return "field-" + f.Name
}

// attributes ties a control to its label, and to the error or hint below it.
func (f Field) attributes(form Form) templ.Attributes {
	attributes := templ.Attributes{"id": f.id(), "name": f.Name, "required": f.Required, "autofocus": f.Autofocus && form.Problem == nil}
	if f.Placeholder != "" {
		attributes["placeholder"] = f.Placeholder
	}
	if f.Autocomplete != "" {
		attributes["autocomplete"] = f.Autocomplete
	}
	if form.blames(f.Name) {
		attributes["aria-invalid"] = "true"
	}
	if form.blames(f.Name) || f.Hint != "" {
		attributes["aria-describedby"] = f.id() + "-note"
	}
	return attributes
}

// Option is one choice of a select, a checkbox or a radio button.
type Option struct {
	Value, Label, Hint string
	Disabled           bool
}

// GridRow is one row of a CheckGrid, with a cell for each column.
type GridRow struct {
	Label, Hint string
	// Switch, if it has a Name, is a checkbox before the label that turns the whole row on.
	Switch GridCell
	Cells  []GridCell
}

// GridCell is one checkbox of a CheckGrid. Without a Name it is a gap.
type GridCell struct {
	Name, Value string
	Disabled    bool
}

// Confirmation is a question asked before something that cannot be taken back.
type Confirmation struct {
	// Button labels the button that asks, and Class is added to it, as in "compact quiet danger".
	Button, Class string
	// Title asks the question, and Verb labels the button that says yes.
	Title, Verb string
	// Action is where the answer is posted. It is unique on the page.
	Action string
	// Harmless drops the colour of danger from the answer.
	Harmless bool
}
