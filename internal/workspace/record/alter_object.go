package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// CreateObject adds an object to p's workspace. Like every change of schema, it needs the right to manage that.
// It takes the name of a removed object only if that has no records, and never the rights that roles had on it.
func (s *Service) CreateObject(ctx context.Context, p access.Principal, definition Object) error {
	return s.alter(ctx, p, "object.create", func(al *alteration) error {
		if err := al.freeObjectName(definition.Name); err != nil {
			return err
		}
		if err := al.define(definition); err != nil {
			return err
		}
		al.object = al.schema.named(definition.Name)
		return roster.ForgetObject(al.tx, definition.Name)
	})
}

// define adds objects that may refer to each other. It makes their key tables, and leaves them to be saved.
func (al *alteration) define(definitions ...Object) error {
	sch := al.schema
	existing := len(sch.objects)
	for _, definition := range definitions {
		if sch.named(definition.Name) != nil {
			return fault.New(fault.Duplicate, "There is already an object named %q.", definition.Name).On("name")
		}
		sch.objects = append(sch.objects, placed(definition))
	}
	for _, object := range sch.objects[existing:] {
		if err := sch.checkObject(al.p, object); err != nil {
			return err
		}
		if err := al.asOwner(object.keyTableDefinition()); err != nil {
			return fmt.Errorf("create the object %s: %w", object.Name, err)
		}
	}
	return nil
}

// placed returns a copy of definition with its id, labels and columns filled in.
func placed(definition Object) *Object {
	object := &Object{ID: db.NewID(), Name: definition.Name, Label: cmp.Or(definition.Label, labelFor(definition.Name)), Folders: definition.Folders}
	for i, given := range definition.Attributes {
		a := *given
		a.Label, a.Column = cmp.Or(a.Label, labelFor(a.Name)), "a"+strconv.Itoa(i+1)
		object.Attributes = append(object.Attributes, &a)
	}
	return object
}

func (al *alteration) freeObjectName(name string) error {
	old := al.schema.takeRemoved(name)
	if old == nil {
		return nil
	}
	hasRecords, err := ask[bool](al, `SELECT EXISTS (SELECT FROM `+old.keyTable()+`)`)
	if err != nil {
		return err
	}
	if hasRecords || !al.p.Can(access.Delete, name) {
		return fault.New(fault.Duplicate, "The name %q is kept for an object that was removed. Restore that, or choose another name.", name).On("name")
	}
	if err := al.exec(`DELETE FROM objects WHERE id = $1`, old.ID); err != nil {
		return err
	}
	return al.asOwner("DROP TABLE " + old.keyTable())
}

// takeRemoved takes the named object out of those removed, or returns nil.
func (sch *schema) takeRemoved(name string) *Object {
	i := slices.IndexFunc(sch.removed, func(o *Object) bool { return o.Name == name })
	if i < 0 {
		return nil
	}
	object := sch.removed[i]
	sch.removed = slices.Delete(sch.removed, i, i+1)
	return object
}

// ChangeObject sets an object's label and its folder presets. Drives that exist stay as they are.
func (s *Service) ChangeObject(ctx context.Context, p access.Principal, name, label string, folders []string) error {
	return s.alterObject(ctx, p, "object.update", name, access.Read, func(al *alteration) error {
		o := al.object
		al.note(nil, audit.Moved("label", o.Label, label), audit.Moved("folders", strings.Join(o.Folders, ", "), strings.Join(folders, ", ")))
		o.Label, o.Folders = label, folders
		return cmp.Or(checkNaming(o.Name, label), checkFolders(folders))
	})
}

// RemoveObject hides an object and its records until it is restored. It needs the right
// to delete them, and is refused while another object has a relation to it.
func (s *Service) RemoveObject(ctx context.Context, p access.Principal, name string) error {
	return s.alterObject(ctx, p, "object.remove", name, access.Delete, func(al *alteration) error {
		switch shown, hidden := al.schema.relationsTo(p, name); {
		case len(shown) > 0:
			return fault.New(fault.Conflict, "Relations point to %s. Remove them first: %s.", al.object.Label, joinPaths(shown))
		case hidden:
			return fault.New(fault.Conflict, "Only someone who can read every object can remove %s.", al.object.Label)
		}
		al.object.removedAt = new(db.Now())
		return nil
	})
}

// relationsTo returns the other objects' relations to target that p can see, and whether there are more.
func (sch *schema) relationsTo(p access.Principal, target string) (shown []Path, hidden bool) {
	for _, o := range sch.objects {
		for _, a := range o.Attributes {
			switch {
			case a.Target != target || o.Name == target:
			case p.Can(access.Read, o.Name):
				shown = append(shown, Path{o.Name, a.Name})
			default:
				hidden = true
			}
		}
	}
	return shown, hidden
}

func joinPaths(paths []Path) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = path.Object + "." + path.Attribute
	}
	return strings.Join(names, ", ")
}

// RestoreObject brings back a removed object with its records. The objects that it points to must be there.
func (s *Service) RestoreObject(ctx context.Context, p access.Principal, name string) error {
	return s.alter(ctx, p, "object.restore", func(al *alteration) error {
		if al.object = al.schema.takeRemoved(name); al.object == nil || !p.Can(access.Read, name) {
			return fault.New(fault.NotFound, "There is no removed object %.60q.", name)
		}
		al.object.removedAt, al.schema.objects = nil, append(al.schema.objects, al.object)
		for _, a := range al.object.Attributes {
			if err := al.requireTarget(a); err != nil {
				return err
			}
		}
		return al.schema.checkSize(al.object)
	})
}

func (al *alteration) requireTarget(a *Attribute) error {
	switch {
	case a.Type != Relation || al.schema.named(a.Target) != nil:
		return nil
	case al.p.Knows(a.Target):
		return fault.New(fault.Conflict, "%s is a relation to %s, which has been removed. Restore that first.", a.Label, a.Target)
	default:
		return fault.New(fault.Conflict, "Only someone who can read every object can restore %s.", al.object.Label)
	}
}
