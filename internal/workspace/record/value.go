package record

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// MaxListLength is the most options, records or members that one value holds.
const MaxListLength = 100

// Values are a record's values as JSON, by attribute name. An empty attribute is absent.
type Values map[string]jsontext.Value

// valueType is everything that depends on an attribute's type. In a list, it describes one item.
type valueType struct {
	// form shows what parse accepts.
	form string
	// parse returns the stored form of an input, or what is wrong with it, to follow the value in a sentence.
	parse func(*Attribute, jsontext.Value) (jsontext.Value, error)
	// sqlType is the type of the attribute's key column, and key what a stored value puts there.
	sqlType string
	key     func(*Attribute, jsontext.Value) string
}

func typeOf(a *Attribute) valueType {
	switch a.Type {
	case Text:
		return valueType{textForms[a.Format], parseText, "text", keyOfText}
	case Textarea, Richtext:
		return valueType{"text of up to 100,000 bytes", parseLongText, "text", keyOfText}
	case Phone:
		return valueType{`a phone number, such as "+1 415 555 0100"`, parsePhone, "text", keyOfPhone}
	case Location:
		return valueType{"an address as text, or {address, city, region, postal_code, country, latitude, longitude}", parsePlace, "text", keyOfPlace}
	case Number:
		return valueType{"a number, such as 12.5", parseNumber, "float8", keyAsStored}
	case Rating:
		return valueType{"a whole number from 0 to 5", parseRating, "float8", keyAsStored}
	case Currency:
		return valueType{`{"amount":"12.50","currency":"EUR"}, or "12.50 EUR"`, parseMoney, "int8", keyOfMoney}
	case Checkbox:
		return valueType{"true or false", parseCheckbox, "bool", keyAsStored}
	case Date:
		return valueType{`a date, such as "2026-03-31"`, parseDate, "date", keyAsStored}
	case Datetime:
		return valueType{`a time in ISO 8601 with its offset, such as "2026-03-31T14:30:00+02:00" or "2026-03-31T12:30:00Z"`, parseDatetime, "timestamptz", keyAsStored}
	case Status, Select, Multiselect:
		return valueType{"one of", parseOption, "int2", keyOfOption}
	case User:
		return valueType{`user:<id>, a member's e-mail address or name, or "me"`, parseLink, "uuid", keyAsStored}
	case Relation:
		return valueType{"record:<id>, or the record's name or unique value", parseLink, "uuid", keyAsStored}
	}
	return valueType{}
}

// Form says what the attribute accepts, with an example.
func (a *Attribute) Form() string {
	form := typeOf(a).form
	if a.HasOptions() {
		form += ": " + strings.Join(a.Options, ", ")
	}
	if a.IsList() {
		return "an array, each item " + form
	}
	return form
}

// parse returns the stored form of an input, which is nil for an empty one.
// A link is left as the text that names it, for the writer to resolve.
func (a *Attribute) parse(input jsontext.Value) (jsontext.Value, error) {
	if isBlank(input) {
		return nil, nil
	}
	if !a.IsList() {
		return a.parseItem(input, fault.ValueInvalid)
	}
	items := itemsOf(input)
	if len(items) > MaxListLength {
		return nil, fault.New(fault.TooLarge, "%s holds at most %d items.", a.Name, MaxListLength).On(a.Name)
	}
	var stored []jsontext.Value
	for _, item := range slices.DeleteFunc(items, isBlank) {
		parsed, err := a.parseItem(item, fault.ValueInvalid)
		if err != nil {
			return nil, err
		}
		stored = append(stored, parsed)
	}
	return a.join(stored), nil
}

var errTooLong = errors.New("is too long")

func (a *Attribute) parseItem(input jsontext.Value, code fault.Code) (jsontext.Value, error) {
	stored, err := typeOf(a).parse(a, input)
	if err != nil {
		return nil, a.refuse(input, err, code)
	}
	return stored, nil
}

func (a *Attribute) refuse(input jsontext.Value, problem error, code fault.Code) error {
	if errors.Is(problem, errTooLong) {
		code = fault.TooLarge
	}
	return fault.New(code, "%s: %s %v.", a.Name, excerpt(input), problem).Expecting("%s.", a.Form()).On(a.Name)
}

// join is the inverse of itemsOf. It drops repeats, and gives nil for no items.
func (a *Attribute) join(items []jsontext.Value) jsontext.Value {
	if len(items) == 0 {
		return nil
	}
	if !a.IsList() {
		return items[0]
	}
	var distinct []jsontext.Value
	for _, item := range items {
		if !slices.ContainsFunc(distinct, func(seen jsontext.Value) bool { return slices.Equal(seen, item) }) {
			distinct = append(distinct, item)
		}
	}
	return encode(distinct)
}

// itemsOf returns the items of an array, any other value as the only item, and none for nil.
func itemsOf(value jsontext.Value) []jsontext.Value {
	switch {
	case value == nil:
		return nil
	case value.Kind() == '[':
		return decode[[]jsontext.Value](value)
	default:
		return []jsontext.Value{value}
	}
}

// isBlank reports whether value is null, [], {} or a string of spaces, which all mean "no value".
func isBlank(value jsontext.Value) bool {
	trimmed := strings.TrimSpace(string(value))
	switch value.Kind() {
	case '"', '[', '{':
		inner := trimmed[1 : len(trimmed)-1]
		return strings.TrimSpace(inner) == "" || value.Kind() == '"' && inner[0] == '\\' && strings.TrimSpace(textOf(value)) == ""
	default:
		return trimmed == "" || trimmed == "null"
	}
}

// sameValue ignores the spacing and the order of members, which Postgres does not keep.
func sameValue(a, b jsontext.Value) bool {
	if slices.Equal(a, b) {
		return true
	}
	a, b = a.Clone(), b.Clone()
	return a.Canonicalize() == nil && b.Canonicalize() == nil && slices.Equal(a, b)
}

// textOf returns a string's text, and any other value as it is written.
func textOf(value jsontext.Value) string {
	if value.Kind() != '"' {
		return string(value)
	}
	text, _ := jsontext.AppendUnquote(nil, value) // a Value is valid JSON
	return string(text)
}

func quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // the text came out of valid JSON
	return quoted
}

// encode and decode are for this package's own types and stored values, which always convert.
func encode[T any](value T) jsontext.Value {
	encoded, _ := json.Marshal(value)
	return encoded
}

func decode[T any](value jsontext.Value) (decoded T) {
	_ = json.Unmarshal(value, &decoded)
	return decoded
}

// excerpt returns enough of an input to recognise it in a message.
func excerpt(input jsontext.Value) string {
	const length = 60
	if len(input) <= length {
		return string(input)
	}
	return strings.ToValidUTF8(string(input[:length]), "") + "…"
}

func keyAsStored(_ *Attribute, stored jsontext.Value) string { return textOf(stored) }
