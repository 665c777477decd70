package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// schema is all of a workspace's objects at one version.
type schema struct {
	version int64
	objects []*Object
	// removed objects are hidden, with their records, from all but the schema's editor.
	removed []*Object
}

// Objects returns the objects that p may read, oldest first.
func (s *Service) Objects(ctx context.Context, p access.Principal) ([]*Object, error) {
	sch, err := s.schemaOf(ctx, p.Workspace)
	if err != nil {
		return nil, err
	}
	return sch.readable(p), nil
}

// Object returns the named object, if p may read it.
func (s *Service) Object(ctx context.Context, p access.Principal, name string) (*Object, error) {
	_, object, err := s.open(ctx, p, name, access.Read)
	if err != nil {
		return nil, err
	}
	return object.seenBy(p), nil
}

// open returns the whole of the named object, if p may perform one of the actions on it.
func (s *Service) open(ctx context.Context, p access.Principal, name string, actions ...access.Action) (*schema, *Object, error) {
	sch, err := s.schemaOf(ctx, p.Workspace)
	if err != nil {
		return nil, nil, err
	}
	object := sch.named(name)
	if object == nil {
		return nil, nil, sch.unknownObject(p, name)
	}
	audit.Touch(ctx, object.Name)
	if !slices.ContainsFunc(actions, func(action access.Action) bool { return p.Can(action, object.Name) }) {
		return nil, nil, access.Denied(actions[0], object.Name)
	}
	return sch, object, nil
}

// schemaOf costs no query while the cached schema is as new as the request's principal.
func (s *Service) schemaOf(ctx context.Context, workspace access.Workspace) (*schema, error) {
	if cached, ok := s.schemas.Get(workspace.ID); ok && cached.version >= workspace.SchemaVersion {
		return cached, nil
	}
	return s.load(workspace.ID, func(queue func(*pgx.Batch)) error { return s.db.TenantBatch(ctx, workspace.ID, queue) })
}

func (s *Service) load(workspace uuid.UUID, send func(func(*pgx.Batch)) error) (*schema, error) {
	sch := &schema{}
	if err := send(sch.loader(workspace)); err != nil {
		return nil, fmt.Errorf("load the schema: %w", err)
	}
	s.schemas.Add(workspace, sch)
	return sch, nil
}

// loader reads the version first: a change in between then costs a reload, never a stale schema.
func (sch *schema) loader(workspace uuid.UUID) func(*pgx.Batch) {
	return func(batch *pgx.Batch) {
		batch.Queue(schemaVersion, workspace).
			QueryRow(func(row pgx.Row) error { return row.Scan(&sch.version) })
		batch.Queue(`SELECT `+objectColumns+` FROM objects o WHERE workspace_id = $1 ORDER BY id`, workspace).
			Query(func(rows pgx.Rows) error {
				all, err := pgx.CollectRows(rows, scanObject)
				for _, object := range all {
					if object.removedAt == nil {
						sch.objects = append(sch.objects, object)
					} else {
						sch.removed = append(sch.removed, object)
					}
				}
				return err
			})
	}
}

const objectColumns = `o.id, o.name, o.label, o.attributes, o.folders, o.removed, o.removed_at`

func scanObject(row pgx.CollectableRow) (*Object, error) {
	var object Object
	var attributes, removed []byte
	if err := row.Scan(&object.ID, &object.Name, &object.Label, &attributes, &object.Folders, &removed, &object.removedAt); err != nil {
		return nil, err
	}
	return &object, errors.Join(json.Unmarshal(attributes, &object.Attributes), json.Unmarshal(removed, &object.removed))
}

func (sch *schema) named(name string) *Object {
	return sch.first(func(o *Object) bool { return o.Name == name })
}

func (sch *schema) withID(id uuid.UUID) *Object {
	return sch.first(func(o *Object) bool { return o.ID == id })
}

func (sch *schema) first(match func(*Object) bool) *Object {
	if i := slices.IndexFunc(sch.objects, match); i >= 0 {
		return sch.objects[i]
	}
	return nil
}

func (sch *schema) readable(p access.Principal) []*Object {
	var objects []*Object
	for _, object := range sch.objects {
		if p.Can(access.Read, object.Name) {
			objects = append(objects, object.seenBy(p))
		}
	}
	return objects
}

func (sch *schema) unknownObject(p access.Principal, name string) error {
	var names []string
	for _, object := range sch.objects {
		if p.Knows(object.Name) {
			names = append(names, object.Name)
		}
	}
	refusal := fault.New(fault.NotFound, "There is no object %.60q.", name).On("object")
	if len(names) == 0 {
		return refusal
	}
	return refusal.Expecting("one of: %s.", strings.Join(names, ", "))
}
