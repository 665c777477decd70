package tool

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// ignoredArgument is sent by clients written for servers that let a caller say who they are.
	ignoredArgument = "user_id"
	// clearProperty changes the meaning of a patch by being there at all, so it is never dropped.
	clearProperty = "clear"
)

// forgiver rewrites what clients really send as what they meant:
//
//   - JSON inside a string is unwrapped, where the schema wants no string;
//   - an optional property that holds only filler is dropped, and defaults are filled in;
//   - a name in the other case style, as another toolset spells it, gets the declared one;
//   - a whole number loses its ".0".
//
// Everything else is copied byte for byte, so numbers keep their digits. Each
// method also returns the value in the form that the validator takes.
type forgiver struct {
	root  *Schema
	clean []byte
}

func (f *forgiver) document(s *Schema, text []byte) (any, error) {
	return f.value(s, jsontext.NewDecoder(bytes.NewBuffer(text)))
}

func (f *forgiver) value(s *Schema, dec *jsontext.Decoder) (any, error) {
	switch kind := dec.PeekKind(); {
	case kind == '{' && s.Properties != nil:
		return f.object(s, dec)
	case kind == '[' && s.as(Array) != nil:
		return f.array(s.as(Array), dec)
	}
	raw, err := dec.ReadValue()
	if err != nil {
		return nil, err
	}
	switch raw.Kind() {
	case '"':
		return f.text(s, raw)
	case '0':
		return f.number(s, raw), nil
	default:
		f.clean = append(f.clean, raw...)
	}
	// The schema says nothing of what these hold, so the validator is spared it.
	switch raw.Kind() {
	case '{':
		return map[string]any(nil), nil
	case '[':
		return []any(nil), nil
	case 'n':
		return nil, nil //nolint:nilnil // the validator's null
	default:
		return raw.Kind() == 't', nil
	}
}

func (f *forgiver) text(s *Schema, raw jsontext.Value) (any, error) {
	text, err := jsontext.AppendUnquote(nil, raw)
	if err != nil {
		return nil, err
	}
	if inner := jsontext.Value(text); s.as(String) == nil && inner.Kind() != '"' && !TooDeep(inner) && inner.IsValid() {
		return f.document(s, inner)
	}
	f.clean = append(f.clean, raw...)
	return string(text), nil
}

func (f *forgiver) number(s *Schema, raw jsontext.Value) float64 {
	n, _ := strconv.ParseFloat(string(raw), 64) // past the range it is infinite, which the last line mends
	if s.Type == Integer && n == math.Trunc(n) && math.Abs(n) < 1<<53 {
		f.clean = strconv.AppendInt(f.clean, int64(n), 10)
	} else {
		f.clean = append(f.clean, raw...)
	}
	return max(-math.MaxFloat64, min(n, math.MaxFloat64))
}

func (f *forgiver) array(s *Schema, dec *jsontext.Decoder) (any, error) {
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	f.clean = append(f.clean, '[')
	var items []any
	for dec.PeekKind() != ']' {
		// One item too many is enough to refuse the array.
		if s.MaxItems != nil && len(items) > int(*s.MaxItems) {
			if err := dec.SkipValue(); err != nil {
				return nil, err
			}
			continue
		}
		f.separate()
		item, err := f.value(s.Items, dec)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	f.clean = append(f.clean, ']')
	_, err := dec.ReadToken()
	return items, err
}

func (f *forgiver) object(s *Schema, dec *jsontext.Decoder) (any, error) {
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	f.clean = append(f.clean, '{')
	members := map[string]any{}
	var blank []string
	for dec.PeekKind() != '}' {
		if err := f.member(s, dec, members, &blank); err != nil {
			return nil, err
		}
	}
	if err := f.clearProperties(s, members, blank); err != nil {
		return nil, err
	}
	for _, p := range s.Properties {
		if _, sent := members[p.Name]; !sent && p.Schema.Default != nil {
			f.name(p.Name)
			f.clean = append(f.clean, p.Schema.Default...)
		}
	}
	f.clean = append(f.clean, '}')
	_, err := dec.ReadToken()
	return members, err
}

// member adds a property to members, or its name to blank if it holds only filler.
func (f *forgiver) member(s *Schema, dec *jsontext.Decoder, members map[string]any, blank *[]string) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	name := s.Properties.respell(token.String())
	if _, sent := members[name]; sent || slices.Contains(*blank, name) {
		return fmt.Errorf("%s is given twice, in two spellings", name)
	}
	property := s.Properties.find(name)
	if property == nil {
		if s != f.root || name != ignoredArgument {
			members[name] = nil // for the validator to name
		}
		return dec.SkipValue()
	}

	start := len(f.clean)
	f.name(name)
	value, err := f.value(property, dec)
	if err != nil {
		return err
	}
	if s.Requires(name) || !property.isFiller(value) {
		members[name] = value
		return nil
	}
	*blank = append(*blank, name)
	if f.clean = f.clean[:start]; name == clearProperty && property.Type == Array {
		f.name(name)
		f.clean = append(f.clean, "[]"...)
	}
	return nil
}

// isFiller reports whether value is what models put in an argument that they do not use.
func (s *Schema) isFiller(value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case string:
		return value == "" && (s.clears || !s.keepsEmpty)
	case []any:
		return len(value) == 0 && (s.clears || s.MinItems != nil && *s.MinItems > 0)
	case map[string]any:
		return len(value) == 0 && len(s.Required) > 0
	default:
		return false
	}
}

// name writes the name of a declared property, which needs no escaping.
func (f *forgiver) name(name string) {
	f.separate()
	f.clean = append(append(append(f.clean, '"'), name...), '"', ':')
}

func (f *forgiver) separate() {
	if last := f.clean[len(f.clean)-1]; last != '{' && last != '[' {
		f.clean = append(f.clean, ',')
	}
}
