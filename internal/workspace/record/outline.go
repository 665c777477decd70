package record

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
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
	// Records counts those in the trash too, as do Filled and Chosen.
	Records int
	// Attribute is the one asked for, if any. Filled counts the records with a value of it, and Chosen those with each option.
	Attribute *Attribute
	Filled    int
	Chosen    []int
}

// Outline describes an object and, unless its name is empty, one attribute.
func (s *Service) Outline(ctx context.Context, p access.Principal, at Path) (Outline, error) {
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
		if err := s.checkedSend(ctx, p.Workspace.ID, sch)(outline.queueCounts); err != nil {
			return Outline{}, fmt.Errorf("count the values of %s: %w", o.Name, err)
		}
		return outline, nil
	})
}

func (outline *Outline) queueCounts(batch *pgx.Batch) {
	a, filled := outline.Attribute, "false"
	if a != nil {
		filled = a.hasValue()
	}
	db.QueueAdHoc(batch, `SELECT count(*), count(*) FILTER (WHERE `+filled+`) FROM `+outline.keyTable()).
		QueryRow(func(row pgx.Row) error { return row.Scan(&outline.Records, &outline.Filled) })
	if a == nil || !a.HasOptions() {
		return
	}
	item := a.Column
	if a.IsList() {
		item = "unnest(" + item + ")"
	}
	outline.Chosen = make([]int, len(a.Options))
	batch.Queue(`SELECT place, count(*) FROM (SELECT `+item+` FROM `+outline.keyTable()+`) items(place) WHERE place < $1 GROUP BY 1`, len(a.Options)).
		Query(func(rows pgx.Rows) error {
			var place, count int
			_, err := pgx.ForEachRow(rows, []any{&place, &count}, func() error {
				outline.Chosen[place] = count
				return nil
			})
			return err
		})
}
