package views

import (
	"context"
	"maps"
	"net/url"
	"strings"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// SchemaForm is the state of one of the schema's pages, with the records in the way of a refused change.
type SchemaForm struct {
	Form

	Blocked *record.BlockedError
}

// over returns f on top of the values that its page starts with, since only one of the page's forms was sent.
func (f SchemaForm) over(start url.Values) Form {
	maps.Copy(start, f.Values)
	return Form{Values: start, Problem: f.Problem}
}

// SchemaPath returns the address of an object's page in the editor or, if at names one, of an attribute's.
func SchemaPath(workspace string, at record.Path, segments ...string) string {
	path := []string{"schema", "objects", at.Object}
	if at.Attribute != "" {
		path = append(path, "attributes", at.Attribute)
	}
	return WorkspacePath(workspace, append(path, segments...)...)
}

func schemaHere(ctx context.Context, object, attribute string, segments ...string) string {
	return SchemaPath(frameOf(ctx).Principal.Workspace.Slug, record.Path{Object: object, Attribute: attribute}, segments...)
}

func optionHere(ctx context.Context, o record.Outline, option string, segments ...string) string {
	return schemaHere(ctx, o.Name, o.Attribute.Name, append([]string{"option"}, segments...)...) + "?" + url.Values{"option": {option}}.Encode()
}

const iconSchema Glyph = "M2.5 2.5h5v4h-5ZM8.5 9.5h5v4h-5ZM5 6.5v5h3.5"

var shapeLabels = map[string]string{
	"text": "Text", "textarea": "Long text", "richtext": "Rich text", "email": "E-mail address", "url": "Web address", "phone": "Phone",
	"number": "Number", "currency": "Currency", "rating": "Rating", "checkbox": "Checkbox", "date": "Date", "datetime": "Date and time",
	"status": "Status", "select": "Select", "multiselect": "Multi-select", "location": "Location",
	"user": "Member", "user-many": "Several members", "relation": "Relation", "relation-many": "Relation to several",
}

func shapeOptions(shapes []record.Shape) []Option {
	options := make([]Option, len(shapes))
	for i, shape := range shapes {
		options[i] = Option{Value: shape.String(), Label: shapeLabels[shape.String()]}
	}
	return options
}

func typeSummary(a *record.Attribute) string {
	switch label := shapeLabels[a.Shape().String()]; {
	case a.Type == record.Relation:
		return label + " · " + a.Target
	case a.HasOptions():
		return label + " · " + Count(len(a.Options), "option", "options")
	default:
		return label
	}
}

func targetOptions(objects []ObjectName) []Option {
	options := make([]Option, len(objects))
	for i, object := range objects {
		options[i] = Option{Value: object.Name, Label: object.Label}
	}
	return options
}

func objectValues(o *record.Object) url.Values {
	return url.Values{"label": {o.Label}, "folders": {strings.Join(o.Folders, "\n")}}
}

func attributeValues(a *record.Attribute) url.Values {
	values := url.Values{"label": {a.Label}}
	if a.Required {
		values.Add("rules", "required")
	}
	if a.Unique {
		values.Add("rules", "unique")
	}
	return values
}

// heirOptions are the choices for what becomes of the records of an option that is removed.
func heirOptions(a *record.Attribute, removed string) []Option {
	var options []Option
	if !a.Required || a.IsList() {
		options = append(options, Option{Label: "No other option"})
	}
	for _, option := range a.Options {
		if option != removed {
			options = append(options, Option{Value: option, Label: option})
		}
	}
	return options
}

func removedOptions(o record.Outline) []record.RemovedOption {
	var options []record.RemovedOption
	for _, option := range o.Removed.Options {
		if option.Attribute == o.Attribute.Name {
			options = append(options, option)
		}
	}
	return options
}

func fateOf(option record.RemovedOption) string {
	if option.MovedTo == "" {
		return "Taken from " + recordCount(option.Records)
	}
	return recordCount(option.Records) + " moved to " + option.MovedTo
}

func recordCount(n int) string { return Count(n, "record", "records") }

func mayOn(ctx context.Context, action access.Action, o record.Outline) bool {
	return frameOf(ctx).Principal.Can(action, o.Name)
}
