package record

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// AddAttribute puts an attribute after an object's others. It touches no record.
// It takes the name of a removed one only if neither a record nor its history holds a value of that.
func (s *Service) AddAttribute(ctx context.Context, p access.Principal, object string, definition Attribute) error {
	return s.alterObject(ctx, p, "attribute.create", object, access.Read, func(al *alteration) error {
		a := new(definition)
		a.Label = cmp.Or(a.Label, labelFor(a.Name))
		al.note(a, audit.Is("attribute", a.Name), audit.Is("type", a.Shape().String()))
		if err := al.freeAttributeName(a.Name); err != nil {
			return err
		}
		if err := al.admit(a); err != nil {
			return err
		}
		if a.Required {
			refusal := fault.New(fault.Conflict, "%s cannot be required yet, since no record has a value. Add it without that, and fill it in first.", a.Label)
			if err := al.refuseAny(a, "true", "id", refusal); err != nil {
				return err
			}
		}
		return al.addColumn(a)
	})
}

func (al *alteration) admit(a *Attribute) error {
	al.object.Attributes = append(al.object.Attributes, a)
	return cmp.Or(al.schema.checkSize(al.object), al.schema.checkAttribute(al.p, al.object, a))
}

func (al *alteration) addColumn(a *Attribute) error {
	if a.Unique {
		if err := al.takeSpare(a); err != nil {
			return err
		}
		return al.index(a)
	}
	add, err := al.newColumn(a)
	if err != nil {
		return err
	}
	al.closing = append(al.closing, add)
	later, err := al.indexLater()
	if !later {
		al.closing = append(al.closing, al.object.keyIndexDefinition(a))
	}
	return err
}

const attributeInUse = `
SELECT EXISTS (SELECT FROM records WHERE workspace_id = $1 AND object_id = $2 AND data ? $3)
	OR EXISTS (SELECT FROM record_changes c JOIN records r ON r.workspace_id = $1 AND r.id = c.record_id
		WHERE c.workspace_id = $1 AND r.object_id = $2 AND c.before ? $3)`

func (al *alteration) freeAttributeName(name string) error {
	old, ok := al.object.takeRemoved(name)
	if !ok {
		return nil
	}
	inUse, err := ask[bool](al, attributeInUse, al.p.Workspace.ID, al.object.ID, name)
	if err != nil {
		return err
	}
	if inUse {
		return fault.New(fault.Duplicate, "The name %q is kept for an attribute that was removed. Restore that, or choose another name.", name).On("name")
	}
	al.object.removed.Options = slices.DeleteFunc(al.object.removed.Options, func(o RemovedOption) bool { return o.Attribute == name })
	al.dropColumn(old.Attribute)
	return nil
}

// takeRemoved takes the named attribute out of those removed.
func (o *Object) takeRemoved(name string) (RemovedAttribute, bool) {
	i := slices.IndexFunc(o.removed.Attributes, func(a RemovedAttribute) bool { return a.Name == name })
	if i < 0 {
		return RemovedAttribute{}, false
	}
	removed := o.removed.Attributes[i]
	o.removed.Attributes = slices.Delete(o.removed.Attributes, i, i+1)
	return removed, true
}

// Settings are what can change about an attribute while its values stay as they are.
type Settings struct {
	Label            string
	Required, Unique bool
}

// ChangeAttribute gives a BlockedError if records outside the trash break a rule that it adds.
func (s *Service) ChangeAttribute(ctx context.Context, p access.Principal, at Path, to Settings) error {
	return s.alterAttribute(ctx, p, "attribute.update", at, access.Read, func(al *alteration, a *Attribute) error {
		was := *a
		al.note(a, audit.Moved("label", a.Label, to.Label),
			audit.Moved("required", yesOrNo(a.Required), yesOrNo(to.Required)), audit.Moved("unique", yesOrNo(a.Unique), yesOrNo(to.Unique)))
		a.Label, a.Required, a.Unique = to.Label, to.Required, to.Unique
		if err := al.schema.checkAttribute(p, al.object, a); err != nil {
			return err
		}
		a.Required, a.Unique = was.Required, was.Unique
		if err := al.setRequired(a, to.Required); err != nil {
			return err
		}
		return al.setUnique(a, to.Unique)
	})
}

