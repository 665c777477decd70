package record

import (
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Object is a kind of record, such as contacts. Those that a Service returns are shared: do not change them.
type Object struct {
	ID uuid.UUID
	// Name is how clients and roles refer to the object. It never changes.
	Name  string
	Label string
	// Attributes start with the title, which is a required Text.
	Attributes []*Attribute
	// Folders are the paths, such as "Contracts/Signed", that a record's drive can be set up with.
	Folders []string

	removed   Removed
	removedAt *time.Time
}

// Title returns the attribute that names a record.
func (o *Object) Title() *Attribute { return o.Attributes[0] }

// Attribute returns the named attribute, which may be a system one, or nil.
func (o *Object) Attribute(name string) *Attribute {
	for _, attributes := range [][]*Attribute{o.Attributes, systemAttributes} {
		if i := slices.IndexFunc(attributes, func(a *Attribute) bool { return a.Name == name }); i >= 0 {
			return attributes[i]
		}
	}
	return nil
}

// Select returns the named attributes, or for no names all but the system ones.
func (o *Object) Select(names []string) ([]*Attribute, error) {
	if len(names) == 0 {
		return o.Attributes, nil
	}
	var attributes []*Attribute
	for _, name := range names {
		a, err := o.find(name, fault.ValueInvalid)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(attributes, a) {
			attributes = append(attributes, a)
		}
	}
	return attributes, nil
}

// find is Attribute, with a refusal that lists the valid names.
func (o *Object) find(name string, code fault.Code) (*Attribute, error) {
	if a := o.Attribute(name); a != nil {
		return a, nil
	}
	return nil, fault.New(code, "There is no attribute %.60q on %s.", name, o.Name).
		Expecting("one of: %s.", namesOf(slices.Concat(o.Attributes, systemAttributes))).
		Then("read schema:%s", o.Name).On(name)
}

// seenBy returns o without its relations to objects that p's roles cannot read.
// Everything that p sends or receives goes through this view.
func (o *Object) seenBy(p access.Principal) *Object {
	hidden := func(a *Attribute) bool { return a.Type == Relation && !p.Knows(a.Target) }
	if !slices.ContainsFunc(o.Attributes, hidden) {
		return o
	}
	view := *o
	view.Attributes = slices.DeleteFunc(slices.Clone(o.Attributes), hidden)
	return &view
}

func (o *Object) uniqueAttributes() []*Attribute {
	return slices.DeleteFunc(slices.Clone(o.Attributes), func(a *Attribute) bool { return !a.Unique })
}

func namesOf(attributes []*Attribute) string {
	names := make([]string, len(attributes))
	for i, a := range attributes {
		names[i] = a.Name
	}
	return strings.Join(names, ", ")
}
