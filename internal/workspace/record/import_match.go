package record

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// A row may have nothing to match on, such as a contact with no address, or an id from
// another workspace. Importing it again must not make a second record, and two people
// with one name must not become one. So it takes a record with its title only if it
// would overwrite nothing there, and is refused if it cannot be told from one.

// prepareMatches locks the records that the chunk's rows name by id, and the namesakes of those that name none.
func (im *importer) prepareMatches(chunk []*importDraft) error {
	if im.request.Match == "" {
		return nil
	}
	var ids []uuid.UUID
	for _, d := range chunk {
		if d.refusal == nil && d.reference != "" {
			d.id, d.refusal = recordID(d.reference)
			ids = append(ids, d.id)
		}
	}
	if err := im.lock(ids); err != nil {
		return err
	}
	titles := map[string]bool{}
	for _, d := range chunk {
		if r := im.rows[d.id]; r == nil || r.object != im.object {
			d.id = uuid.Nil
		}
		if d.refusal == nil && im.isUnkeyed(d) && im.titleKey(d) != "" {
			titles[im.titleKey(d)] = true
		}
	}
	return im.lockNamesakes(slices.Collect(maps.Keys(titles)))
}

func (im *importer) isUnkeyed(d *importDraft) bool {
	if im.match == nil {
		return d.id == uuid.Nil
	}
	return d.patch[im.match.Name] == nil
}

func (im *importer) titleKey(d *importDraft) string {
	title := im.object.Title()
	return title.key(d.patch[title.Name])
}

func (im *importer) lockNamesakes(titles []string) error {
	clear(im.namesakes)
	if len(titles) == 0 {
		return nil
	}
	where := "ORDER BY id"
	if im.match != nil {
		where = "AND " + im.match.Column + " IS NULL " + where
	}
	var ids []uuid.UUID
	err := im.tx.Batch(func(batch *pgx.Batch) {
		queueKeyLookup(batch, im.object, im.object.Title(), titles, where, func(title string, id uuid.UUID) {
			if _, taken := im.lines[id]; !taken {
				im.namesakes[title], ids = append(im.namesakes[title], id), append(ids, id)
			}
		})
	})
	if err != nil {
		return fmt.Errorf("look up namesakes: %w", err)
	}
	return im.lock(ids)
}

// stageRow finds the record that a row means, if any, and stages the row.
func (im *importer) stageRow(d *importDraft) error {
	switch {
	case im.request.Match == "":
	case im.isUnkeyed(d):
		if err := im.takeNamesake(d); err != nil {
			return err
		}
	case im.match != nil:
		d.id = im.holderOf(&d.draft, im.match)
	}
	if d.id == uuid.Nil {
		im.nameAfterUnique(d)
		return im.stage(&d.draft)
	}
	fills, overwrites := im.rows[d.id].compare(d.patch)
	if earlier, seen := im.lines[d.id]; seen && (fills || overwrites) {
		return fault.New(fault.Duplicate, "Line %d has the same %s, with other values.", earlier, im.request.Match).On(im.request.Match)
	}
	// Repeating a row needs no right to update, if the principal could read that it is a repeat.
	if !fills && !overwrites && !im.rows[d.id].trashed() && im.p.Can(access.Read, im.object.Name) {
		d.stored, d.outcome = im.rows[d.id], Unchanged
		return nil
	}
	return im.stage(&d.draft)
}

// nameAfterUnique titles a new record that has no name by its first unique text.
// Other CRMs hold contacts known only by an address, and show them so.
func (im *importer) nameAfterUnique(d *importDraft) {
	title := im.object.Title()
	if title.Unique || title.Format != Plain {
		return // the value would have to pass checks that are already behind it
	}
	for _, a := range im.object.Attributes {
		if d.patch[title.Name] == nil && a.Unique && a.Type == Text {
			d.patch[title.Name] = d.patch[a.Name]
		}
	}
}

func (im *importer) takeNamesake(d *importDraft) error {
	title := im.titleKey(d)
	free := slices.DeleteFunc(im.namesakes[title], func(id uuid.UUID) bool {
		_, taken := im.lines[id]
		return taken || im.rows[id] == nil
	})
	im.namesakes[title] = free

	for _, id := range free {
		if fills, overwrites := im.rows[id].compare(d.patch); !fills && !overwrites || !overwrites && len(free) == 1 {
			d.id = id
			return nil
		}
	}
	if len(free) > 0 {
		return fault.New(fault.Duplicate, "This row has no %s to match on, and a record with the same %s has other values, so it may or may not be the same one.",
			im.request.Match, im.object.Title().Name).
			Expecting("a value that tells them apart or matches them; or import the row without matching, to add it as new.").On(im.request.Match)
	}
	return nil
}

// compare reports whether patch would fill an empty attribute of r, and whether it would change one that has a value.
func (r *row) compare(patch Values) (fills, overwrites bool) {
	for name, value := range patch {
		if old := r.data[name]; !sameValue(old, value) {
			fills, overwrites = fills || old == nil, overwrites || old != nil
		}
	}
	return fills, overwrites
}
