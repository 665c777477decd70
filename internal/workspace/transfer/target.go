package transfer

import (
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/workspace/record"
)

// The parts of an amount and of a location that may have columns of their own.
const (
	partCurrency   = "currency"
	partCity       = "city"
	partRegion     = "region"
	partPostalCode = "postal_code"
	partCountry    = "country"
	partLatitude   = "latitude"
	partLongitude  = "longitude"
)

// Target is somewhere that a column can go.
type Target struct {
	// Name is how a Rule, and the header of an export, name it.
	Name  string
	Label string

	attribute *record.Attribute // nil for ID and EveryCurrency
	part      string            // empty for the attribute itself, which in a location is the street address
}

// Targets returns everywhere that a column can go in object.
func Targets(object *record.Object) []Target {
	var targets []Target
	amounts := 0
	for _, a := range object.Attributes {
		targets = append(targets, targetsOf(a)...)
		if a.Type == record.Currency {
			amounts++
		}
	}
	if amounts > 1 {
		targets = append(targets, Target{Name: EveryCurrency, Label: "Currency of every amount"})
	}
	return append(targets, Target{Name: ID, Label: "Postern ID"})
}

var partsOf = map[record.Type][]string{
	record.Currency: {partCurrency},
	record.Location: {partCity, partRegion, partPostalCode, partCountry, partLatitude, partLongitude},
}

func targetsOf(a *record.Attribute) []Target {
	targets := []Target{{Name: a.Name, Label: a.Label, attribute: a}}
	for _, part := range partsOf[a.Type] {
		label := a.Label + ": " + strings.ReplaceAll(part, "_", " ")
		targets = append(targets, Target{Name: a.Name + "." + part, Label: label, attribute: a, part: part})
	}
	return targets
}

func findTarget(targets []Target, name string) (Target, error) {
	if i := slices.IndexFunc(targets, func(t Target) bool { return strings.EqualFold(t.Name, name) }); i >= 0 {
		return targets[i], nil
	}
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = t.Name
	}
	return Target{}, invalid("There is no attribute %.60q to map a column to.", name).
		Expecting("one of: %s, or %s.", strings.Join(names, ", "), Skip).On(MapSetting)
}

// joiner returns what stands between the cells of joined columns, or "" if t takes one column only.
func (t Target) joiner() string {
	switch a := t.attribute; {
	case a == nil || t.part != "":
		return ""
	case a.IsList():
		return "\n"
	case a.IsLongText():
		return "\n\n"
	case a.Type == record.Location:
		return ", "
	case slices.Contains([]record.Type{record.Text, record.Phone, record.Datetime, record.Relation, record.User}, a.Type):
		return " "
	}
	return ""
}
