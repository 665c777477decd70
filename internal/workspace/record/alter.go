package record

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// alterPatience is how long a change of schema waits for a lock that no reader waits behind.
const alterPatience = 3 * time.Second

var errSchemaBusy = fault.New(fault.Conflict,
	"The records are busy with an import, an export, an index or another change of schema, so nothing was changed. Try again when that has ended.")

// alteration is one change of schema, in one transaction. No record is written meanwhile, but reads go on.
type alteration struct {
	tx *db.Tx
	p  access.Principal
	// schema is its own copy, which it changes in place. object is the one to save.
	schema *schema
	object *Object

	details []audit.Detail
	// closing are the statements that shut readers out of the key table, and so come last.
	closing []string
	// spare is the column that an earlier attempt added for this one.
	spare spareColumn
}

// alter runs fn as a change of schema, and audits it as action. It needs the right to manage the schema.
func (s *Service) alter(ctx context.Context, p access.Principal, action string, fn func(*alteration) error) error {
	if err := p.RequirePermission(access.ManageSchema); err != nil {
		return err
	}
	defer s.schemas.Remove(p.Workspace.ID)
	var spare spareColumn
	for range maxAttempts {
		again := false
		err := s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
			al, err := beginAlteration(tx, p)
			if err != nil {
				return err
			}
			al.spare = spare
			if err = fn(al); errors.Is(err, errSpareAdded) {
				spare, again = al.spare, true
				return nil
			} else if err != nil {
				return err
			}
			return al.finish(action)
		})
		if db.IsLockTimeout(err) || db.IsDeadlock(err) {
			break
		}
		if err != nil || !again {
			return err
		}
	}
	return errSchemaBusy
}

// alterObject is alter for an object on whose records p may perform need, as well as read them.
func (s *Service) alterObject(ctx context.Context, p access.Principal, action, name string, need access.Action, fn func(*alteration) error) error {
	return s.alter(ctx, p, action, func(al *alteration) error {
		if al.object = al.schema.named(name); al.object == nil || !p.Can(access.Read, name) {
			return al.schema.unknownObject(p, name)
		}
		if err := p.Require(need, name); err != nil {
			return err
		}
		return fn(al)
	})
}

// alterAttribute is alterObject for one attribute that p can see.
func (s *Service) alterAttribute(ctx context.Context, p access.Principal, action string, at Path, need access.Action, fn func(*alteration, *Attribute) error) error {
	return s.alterObject(ctx, p, action, at.Object, need, func(al *alteration) error {
		a, err := al.object.seenBy(p).own(at.Attribute)
		if err != nil {
			return err
		}
		al.note(a, audit.Is("attribute", a.Name))
		return fn(al, a)
	})
}

// Path names an attribute of an object.
type Path struct{ Object, Attribute string }

// own returns an attribute that is not a system one.
func (o *Object) own(name string) (*Attribute, error) {
	if a := o.Attribute(name); a != nil && !a.IsSystem() {
		return a, nil
	}
	return nil, fault.New(fault.NotFound, "There is no attribute %.60q on %s.", name, o.Name)
}

func beginAlteration(tx *db.Tx, p access.Principal) (*alteration, error) {
	al := &alteration{tx: tx, p: p, schema: &schema{}}
	err := tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(setLockTimeout(alterPatience))
		batch.Queue(`SELECT pg_advisory_xact_lock(`+schemaLock+`)`, p.Workspace.ID)
		al.schema.loader(p.Workspace.ID)(batch)
	})
	if err != nil {
		return nil, fmt.Errorf("lock the schema: %w", err)
	}
	return al, nil
}

func setLockTimeout(limit time.Duration) string {
	return fmt.Sprintf("SET LOCAL lock_timeout = %d", limit.Milliseconds())
}

// note adds details to the audit row. Those of a relation between two objects are left
// out, because a detail can be hidden from those who cannot read one object only.
func (al *alteration) note(about *Attribute, details ...[]audit.Detail) {
	if about != nil && about.Type == Relation && about.Target != al.object.Name {
		return
	}
	for _, some := range details {
		for _, detail := range some {
			detail.Object = al.object.Name
			al.details = append(al.details, detail)
		}
	}
}

func (al *alteration) finish(action string) error {
	if err := al.save(al.object); err != nil {
		return err
	}
	if err := audit.Append(al.tx, al.p, audit.Change{Action: action, Objects: []string{al.object.Name}, Details: al.details}); err != nil {
		return err
	}
	return al.exclusively(al.closing...)
}

// save stores o and moves the schema's version, which tells every replica.
func (al *alteration) save(o *Object) error {
	attributes, err := json.Marshal(o.Attributes)
	if err != nil {
		return err
	}
	removed, err := json.Marshal(o.removed)
	if err != nil {
		return err
	}
	err = al.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`
			INSERT INTO objects (workspace_id, id, name, label, attributes, folders, removed, removed_at)
			VALUES ($1, $2, $3, $4, $5, coalesce($6::text[], '{}'), $7, $8)
			ON CONFLICT (workspace_id, id) DO UPDATE SET (label, attributes, folders, removed, removed_at) =
				(excluded.label, excluded.attributes, excluded.folders, excluded.removed, excluded.removed_at)`,
			al.p.Workspace.ID, o.ID, o.Name, o.Label, attributes, o.Folders, removed, o.removedAt)
		batch.Queue(`UPDATE workspaces SET schema_version = schema_version + 1 WHERE id = $1`, al.p.Workspace.ID)
	})
	if err != nil {
		return fmt.Errorf("save the object %s: %w", o.Name, err)
	}
	return nil
}

func (al *alteration) exec(sql string, args ...any) error {
	return al.tx.Batch(func(batch *pgx.Batch) { batch.Queue(sql, args...) })
}

// ask returns the one value that a query gives.
func ask[T any](al *alteration, sql string, args ...any) (answer T, err error) {
	err = al.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(sql, args...).QueryRow(func(row pgx.Row) error { return row.Scan(&answer) })
	})
	return answer, err
}
