package tool

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// maxViolations keeps the answer to a flood of mistakes readable. The rest are counted.
const maxViolations = 100

// ArgumentsError lists the ways in which arguments miss their schema.
type ArgumentsError struct {
	// Violations each name a place and a fault, as in "items[2].ref: is required".
	Violations []string
}

func (e *ArgumentsError) Error() string { return strings.Join(e.Violations, "; ") }

func newArgumentsError(root *Schema, invalid *jsonschema.ValidationError) *ArgumentsError {
	found := collect(nil, invalid)
	// The validator walks maps, in any order.
	slices.SortStableFunc(found, func(a, b violation) int { return slices.CompareFunc(a.path, b.path, comparePlaces) })
	e := &ArgumentsError{}
	for _, v := range found[:min(len(found), maxViolations)] {
		e.Violations = append(e.Violations, place(v.path)+": "+v.explain(root))
	}
	if more := len(found) - maxViolations; more > 0 {
		e.Violations = append(e.Violations, fmt.Sprintf("and %d more", more))
	}
	return e
}

type violation struct {
	path []string
	kind jsonschema.ErrorKind
}

func collect(found []violation, e *jsonschema.ValidationError) []violation {
	var members []string
	switch k := e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group:
		for _, cause := range e.Causes {
			found = collect(found, cause)
		}
	case *kind.Required:
		members = k.Missing
	case *kind.AdditionalProperties:
		members = k.Properties
	default:
		found = append(found, violation{e.InstanceLocation, k})
	}
	for _, name := range members {
		found = append(found, violation{append(slices.Clip(e.InstanceLocation), name), e.ErrorKind})
	}
	return found
}

// explain says what the schema wants. It never repeats the value, which may be long.
func (v violation) explain(root *Schema) string {
	switch k := v.kind.(type) {
	case *kind.Required:
		return "is required"
	case *kind.AdditionalProperties:
		var names []string
		for _, p := range root.at(v.path[:len(v.path)-1]).Properties {
			names = append(names, p.Name)
		}
		return "is unknown (known: " + cmp.Or(strings.Join(names, ", "), "none") + ")"
	case *kind.Type:
		return fmt.Sprintf("must be %s, not %s", root.at(v.path).TypeName(), k.Got)
	case *kind.AnyOf:
		return "must be " + root.at(v.path).TypeName()
	case *kind.Enum:
		return "must be one of " + strings.Join(root.at(v.path).Enum, ", ")
	default:
		return "must be " + root.at(v.path).Range()
	}
}

func (s *Schema) at(path []string) *Schema {
	for _, step := range path {
		s = cmp.Or(s.Items, s.Properties.find(step))
	}
	return s
}

// TypeName names the type of s for a reader, as in "array of string".
func (s *Schema) TypeName() string {
	switch {
	case s.Items != nil && s.Items.AnyOf != nil:
		return "array of (" + s.Items.TypeName() + ")"
	case s.Items != nil:
		return "array of " + s.Items.TypeName()
	case s.AnyOf == nil:
		return string(s.Type)
	}
	names := make([]string, len(s.AnyOf))
	for i, option := range s.AnyOf {
		names[i] = option.TypeName()
	}
	return strings.Join(names, " or ")
}

// Range words the bounds of s, as in "1 to 50 items". It is empty without any.
func (s *Schema) Range() string {
	unit := map[Type]string{String: " characters", Array: " items"}[s.Type]
	show := func(bound *float64) string { return strconv.FormatFloat(*bound, 'f', -1, 64) }
	switch least, most := s.Bounds(); {
	case least != nil && most != nil:
		return show(least) + " to " + show(most) + unit
	case least != nil:
		return show(least) + " or more" + unit
	case most != nil:
		return "at most " + show(most) + unit
	default:
		return ""
	}
}

// place writes a path as a model would, as in items[2].ref.
func place(path []string) string {
	var b strings.Builder
	for _, step := range path {
		if isIndex(step) && b.Len() > 0 {
			fmt.Fprintf(&b, "[%.64s]", step)
		} else {
			fmt.Fprintf(&b, ".%.64s", step)
		}
	}
	return cmp.Or(strings.TrimPrefix(b.String(), "."), "arguments")
}

// comparePlaces sorts names by alphabet, and puts item 2 before item 10.
func comparePlaces(a, b string) int {
	if isIndex(a) && isIndex(b) {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	}
	return cmp.Compare(a, b)
}

func isIndex(step string) bool { return step != "" && strings.Trim(step, "0123456789") == "" }
