package tool

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Type is a JSON Schema type.
type Type string

// The types. There is no null: some clients refuse a schema that names it.
const (
	Object  Type = "object"
	Array   Type = "array"
	String  Type = "string"
	Integer Type = "integer"
	Number  Type = "number"
	Boolean Type = "boolean"
)

// Schema is the part of JSON Schema that every client takes: one type for each
// value, and no references. It is derived from an argument struct and its tags:
//
//	json:"name"            required, unless omitzero or omitempty
//	doc:"A sentence."      the description
//	enum:"a,b"             the values of a string, or of a slice's items
//	min:"1" max:"50"       a number's value, a string's length or a slice's
//	default:"20"           the value of an absent argument
//	anyOf:"string,array"   the types of a jsontext.Value; an array holds strings and numbers
//	clears:"true"          a pointer that a patch can empty: see Patching
//
// A map[string]jsontext.Value is a free-form object, which arrives as it was sent.
// A type with UnmarshalText is a string, and so is []byte, in base64.
type Schema struct {
	Type        Type           `json:"type,omitzero"`
	AnyOf       []*Schema      `json:"anyOf,omitzero"`
	Description string         `json:"description,omitzero"`
	Enum        []string       `json:"enum,omitzero"`
	Default     jsontext.Value `json:"default,omitzero"`

	Minimum   *float64 `json:"minimum,omitzero"`
	Maximum   *float64 `json:"maximum,omitzero"`
	MinLength *float64 `json:"minLength,omitzero"`
	MaxLength *float64 `json:"maxLength,omitzero"`
	MinItems  *float64 `json:"minItems,omitzero"`
	MaxItems  *float64 `json:"maxItems,omitzero"`

	Items *Schema `json:"items,omitzero"`
	// Properties is nil for a free-form object.
	Properties           Properties `json:"properties,omitzero"`
	Required             []string   `json:"required,omitzero"`
	AdditionalProperties *bool      `json:"additionalProperties,omitzero"`

	// keepsEmpty marks a value for which "" is not the same as absent.
	keepsEmpty bool
	// clears marks a property that a patch can empty.
	clears bool
}

// Property is one named member of an object.
type Property struct {
	Name   string
	Schema *Schema
}

// Properties keep the order of the struct's fields, which is the order that a model reads.
type Properties []Property

// MarshalJSONTo writes the properties as one object.
func (ps Properties) MarshalJSONTo(enc *jsontext.Encoder) error {
	if err := enc.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, p := range ps {
		if err := enc.WriteToken(jsontext.String(p.Name)); err != nil {
			return err
		}
		if err := json.MarshalEncode(enc, p.Schema); err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndObject)
}

func (ps Properties) find(name string) *Schema {
	for _, p := range ps {
		if p.Name == name {
			return p.Schema
		}
	}
	return nil
}

// respell returns the property that name stands for in camel case or in snake case, or name if there is none.
func (ps Properties) respell(name string) string {
	if ps.find(name) != nil || name == ignoredArgument {
		return name
	}
	letters := strings.ReplaceAll(name, "_", "")
	for _, p := range ps {
		if strings.Contains(p.Name, "_") != strings.Contains(name, "_") && strings.EqualFold(strings.ReplaceAll(p.Name, "_", ""), letters) {
			return p.Name
		}
	}
	return name
}

// Requires reports whether the named property must be sent.
func (s *Schema) Requires(name string) bool { return slices.Contains(s.Required, name) }

// Bounds returns the limits on a number's value, or on the length of a string or an array.
func (s *Schema) Bounds() (least, most *float64) {
	low, high := s.boundFields()
	return *low, *high
}

func (s *Schema) boundFields() (least, most **float64) {
	switch s.Type {
	case String:
		return &s.MinLength, &s.MaxLength
	case Array:
		return &s.MinItems, &s.MaxItems
	default:
		return &s.Minimum, &s.Maximum
	}
}

// as returns the schema that a value of type t answers to, or nil if s takes no such value.
func (s *Schema) as(t Type) *Schema {
	if s.Type == t {
		return s
	}
	for _, option := range s.AnyOf {
		if option.Type == t {
			return option
		}
	}
	return nil
}
