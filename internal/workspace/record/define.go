package record

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// The limits of a schema.
const (
	MaxObjects     = 50
	MaxAttributes  = 100
	MaxOptions     = 250
	maxLabelLength = 60
)

var validName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)

// CreateObject adds an object to p's workspace. It needs the right to manage the schema.
func (s *Service) CreateObject(ctx context.Context, p access.Principal, definition Object) error {
	if err := p.RequirePermission(access.ManageSchema); err != nil {
		return err
	}
	defer s.schemas.Remove(p.Workspace.ID)
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		if err := define(tx, p.Workspace.ID, definition); err != nil {
			return err
		}
		return audit.Append(tx, p, audit.Change{Action: "object.create", Objects: []string{definition.Name}})
	})
}

// define adds objects that may refer to each other.
func define(tx *db.Tx, workspace uuid.UUID, definitions ...Object) error {
	sch := &schema{}
	err := tx.Batch(func(batch *pgx.Batch) {
		// The row's lock makes simultaneous changes take turns.
		batch.Queue(`UPDATE workspaces SET schema_version = schema_version + 1 WHERE id = $1`, workspace)
		sch.loader(workspace)(batch)
	})
	if err != nil {
		return fmt.Errorf("lock the schema: %w", err)
	}
	existing := len(sch.objects)
	for _, definition := range definitions {
		if sch.named(definition.Name) != nil {
			return fault.New(fault.Duplicate, "There is already an object named %q.", definition.Name).On("name")
		}
		sch.objects = append(sch.objects, placed(definition))
	}
	if len(sch.objects) > MaxObjects {
		return fault.New(fault.TooLarge, "A workspace has at most %d objects.", MaxObjects)
	}
	for _, object := range sch.objects[existing:] {
		if err := sch.checkObject(object); err != nil {
			return err
		}
		if err := store(tx, workspace, object); err != nil {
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

func labelFor(name string) string {
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(first)) + strings.ReplaceAll(name[size:], "_", " ")
}

func store(tx *db.Tx, workspace uuid.UUID, object *Object) error {
	attributes, err := json.Marshal(object.Attributes)
	if err != nil {
		return err
	}
	err = tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`INSERT INTO objects (workspace_id, id, name, label, attributes, folders, removed) VALUES ($1, $2, $3, $4, $5, coalesce($6::text[], '{}'), '{}')`,
			workspace, object.ID, object.Name, object.Label, attributes, object.Folders)
	})
	if err != nil {
		return err
	}
	return tx.Unscoped(func() error { return tx.Exec(object.keyTableDefinition()).Error })
}

func (sch *schema) checkObject(o *Object) error {
	if err := checkNaming(o.Name, o.Label); err != nil {
		return err
	}
	if len(o.Attributes) > MaxAttributes {
		return fault.New(fault.TooLarge, "An object has at most %d attributes.", MaxAttributes)
	}
	if len(o.Attributes) == 0 || o.Title().Type != Text || !o.Title().Required {
		return fault.New(fault.ValueInvalid, "An object's first attribute names its records, so it must be a required text.")
	}
	for _, a := range o.Attributes {
		if err := checkNaming(a.Name, a.Label); err != nil {
			return err
		}
		if problem := sch.problemWith(o, a); problem != "" {
			return fault.New(fault.ValueInvalid, "The attribute %q %s.", a.Name, problem).On(a.Name)
		}
	}
	return nil
}

func checkNaming(name, label string) error {
	if !validName.MatchString(name) {
		return fault.New(fault.ValueInvalid, "%.60q is not a valid name.", name).
			Expecting("up to 40 lower-case letters, digits and underscores, starting with a letter.").On("name")
	}
	if !isLabel(label) {
		return fault.New(fault.ValueInvalid, "The label of %q must be one line of up to %d characters.", name, maxLabelLength).On("label")
	}
	return nil
}

func isLabel(text string) bool {
	return text != "" && text == strings.TrimSpace(text) && utf8.ValidString(text) &&
		utf8.RuneCountInString(text) <= maxLabelLength && !strings.ContainsFunc(text, unicode.IsControl)
}

func (sch *schema) problemWith(o *Object, a *Attribute) string {
	switch {
	case a.Name == MatchID || o.Attribute(a.Name) != a || namedIn(systemAttributes, a.Name):
		return "has a name that is taken"
	case typeOf(a).parse == nil:
		return "has an unknown type"
	case a.Format != Plain && (a.Type != Text || a.Format != Email && a.Format != URL):
		return "has a format, which only a text has, and which is email or url"
	case a.Unique && a.Type != Text && a.Type != Phone && a.Type != Number:
		return "cannot be unique: only a text, a phone or a number can"
	case a.Many && !a.IsLink():
		return "cannot hold many: only a relation or a user can"
	case (a.Type == Relation) != (sch.named(a.Target) != nil):
		return "needs an existing object as its target if it is a relation, and no target otherwise"
	case a.Required && a.Target == o.Name:
		return "cannot be required, or no first record could be made"
	case a.hasOptions() != (len(a.Options) > 0) || !validOptions(a.Options):
		return fmt.Sprintf("needs 1 to %d short, distinct options if it is a status, select or multiselect, and none otherwise", MaxOptions)
	}
	return ""
}

func namedIn(attributes []*Attribute, name string) bool {
	return slices.ContainsFunc(attributes, func(a *Attribute) bool { return a.Name == name })
}

func validOptions(options []string) bool {
	seen := map[string]bool{}
	for _, option := range options {
		if !isLabel(option) {
			return false
		}
		seen[search.FoldCase(option)] = true
	}
	return len(seen) == len(options) && len(options) <= MaxOptions
}
