package views

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

const (
	minuteLayout = "2006-01-02T15:04"
	secondLayout = minuteLayout + ":05"
	lastDay      = "9999-12-31"
)

// compoundParts label the controls of the types that have several. They share one name, and are told apart by their order.
var compoundParts = map[record.Type][]string{
	record.Currency: {"Amount", "Currency"},
	record.Location: {"Address", "City", "Region", "Postal code", "Country", "Latitude", "Longitude"},
}

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// entry is one attribute's value as a form's controls hold it. That is less than is
// stored: a browser keeps neither line endings nor fractions of a second.
type entry struct {
	*record.Attribute

	texts []string
}

// entryOf returns r's value for a as a form shows it.
func entryOf(r record.Record, a *record.Attribute) entry {
	texts := r.Texts(a)
	switch {
	case len(texts) == 0:
	case a.IsLink():
		for i, link := range r.Links(a) {
			texts[i] = link.ID.String()
		}
	case a.Type == record.Currency:
		texts = strings.Fields(texts[0])
	case a.Type == record.Location:
		var place record.Place
		_ = json.Unmarshal(r.Value(a), &place) // record stored it
		texts = []string{place.Address, place.City, place.Region, place.PostalCode, place.Country, degrees(place.Latitude), degrees(place.Longitude)}
	case a.Type == record.Checkbox && texts[0] == "false":
		texts = nil
	}
	return entered(a, texts)
}

// entered gives the same entry for what a form was filled with and for what it sends back untouched.
func entered(a *record.Attribute, sent []string) entry {
	parts, isCompound := compoundParts[a.Type]
	texts := make([]string, len(parts))
	if copy(texts, sent); !isCompound {
		texts = picked(a, sent, a.IsList())
	}
	for i, text := range texts {
		if moment, ok := parseMoment(text); ok && a.Type == record.Datetime {
			texts[i] = formatMoment(moment)
		} else if len(a.Options) == 0 {
			texts[i] = lineEndings.Replace(text)
		}
	}
	return entry{a, texts}
}

// fingerprint stands for the entry in a form, which then need not carry a long text twice.
func (e entry) fingerprint() string {
	texts := e.texts
	if e.IsList() {
		texts = slices.Sorted(slices.Values(texts)) // checkboxes are sent in the order of the page
	}
	sum := sha256.Sum256([]byte(lineEndings.Replace(strings.Join(texts, "\x00"))))
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}

func (e entry) isBlank() bool { return strings.TrimSpace(strings.Join(e.texts, "")) == "" }

// value returns what to write in place of old. The items of a list that stay keep their order.
func (e entry) value(old entry) (jsontext.Value, error) {
	switch {
	case e.Type == record.Checkbox:
		return jsonOf(!e.isBlank()), nil
	case e.isBlank() || e.Type == record.Currency && strings.TrimSpace(e.texts[0]) == "":
		return jsontext.Value("null"), nil
	case e.IsList():
		position := func(text string) int { return cmp.Or(slices.Index(old.texts, text)+1, math.MaxInt) }
		return jsonOf(slices.SortedStableFunc(slices.Values(e.texts), func(a, b string) int { return cmp.Compare(position(a), position(b)) })), nil
	case e.Type == record.Currency:
		return jsonOf(strings.Join(strings.Fields(strings.Join(e.texts, " ")), " ")), nil
	case e.Type == record.Location:
		return e.place()
	default:
		return jsonOf(withOffsets(e.Attribute, e.texts)[0]), nil
	}
}

func (e entry) place() (jsontext.Value, error) {
	part := func(i int) string { return strings.TrimSpace(e.texts[i]) }
	place := record.Place{Address: part(0), City: part(1), Region: part(2), PostalCode: part(3), Country: part(4)}
	if part(5) != "" || part(6) != "" {
		latitude, badLatitude := strconv.ParseFloat(part(5), 64)
		longitude, badLongitude := strconv.ParseFloat(part(6), 64)
		if inRange := math.Abs(latitude) <= 90 && math.Abs(longitude) <= 180; badLatitude != nil || badLongitude != nil || !inRange {
			return nil, fault.New(fault.ValueInvalid, "Give both a latitude within ±90 and a longitude within ±180, such as 51.9 and 4.5, or neither.")
		}
		place.Latitude, place.Longitude = &latitude, &longitude
	}
	return jsonOf(place), nil
}

func degrees(value *float64) string {
	if value == nil {
		return ""
	}
	return strconv.FormatFloat(*value, 'f', -1, 64)
}

func parseMoment(text string) (time.Time, bool) {
	for _, layout := range []string{minuteLayout, secondLayout, time.RFC3339, time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment.UTC(), true
		}
	}
	return time.Time{}, false
}

// withOffsets marks the times among a's values as UTC, which is how forms send them.
func withOffsets(a *record.Attribute, texts []string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		if moment, ok := parseMoment(text); ok && a.Type == record.Datetime && len(text) > len(time.DateOnly) {
			texts[i] = moment.Format(time.RFC3339)
		}
	}
	return texts
}

func formatMoment(moment time.Time) string {
	return strings.TrimSuffix(moment.Format(secondLayout), ":00")
}

// jsonOf is for what came out of a form, which is valid text.
func jsonOf[T any](value T) jsontext.Value {
	encoded, _ := json.Marshal(value)
	return encoded
}

// plainly rewords a refusal of a's value for a person, who sees it beside the field and has no use for JSON.
func plainly(refusal *fault.Error, a *record.Attribute) *fault.Error {
	plain := fault.Error{Code: refusal.Code, Next: refusal.Next, Message: strings.TrimPrefix(refusal.Message, a.Name+": ")}
	if rest, ok := strings.CutPrefix(refusal.Message, a.Name+" "); ok {
		plain.Message = a.Label + " " + rest
	}
	first, size := utf8.DecodeRuneInString(plain.Message)
	plain.Message = string(unicode.ToUpper(first)) + plain.Message[size:]
	if refusal.Code == fault.Duplicate {
		plain.Message = "Another record already has this value for " + a.Label + "."
	} else if refusal.Code == fault.TooLarge && a.IsLongText() {
		plain.Expected = refusal.Expected
	}
	return &plain
}
