package transfer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

// field makes one attribute's value from the cells of a row.
type field struct {
	attribute *record.Attribute
	// source feeds the attribute itself, and parts those of an amount or a location.
	source source
	parts  map[string]source
	// header names the field's columns in a message.
	header string

	numbers sheet.Numbers
	dates   sheet.Dates
	options *options
	// unit is the currency in the header or, in a column of plain numbers, in the first cell with one.
	unit            string
	defaultCurrency string
	// verbatim is set for an export from Postern, whose text comes back exactly as it left.
	verbatim bool
}

func (p *plan) makeFields() error {
	zone, err := p.mapping.check()
	if err != nil {
		return err
	}
	for _, a := range p.object.Attributes {
		f := &field{
			attribute: a, source: p.sources[a.Name], parts: map[string]source{},
			numbers: sheet.Numbers{Mark: p.mapping.DecimalMark}, dates: sheet.Dates{Order: p.mapping.DateOrder, Zone: zone},
			defaultCurrency: strings.ToUpper(p.mapping.Currency), verbatim: p.isMapped(ID),
		}
		for _, t := range targetsOf(a)[1:] {
			if p.isMapped(t.Name) {
				f.parts[t.part] = p.sources[t.Name]
			}
		}
		if len(f.source.columns) == 0 && len(f.parts) == 0 {
			continue
		}
		if a.Type == record.Currency && len(f.parts) == 0 {
			f.parts[partCurrency] = p.sources[EveryCurrency]
		}
		var headers []string
		for _, column := range f.source.columns {
			headers = append(headers, p.columns[column].Name)
		}
		f.header = cmp.Or(strings.Join(headers, " + "), a.Label)
		_, f.unit = cutUnit(f.header)
		if len(a.Options) > 0 {
			f.options = newOptions(a)
		}
		p.fields = append(p.fields, f)
	}
	return p.followOptionRules()
}

// needsEvidence reports whether the field must see its whole column before it reads a cell.
func (f *field) needsEvidence() bool {
	return f.options != nil ||
		slices.Contains([]record.Type{record.Number, record.Rating, record.Currency, record.Date, record.Datetime}, f.attribute.Type)
}

var hardSpaces = strings.NewReplacer("\u00a0", " ", "\u202f", " ")

// text returns the field's cell. Composed accents and plain spaces make text that looks
// the same be the same, whichever program saved it, so that a name finds its record again.
func (f *field) text(cells []string) string {
	text := f.source.text(cells)
	if f.verbatim || !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return text
	}
	if !f.attribute.IsLongText() {
		text = hardSpaces.Replace(text)
	}
	return norm.NFC.String(text)
}

func (f *field) observe(row sheet.Row) {
	switch text := f.text(row.Cells); {
	case text == "":
	case f.options != nil:
		f.options.observe(text)
	case f.attribute.Type == record.Date || f.attribute.Type == record.Datetime:
		f.dates.Observe(row.Line, text)
	default:
		f.numbers.Observe(row.Line, text)
	}
}

// read returns the value as the record service takes it, or nil for empty cells.
func (f *field) read(cells []string) (jsontext.Value, error) {
	text := f.text(cells)
	if f.attribute.Type == record.Location {
		return f.place(text, cells)
	}
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	switch f.attribute.Type {
	case record.Number, record.Rating:
		return encoded(f.number(text))
	case record.Currency:
		return encoded(f.money(text, f.parts[partCurrency].text(cells)))
	case record.Checkbox:
		return encoded(checkbox(text))
	case record.Date:
		return encoded(f.dates.Date(text))
	case record.Datetime:
		moment, err := f.dates.Time(text)
		return encoded(moment.UTC().Format(time.RFC3339Nano), err)
	case record.Status, record.Select, record.Multiselect:
		return f.items(f.options.read(text))
	case record.User, record.Relation:
		return f.items(readLinks(f.attribute, text))
	case record.Text, record.Textarea, record.Richtext, record.Phone, record.Location:
	}
	return jsontext.AppendQuote(nil, text)
}

func encoded[T any](value T, err error) (jsontext.Value, error) {
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

func (f *field) items(items []string, err error) (jsontext.Value, error) {
	switch {
	case len(items) == 0:
		return nil, err
	case f.attribute.IsList():
		return encoded(items, err)
	default:
		return encoded(items[0], err)
	}
}

// number drops a currency sign, as long as that loses nothing: the column has only one.
func (f *field) number(text string) (jsontext.Value, error) {
	number, err := f.numbers.Read(text)
	if f.unit = cmp.Or(f.unit, number.Unit); number.Unit != "" && number.Unit != f.unit {
		return nil, invalid("%q is not in %s like the rest of the column, and %s keeps no currency.", text, f.unit, f.attribute.Name)
	}
	return jsontext.Value(number.Value), err
}

// money takes the currency from the nearest place that names one: the cell, its row, the header, the setting.
func (f *field) money(text, rowUnit string) (record.Money, error) {
	number, err := f.numbers.Read(text)
	if err != nil {
		return record.Money{}, err
	}
	unit := cmp.Or(rowUnit, f.unit)
	code := f.defaultCurrency
	if unit != "" {
		if code, err = sheet.Currency(unit, cmp.Or(code, number.Unit)); err != nil {
			return record.Money{}, err
		}
	}
	if number.Unit != "" {
		own, err := sheet.Currency(number.Unit, code)
		if err != nil {
			return record.Money{}, err
		}
		if rowUnit != "" && own != code {
			return record.Money{}, invalid("%q is in %s, but the row's currency is %s.", text, own, sheet.Excerpt(code))
		}
		code = own
	}
	if code == "" {
		return record.Money{}, invalid("%q names no currency. Set the default currency, or map a column of currencies.", text).On(sheet.CurrencySetting)
	}
	if !record.IsCurrency(code) {
		return record.Money{}, invalid("%q is not a currency. Use a three-letter code, such as EUR.", sheet.Excerpt(code))
	}
	return record.Money{Amount: number.Value, Currency: code}, nil
}

func checkbox(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "t", "yes", "y", "1", "x", "on", "checked", "✓", "✔", "wahr", "ja", "vrai", "oui", "verdadero", "sí":
		return true, nil
	case "false", "f", "no", "n", "0", "off", "unchecked", "falsch", "nein", "faux", "non", "falso":
		return false, nil
	}
	return false, invalid("%q is neither yes nor no.", sheet.Excerpt(text))
}

func (f *field) place(address string, cells []string) (jsontext.Value, error) {
	part := func(name string) string { return strings.TrimSpace(f.parts[name].text(cells)) }
	place := record.Place{
		Address: strings.TrimSpace(address), City: part(partCity), Region: part(partRegion),
		PostalCode: part(partPostalCode), Country: part(partCountry),
	}
	var latitudeErr, longitudeErr error
	place.Latitude, latitudeErr = degrees(part(partLatitude))
	place.Longitude, longitudeErr = degrees(part(partLongitude))
	if err := cmp.Or(latitudeErr, longitudeErr); err != nil || place == (record.Place{}) {
		return nil, err
	}
	return json.Marshal(place)
}

// degrees never reach a thousand, so a comma in them can only be the decimal mark.
func degrees(text string) (*float64, error) {
	if text == "" {
		return nil, nil
	}
	numbers := sheet.Numbers{Mark: sheet.Point}
	number, err := numbers.Read(strings.Replace(text, ",", ".", 1))
	if err != nil {
		return nil, invalid("%q is not a number of degrees, such as -33.87.", sheet.Excerpt(text))
	}
	value, err := strconv.ParseFloat(number.Value, 64)
	return &value, err
}
