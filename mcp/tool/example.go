package tool

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// outline returns a value for a person to fill in: of an object, only what is required.
func (s *Schema) outline() jsontext.Value {
	quote := func(text string) jsontext.Value {
		quoted, _ := json.Marshal(text) // the program's own names are valid UTF-8
		return quoted
	}
	switch {
	case s.Default != nil:
		return s.Default
	case len(s.AnyOf) > 0:
		return s.AnyOf[0].outline()
	case len(s.Enum) > 0:
		return quote(s.Enum[0])
	case s.Type == Array:
		return slices.Concat([]byte("["), s.Items.outline(), []byte("]"))
	case s.Type == Object:
		object := []byte("{")
		for i, name := range s.Required {
			if i > 0 {
				object = append(object, ',')
			}
			object = slices.Concat(object, quote(name), []byte(":"), s.Properties.find(name).outline())
		}
		return append(object, '}')
	case s.Type == String:
		return quote("")
	case s.Type == Boolean:
		return jsontext.Value("false")
	default:
		return jsontext.Value("1")
	}
}
