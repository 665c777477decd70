package record

import (
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// MaxRecordBytes is the most that all of a record's values take as JSON. It keeps
// the record's words within what one entry of the search index holds.
const MaxRecordBytes = 250_000

// Outcome is what a write did to one record.
type Outcome string

// The outcomes.
const (
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
)

// draft is one member of a batch on its way to being stored.
type draft struct {
	object *Object
	// id is the record to change, or nil to create one.
	id uuid.UUID
	// version is what the record's must be, unless it is zero.
	version int
	// patch holds parsed values, and nil for those to clear.
	patch Values
	// refusal ends the draft. The rest of its batch goes on.
	refusal error

	stored  *row
	outcome Outcome
}

// parse checks data against what p sees of the object. An empty value clears its
// attribute, unless cleared is given: then only those that it names are cleared.
func (d *draft) parse(p access.Principal, data Values, cleared []string) error {
	view := d.object.seenBy(p)
	d.patch = make(Values, len(data))
	for _, name := range slices.Sorted(maps.Keys(data)) {
		a, err := view.writable(name)
		if err != nil {
			return err
		}
		value, err := a.parse(data[name])
		if err != nil {
			return err
		}
		if value != nil || cleared == nil {
			d.patch[name] = value
		}
	}
	for _, name := range cleared {
		if _, err := view.writable(name); err != nil {
			return err
		}
		if d.patch[name] != nil {
			return fault.New(fault.ValueInvalid, "%s is both given a value and named in clear.", name).On(name)
		}
		d.patch[name] = nil
	}
	return nil
}

func (o *Object) writable(name string) (*Attribute, error) {
	a, err := o.find(name, fault.ValueInvalid)
	if err == nil && a.IsSystem() {
		return nil, fault.New(fault.Immutable, "%s is kept by Postern and cannot be written.", name).On(name)
	}
	return a, err
}

func standing(drafts []*draft) []*draft {
	return slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool { return d.refusal != nil })
}

// prepare looks up all that stage needs for a batch. With match, it also locks
// the records that hold the drafts' values of that attribute.
func (w *writer) prepare(drafts []*draft, match *Attribute) error {
	if err := w.resolveLinks(standing(drafts)); err != nil {
		return err
	}
	var values []uniqueValue
	for _, d := range standing(drafts) {
		values = append(values, d.object.uniqueValues(d.patch)...)
	}
	if err := w.findHolders(values); err != nil {
		return err
	}
	return w.lockHolders(slices.DeleteFunc(values, func(v uniqueValue) bool { return v.attribute != match }))
}

// stage decides a prepared draft, after those before it in the batch.
func (w *writer) stage(d *draft) error {
	before, after, err := w.versionsOf(d)
	if err != nil {
		return err
	}
	changed := after.apply(d.patch)
	if before != nil && len(changed) == 0 {
		d.stored, d.outcome = before, Unchanged
		return nil
	}
	if err := w.check(after, changed); err != nil {
		return err
	}
	if before == nil {
		d.stored, d.outcome = after, Created
		return w.record(change{action: actionCreate, after: after})
	}
	d.stored, d.outcome = after, Updated
	return w.record(change{action: actionUpdate, before: before, after: after, replaced: changed})
}

func (w *writer) versionsOf(d *draft) (before, after *row, err error) {
	if d.id == uuid.Nil {
		author := w.p.Member.ID
		after = &row{
			id: db.NewID(), object: d.object, version: 1, data: make(Values, len(d.patch)),
			createdAt: w.now, updatedAt: w.now, createdBy: author, updatedBy: author,
		}
		return nil, after, w.p.Require(access.Create, d.object.Name)
	}
	before = w.rows[d.id]
	if err := w.p.Require(access.Update, d.object.Name); err != nil {
		return nil, nil, err
	}
	if before.trashed() {
		return nil, nil, errInTrash
	}
	if d.version != 0 && d.version != before.version {
		return nil, nil, fault.New(fault.StaleVersion, "The record has changed: it is at version %d, not %d.", before.version, d.version).
			Then("read %s", ref.ToRecord(d.id))
	}
	return before, before.next(w.now, w.p.Member.ID), nil
}

// apply patches r, and returns the old value of each attribute that changed.
func (r *row) apply(patch Values) Values {
	replaced := make(Values, len(patch))
	for name, value := range patch {
		old := r.data[name]
		if sameValue(old, value) {
			continue
		}
		if replaced[name] = old; value == nil {
			delete(r.data, name)
		} else {
			r.data[name] = value
		}
	}
	return replaced
}

// check holds a new version to the rules that span more than one value.
func (w *writer) check(r *row, replaced Values) error {
	size := 0
	for _, a := range r.object.stored() {
		value := r.data[a.Name]
		old, changed := replaced[a.Name]
		size += len(value)
		switch {
		case a.Required && value == nil && a.Type == Relation && !w.p.Knows(a.Target):
			if r.version == 1 {
				return access.Denied(access.Create, r.object.Name)
			}
		case a.Required && value == nil && (changed || r.version == 1):
			return fault.New(fault.ValueInvalid, "%s is required.", a.Name).Expecting("%s.", a.Form()).On(a.Name)
		case a.Type == Relation && changed && w.linksToTrash(value, old):
			return fault.New(fault.NotFound, "%s: that record is in the trash.", a.Name).Then("%s", errInTrash.Next).On(a.Name)
		}
	}
	if size > MaxRecordBytes {
		return fault.New(fault.TooLarge, "A record's values take at most %d bytes together.", MaxRecordBytes)
	}
	return nil
}
