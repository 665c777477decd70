package record

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

// What the schema's editor reads. Each method needs the right to manage the schema, and shows only what p may read.

// RemovedObject is an object that can be restored.
type RemovedObject struct {
	Name, Label string
	At          time.Time
}

// RemovedObjects returns the objects that can be restored, oldest first.
func (s *Service) RemovedObjects(ctx context.Context, p access.Principal) ([]RemovedObject, error) {
	if err := p.RequirePermission(access.ManageSchema); err != nil {
		return nil, err
	}
	sch, err := s.schemaOf(ctx, p.Workspace)
	if err != nil {
		return nil, err
	}
	var removed []RemovedObject
	for _, o := range sch.removed {
		if p.Can(access.Read, o.Name) {
			removed = append(removed, RemovedObject{o.Name, o.Label, *o.removedAt})
		}
	}
	return removed, nil
}

// Outline is an object with what a change to it would touch.
type Outline struct {
	*Object

	Removed Removed
	// Relations are those of other objects that point to it.
	Relations []Path
	// Records is set unless an attribute is asked for. It counts those in the trash too, as do Filled and Chosen.
	Records int
	// Attribute is the one asked for, if any. Filled counts the records with a value of it, and Chosen those with each option.
	Attribute *Attribute
	Filled    int
	Chosen    []int
}

// Outline describes an object and, unless its name is empty, one attribute.
func (s *Service) Outline(ctx context.Context, p access.Principal, at Path) (Outline, error) {
	return s.outline(ctx, p, at, (*Outline).queueCounts)
}

// Sketch is an object's Outline whose Records says only whether there are any.
func (s *Service) Sketch(ctx context.Context, p access.Principal, object string) (Outline, error) {
	return s.outline(ctx, p, Path{Object: object}, func(outline *Outline, batch *pgx.Batch) {
		batch.Queue(`SELECT EXISTS (SELECT FROM ` + outline.keyTable() + `)::integer`).QueryRow(func(row pgx.Row) error { return row.Scan(&outline.Records) })
	})
}

func (s *Service) outline(ctx context.Context, p access.Principal, at Path, count func(*Outline, *pgx.Batch)) (Outline, error) {
	if err := p.RequirePermission(access.ManageSchema); err != nil {
		return Outline{}, err
	}
	return reread(ctx, s, p, func(p access.Principal) (Outline, error) {
		sch, err := s.schemaOf(ctx, p.Workspace)
		if err != nil {
			return Outline{}, err
		}
		o := sch.named(at.Object)
		if o == nil || !p.Can(access.Read, o.Name) {
			return Outline{}, sch.unknownObject(p, at.Object)
		}
		outline := Outline{Object: o.seenBy(p), Removed: o.removed}
		outline.Relations, _ = sch.relationsTo(p, o.Name)
		outline.Removed.Attributes = slices.DeleteFunc(slices.Clone(o.removed.Attributes), func(a RemovedAttribute) bool {
			return a.Type == Relation && !p.Knows(a.Target)
		})
		if at.Attribute != "" {
			if outline.Attribute, err = outline.own(at.Attribute); err != nil {
				return Outline{}, err
			}
		}
		if err := s.checkedSend(ctx, p.Workspace.ID, sch)(func(batch *pgx.Batch) { count(&outline, batch) }); err != nil {
			return Outline{}, fmt.Errorf("count the values of %s: %w", o.Name, err)
		}
		return outline, nil
	})
}

// queueCounts makes one pass over the records.
func (outline *Outline) queueCounts(batch *pgx.Batch) {
	total, places, where := &outline.Records, "NULL::integer[]", "true"
	if a := outline.Attribute; a != nil {
		total, where = &outline.Filled, a.hasValue()
		if a.HasOptions() {
			outline.Chosen = make([]int, len(a.Options))
			if places = a.Column; !a.IsList() {
				places = "ARRAY[" + a.Column + "]"
			}
			where += " GROUP BY " + a.Column
		}
	}
	// The trash is counted apart, so that each part can be read from an index alone.
	batch.Queue(fmt.Sprintf(`SELECT %s, count(*) FROM %s WHERE NOT trashed AND %s UNION ALL SELECT %[1]s, count(*) FROM %[2]s WHERE trashed AND %[3]s`,
		places, outline.keyTable(), where),
	).Query(func(rows pgx.Rows) error {
		var chosen []int
		var count int
		_, err := pgx.ForEachRow(rows, []any{&chosen, &count}, func() error {
			*total += count
			for _, place := range chosen {
				if place < len(outline.Chosen) { // or the schema has moved on, and this is read again
					outline.Chosen[place] += count
				}
			}
			return nil
		})
		return err
	})
}