func yesOrNo(on bool) string {
	if on {
		return "yes"
	}
	return "no"
}

func (al *alteration) setRequired(a *Attribute, required bool) error {
	if required && !a.Required {
		if err := al.refuseEmpties(a); err != nil {
			return err
		}
	}
	a.Required = required
	return nil
}

// MoveAttribute puts an attribute in a place among those that p sees. The title is in place 0, and stays there.
func (s *Service) MoveAttribute(ctx context.Context, p access.Principal, at Path, place int) error {
	return s.alterAttribute(ctx, p, "attribute.move", at, access.Read, func(al *alteration, a *Attribute) error {
		o, seen := al.object, al.object.seenBy(p).Attributes
		if a == o.Title() || place < 1 || place >= len(seen) {
			return fault.New(fault.ValueInvalid, "%s cannot go there. %s names the records, so it stays first.", a.Label, o.Title().Label)
		}
		o.Attributes = reordered(o.Attributes, a, slices.Index(o.Attributes, seen[place]))
		al.note(a, audit.Is("place", strconv.Itoa(place+1)))
		return nil
	})
}

// reordered returns a copy of items with item in the given place, or last if there is no such place.
func reordered[T comparable](items []T, item T, place int) []T {
	others := slices.DeleteFunc(slices.Clone(items), func(other T) bool { return other == item })
	return slices.Insert(others, min(place, len(others)), item)
}

// RemoveAttribute hides an attribute and its values until it is restored. It needs the right to update the records.
func (s *Service) RemoveAttribute(ctx context.Context, p access.Principal, at Path) error {
	return s.alterAttribute(ctx, p, "attribute.remove", at, access.Update, func(al *alteration, a *Attribute) error {
		o := al.object
		if a == o.Title() {
			return fault.New(fault.Immutable, "%s names the records, so it cannot be removed.", a.Label)
		}
		place := slices.Index(o.Attributes, a)
		o.Attributes = slices.Delete(o.Attributes, place, place+1)
		o.removed.Attributes = append(o.removed.Attributes,
			RemovedAttribute{Attribute: a, At: db.Now(), Place: place, WasRequired: a.Required, WasUnique: a.Unique})
		a.Required = false
		if err := al.setUnique(a, false); err != nil {
			return err
		}
		return al.refreshSearch(a)
	})
}

// RestoreAttribute brings back a removed attribute with its values. It is required
// or unique again only if the records still allow: lost names those that it is not.
func (s *Service) RestoreAttribute(ctx context.Context, p access.Principal, at Path) (lost []string, err error) {
	err = s.alterObject(ctx, p, "attribute.restore", at.Object, access.Update, func(al *alteration) error {
		removed, ok := al.object.takeRemoved(at.Attribute)
		if !ok || removed.Type == Relation && !p.Knows(removed.Target) {
			return fault.New(fault.NotFound, "There is no removed attribute %.60q on %s.", at.Attribute, at.Object)
		}
		a := removed.Attribute
		al.note(a, audit.Is("attribute", a.Name))
		if err := cmp.Or(al.requireTarget(a), al.admit(a)); err != nil {
			return err
		}
		al.object.Attributes = reordered(al.object.Attributes, a, removed.Place)
		try := func(rule string, err error) error {
			if _, blocked := errors.AsType[*BlockedError](err); blocked {
				lost = append(lost, rule)
				return nil
			}
			return err
		}
		if err := try("required", al.setRequired(a, removed.WasRequired)); err != nil {
			return err
		}
		if err := try("unique", al.setUnique(a, removed.WasUnique)); err != nil {
			return err
		}
		return al.refreshSearch(a)
	})
	return lost, err
}
