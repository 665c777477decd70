package record

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// Shape is an attribute's type with what refines it.
type Shape struct {
	Type   Type
	Format Format
	Many   bool
}

// Shapes returns every shape that an attribute can have.
func Shapes() []Shape {
	return []Shape{
		{Type: Text}, {Type: Textarea}, {Type: Richtext}, {Type: Text, Format: Email}, {Type: Text, Format: URL}, {Type: Phone},
		{Type: Number}, {Type: Currency}, {Type: Rating}, {Type: Checkbox}, {Type: Date}, {Type: Datetime},
		{Type: Status}, {Type: Select}, {Type: Multiselect}, {Type: Location},
		{Type: User}, {Type: User, Many: true}, {Type: Relation}, {Type: Relation, Many: true},
	}
}

// Shape returns the attribute's.
func (a *Attribute) Shape() Shape { return Shape{a.Type, a.Format, a.Many} }

// String returns a word for each shape, as in "date", "email" and "relation-many".
func (s Shape) String() string {
	switch {
	case s.Format != Plain:
		return string(s.Format)
	case s.Many:
		return string(s.Type) + "-many"
	}
	return string(s.Type)
}

// convertible holds the types that can hold the values of another, or some of them.
var convertible = map[Type][]Type{
	Text:        {Text, Textarea, Richtext, Phone, Number, Date, Status, Select, Multiselect},
	Textarea:    {Text, Richtext},
	Richtext:    {Text, Textarea},
	Phone:       {Text},
	Number:      {Text, Rating},
	Rating:      {Number},
	Date:        {Text, Datetime},
	Datetime:    {Text, Date},
	Status:      {Text, Select, Multiselect},
	Select:      {Text, Status, Multiselect},
	Multiselect: {Status, Select},
	User:        {User},
	Relation:    {Relation},
}

// Conversions returns the shapes that one of o's attributes can be converted to, if its values allow.
func (o *Object) Conversions(a *Attribute) []Shape {
	return slices.DeleteFunc(Shapes(), func(to Shape) bool {
		return to == a.Shape() || !slices.Contains(convertible[a.Type], to.Type) ||
			to.Format != Plain && a.Type != Text || a == o.Title() && to.Type != Text
	})
}

// ConvertAttribute changes an attribute's shape, if every value can be converted and converted
// back unchanged. Otherwise it gives a BlockedError. It needs the right to update the records.
func (s *Service) ConvertAttribute(ctx context.Context, p access.Principal, at Path, to Shape) error {
	return s.alterAttribute(ctx, p, "attribute.convert", at, access.Update, func(al *alteration, a *Attribute) (err error) {
		if !slices.Contains(al.object.Conversions(a), to) {
			return fault.New(fault.ValueInvalid, "%s cannot be changed to that type.", a.Label).On("shape")
		}
		old := new(*a)
		al.note(a, audit.Moved("type", old.Shape().String(), to.String()))
		a.Type, a.Format, a.Many = to.Type, to.Format, to.Many
		switch {
		case a.Unique && !a.CanBeUnique():
			return fault.New(fault.ValueInvalid, "That type cannot be unique. Allow duplicates first.").On("shape")
		case !a.HasOptions():
			a.Options = nil
		case !old.HasOptions():
			if a.Options, err = al.optionsFrom(old); err != nil {
				return err
			}
		}
		if storedAlike(old, a) {
			return nil
		}
		return al.convert(old, a)
	})
}

// storedAlike reports whether every value of from is already a value of to, with the same key.
func storedAlike(from, to *Attribute) bool {
	return from.IsLongText() && to.IsLongText() || from.Type == Text && to.Shape() == Shape{Type: Text} ||
		from.HasOptions() && to.HasOptions() && from.IsList() == to.IsList()
}

// optionsFrom makes options of a text's values. Those that cannot be one are left for the conversion to refuse.
func (al *alteration) optionsFrom(a *Attribute) ([]string, error) {
	texts, err := ask[[]string](al, `SELECT ARRAY(SELECT data ->> $3 FROM records WHERE workspace_id = $1 AND object_id = $2 AND data ? $3
		GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT $4)`, al.p.Workspace.ID, al.object.ID, a.Name, MaxOptions+1)
	if err != nil {
		return nil, err
	}
	if len(texts) == 0 || len(texts) > MaxOptions {
		return nil, fault.New(fault.Conflict, "The options are made from the values of %s, so it needs from 1 to %d different ones.", a.Label, MaxOptions).On("shape")
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return !isLabel(text) })
	slices.SortStableFunc(texts, func(x, y string) int { return strings.Compare(search.FoldCase(x), search.FoldCase(y)) })
	return slices.CompactFunc(texts, func(x, y string) bool { return search.FoldCase(x) == search.FoldCase(y) }), nil
}

// convert fills a new column, so that readers have the old one until the change commits.
// The attempt that adds it checks the values first, which spares a refused change the column.
func (al *alteration) convert(old, a *Attribute) error {
	if !al.hasSpare() {
		if err := al.convertValues(old, a, func([]*row) error { return nil }); err != nil {
			return err
		}
	}
	if err := al.takeSpare(a); err != nil {
		return err
	}
	if err := al.asOwner(al.reservation()); err != nil {
		return err
	}
	if err := al.convertValues(old, a, al.rewrite); err != nil {
		return err
	}
	if err := al.asOwner("ANALYZE " + al.object.keyTable() + " (" + a.Column + ")"); err != nil {
		return err
	}
	if a.Unique { // two texts can be one phone number
		if err := al.refuseDuplicates(a); err != nil {
			return err
		}
	}
	al.dropColumn(old)
	return al.index(a)
}

func (al *alteration) convertValues(old, a *Attribute, store func([]*row) error) error {
	blocked := &BlockedError{
		Object:  al.object.Name,
		Refusal: fault.New(fault.Conflict, "%s keeps its type, because the new one cannot hold some values exactly as they are. Change them first.", a.Label),
	}
	err := al.walk(old.hasValue(), func(rows []*row) error {
		for _, r := range rows {
			if value := converted(old, a, r.data[a.Name]); value != nil {
				r.data[a.Name] = value
			} else {
				blocked.Total++
				blocked.show(r, old)
			}
		}
		if blocked.Total > 0 {
			return nil
		}
		return store(rows)
	})
	if err == nil && blocked.Total > 0 {
		return blocked
	}
	return err
}

// converted returns a value of from as one of to, or nil if that would lose anything.
func converted(from, to *Attribute, stored jsontext.Value) jsontext.Value {
	value, err := to.refit(stored)
	if err != nil || to.Type == Text && strings.ContainsAny(textOf(value), "\r\n") {
		return nil
	}
	// A web address only gains its scheme.
	if back, err := from.refit(value); to.Format != URL && (err != nil || !sameValue(back, stored)) {
		return nil
	}
	return value
}
