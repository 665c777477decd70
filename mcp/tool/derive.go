package tool

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	rawType      = reflect.TypeFor[jsontext.Value]()
	textualType  = reflect.TypeFor[encoding.TextUnmarshaler]()
	scalarOfKind = map[reflect.Kind]Type{
		reflect.String: String, reflect.Bool: Boolean, reflect.Float64: Number,
		reflect.Int: Integer, reflect.Int32: Integer, reflect.Int64: Integer,
	}
)

// derive returns the schema of t. Within holds the structs that t lies inside.
func derive(t reflect.Type, tag reflect.StructTag, within []reflect.Type) (*Schema, error) {
	switch kind := t.Kind(); {
	case t == rawType:
		return deriveUnion(tag.Get("anyOf"))
	case kind == reflect.Pointer:
		s, err := derive(t.Elem(), tag, within)
		if err == nil && t.Elem() == reflect.TypeFor[string]() && s.Enum == nil {
			s.keepsEmpty = true
		}
		return s, err
	case reflect.PointerTo(t).Implements(textualType), t == reflect.TypeFor[[]byte](), kind == reflect.String:
		return &Schema{Type: String, Enum: commaList(tag.Get("enum"))}, nil
	case scalarOfKind[kind] != "":
		return &Schema{Type: scalarOfKind[kind]}, nil
	case kind == reflect.Slice:
		items, err := derive(t.Elem(), tag, within)
		return &Schema{Type: Array, Items: items}, err
	case kind == reflect.Map && t.Key().Kind() == reflect.String && t.Elem() == rawType:
		return &Schema{Type: Object}, nil
	case kind == reflect.Struct:
		s := &Schema{Type: Object, Properties: Properties{}, AdditionalProperties: new(false)}
		if err := s.addFields(t, within); err != nil {
			return nil, err
		}
		return s, s.listClearable()
	default:
		return nil, fmt.Errorf("type %s has no schema", t)
	}
}

func deriveUnion(names string) (*Schema, error) {
	s := &Schema{}
	for _, name := range commaList(names) {
		option := &Schema{Type: Type(name)}
		switch option.Type {
		case Array:
			option.Items = &Schema{AnyOf: []*Schema{{Type: String}, {Type: Number}}}
		case String:
			s.keepsEmpty = true
		case Integer, Number, Boolean, Object:
		default:
			return nil, fmt.Errorf("anyOf names %q, which is no type", name)
		}
		s.AnyOf = append(s.AnyOf, option)
	}
	if s.AnyOf == nil {
		return nil, errors.New("a jsontext.Value needs an anyOf tag")
	}
	return s, nil
}

func (s *Schema) addFields(t reflect.Type, within []reflect.Type) error {
	if slices.Contains(within, t) {
		return fmt.Errorf("type %s contains itself, which a flat schema cannot express", t)
	}
	within = append(within, t)
	for field := range t.Fields() {
		var err error
		switch tag := field.Tag.Get("json"); {
		case field.Anonymous && tag == "" && field.Type.Kind() == reflect.Struct:
			err = s.addFields(field.Type, within)
		case field.IsExported() && tag != "-":
			err = s.addField(field, within)
		}
		if err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	return nil
}

func (s *Schema) addField(field reflect.StructField, within []reflect.Type) error {
	name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	if name == "" || s.Properties.find(name) != nil {
		return errors.New("it needs a json name of its own")
	}
	property, err := derive(field.Type, field.Tag, within)
	if err != nil {
		return err
	}
	property.Description = field.Tag.Get("doc")
	if property.clears = field.Tag.Get("clears") != ""; property.clears && field.Type.Kind() != reflect.Pointer {
		return errors.New("only a pointer can tell cleared from absent")
	}
	least, most := property.boundFields()
	err = cmp.Or(parseBound(field.Tag, "min", least), parseBound(field.Tag, "max", most), property.setDefault(field.Tag))
	if err != nil {
		return err
	}
	s.Properties = append(s.Properties, Property{Name: name, Schema: property})
	if !strings.Contains(options, "omitzero") && !strings.Contains(options, "omitempty") && property.Default == nil {
		s.Required = append(s.Required, name)
	}
	return nil
}

func parseBound(tag reflect.StructTag, key string, bound **float64) error {
	text, ok := tag.Lookup(key)
	if !ok {
		return nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return fmt.Errorf("its %s tag: %w", key, err)
	}
	*bound = &value
	return nil
}

func (s *Schema) setDefault(tag reflect.StructTag) (err error) {
	text, ok := tag.Lookup("default")
	if !ok {
		return nil
	}
	if s.Default = jsontext.Value(text); s.Type == String {
		if s.Default, err = jsontext.AppendQuote(nil, text); err != nil {
			return err
		}
	}
	if err := s.admit(s.Default); err != nil {
		return fmt.Errorf("its default: %w", err)
	}
	return nil
}

func commaList(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, ",")
}
