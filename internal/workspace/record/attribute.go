package record

import "slices"

// Type is the kind of value that an attribute holds.
type Type string

// The attribute types.
const (
	Text        Type = "text"
	Textarea    Type = "textarea"
	Richtext    Type = "richtext"
	Number      Type = "number"
	Rating      Type = "rating"
	Checkbox    Type = "checkbox"
	Date        Type = "date"
	Datetime    Type = "datetime"
	Phone       Type = "phone"
	Currency    Type = "currency"
	Status      Type = "status"
	Select      Type = "select"
	Multiselect Type = "multiselect"
	Location    Type = "location"
	User        Type = "user"
	Relation    Type = "relation"
)

// Format narrows what a Text attribute accepts.
type Format string

// The formats.
const (
	Plain Format = ""
	Email Format = "email"
	URL   Format = "url"
)

// Attribute is one field of an object. Its JSON is a stored format.
type Attribute struct {
	// Name is how clients and stored values refer to the attribute. It never changes.
	Name     string `json:"name"`
	Label    string `json:"label"`
	Type     Type   `json:"type"`
	Format   Format `json:"format,omitzero"`
	Required bool   `json:"required,omitzero"`
	// Unique ignores case, empty values and the trash.
	Unique bool `json:"unique,omitzero"`
	// Options are the choices of a Status, Select or Multiselect, in the order that they sort.
	Options []string `json:"options,omitempty"`
	// Target names the object that a Relation points to.
	Target string `json:"target,omitzero"`
	// Many lets a Relation or a User hold several.
	Many bool `json:"many,omitzero"`
	// Column is the attribute's column in the key table. Postern sets it.
	Column string `json:"column,omitzero"`
}

// The names of the attributes that Postern keeps on every record.
const (
	CreatedAt = "created_at"
	UpdatedAt = "updated_at"
	CreatedBy = "created_by"
	UpdatedBy = "updated_by"
)

var systemAttributes = []*Attribute{
	{Name: CreatedAt, Label: "Created", Type: Datetime, Column: CreatedAt},
	{Name: UpdatedAt, Label: "Updated", Type: Datetime, Column: UpdatedAt},
	{Name: CreatedBy, Label: "Created by", Type: User, Column: CreatedBy},
	{Name: UpdatedBy, Label: "Updated by", Type: User, Column: UpdatedBy},
}

// IsSystem reports whether Postern keeps the attribute, so that nobody can write it.
func (a *Attribute) IsSystem() bool { return slices.Contains(systemAttributes, a) }

// IsList reports whether a value of the attribute is an array.
func (a *Attribute) IsList() bool { return a.Many || a.Type == Multiselect }

// IsLink reports whether the attribute names records or members.
func (a *Attribute) IsLink() bool { return a.Type == Relation || a.Type == User }

// IsLongText reports whether a value may run to many pages.
func (a *Attribute) IsLongText() bool { return a.Type == Textarea || a.Type == Richtext }

// IsSortable reports whether a query can sort on the attribute.
func (a *Attribute) IsSortable() bool { return !a.IsList() && !a.IsLongText() }

// CanBeUnique reports whether the attribute's type allows Unique.
func (a *Attribute) CanBeUnique() bool { return a.Type == Text || a.Type == Phone || a.Type == Number }

// HasOptions reports whether a value is one of Options, or several.
func (a *Attribute) HasOptions() bool {
	return a.Type == Status || a.Type == Select || a.Type == Multiselect
}
