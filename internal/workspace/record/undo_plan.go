package record

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Snag is why part of an undo cannot simply be done.
type Snag string

// The snags. Overwrite overrides the first three.
const (
	SnagEdited   Snag = "edited"    // someone has changed it since
	SnagLinked   Snag = "linked"    // others have linked to the record since
	SnagOccupied Snag = "occupied"  // others have hung something on the record
	SnagDenied   Snag = "denied"    // the principal lacks the right
	SnagInTrash  Snag = "in trash"  // the record is in the trash
	SnagTaken    Snag = "taken"     // another record has the unique value now
	SnagPurged   Snag = "purged"    // the linked record is gone for good
	SnagInvalid  Snag = "invalid"   // the attribute no longer accepts the value
	SnagRequired Snag = "required"  // the attribute may no longer be empty
	SnagTooLarge Snag = "too large" // the record would pass MaxRecordBytes
)

// Yields reports whether Overwrite overrides the snag.
func (s Snag) Yields() bool { return s == SnagEdited || s == SnagLinked || s == SnagOccupied }

// verdict is what becomes of one part of a plan.
type verdict struct {
	snag    Snag
	editor  *author
	applies bool
}

func (v *verdict) block(snag Snag) { *v = verdict{snag: snag} }

// plan is the undoing of one record.
type plan struct {
	verdict // of the move

	row    *row
	move   Move
	fields []*fieldPlan
	// lost is set if the scope changed an attribute that has been removed.
	lost bool
}

type fieldPlan struct {
	verdict

	attribute *Attribute
	to        jsontext.Value
	// hidden is set for a link that a merge moved where the principal cannot see it.
	hidden bool
}

// plan decides all that depends on the record alone.
func (u *undoer) plan(t *trail) *plan {
	r := t.row
	p := &plan{row: r}
	right, editor := access.Update, t.life.editor
	if wanted := t.life.want != nil; wanted && r.trashed() {
		p.move = MoveRestore
	} else if !wanted && !r.trashed() {
		p.move, right = MoveTrash, access.Delete
		if editor == nil {
			editor = t.worker
		}
	}
	switch {
	case p.move == "":
	case !u.p.Can(right, r.object.Name):
		p.block(SnagDenied)
	case editor != nil:
		p.verdict = verdict{SnagEdited, editor, u.request.Overwrite}
	case p.move == MoveTrash && t.relied != "":
		p.verdict = verdict{t.relied, nil, u.request.Overwrite}
	default:
		p.applies = true
	}
	// A record whose creation is undone keeps its last values, in case it is wanted back.
	if t.strands != nil && (!t.born || !p.endsInTrash()) {
		u.planFields(p, t)
	}
	return p
}

func (u *undoer) planFields(p *plan, t *trail) {
	r := p.row
	view, mayUpdate := r.object.seenBy(u.p), u.p.Can(access.Update, r.object.Name)
	for name, s := range t.strands {
		p.lost = p.lost || s.moved && u.merge == nil && r.object.Attribute(name) == nil && !sameValue(s.want, r.data[name])
	}
	for _, a := range r.object.stored() {
		s := t.strands[a.Name]
		if s == nil || sameValue(s.want, r.data[a.Name]) {
			continue
		}
		f := &fieldPlan{attribute: a, to: s.want, hidden: !u.shows(r) || view.Attribute(a.Name) == nil}
		refitted, misfit := a.refit(s.want)
		if misfit == nil {
			f.to = refitted
		}
		// A merge moves links whatever the rights on the records that hold them, and so does its undoing.
		switch merged := u.merge != nil; {
		case f.hidden && !merged:
			continue
		case !mayUpdate && !merged:
			f.block(SnagDenied)
		case r.trashed() && p.endsInTrash() && !merged:
			f.block(SnagInTrash)
		case s.want == nil && a.Required:
			f.block(SnagRequired)
		case misfit != nil:
			f.block(SnagInvalid)
		case s.editor != nil:
			f.verdict = verdict{SnagEdited, s.editor, u.request.Overwrite && mayUpdate && !f.hidden}
		default:
			f.applies = true
		}
		p.fields = append(p.fields, f)
	}
}

func (u *undoer) shows(r *row) bool {
	return r.object.removedAt == nil && u.p.Can(access.Read, r.object.Name)
}

func (p *plan) endsInTrash() bool {
	if p.applies {
		return p.move == MoveTrash
	}
	return p.row.trashed()
}

// dropDeadLinks keeps purged records out of the links that plans put back. One in the trash
// may come back, so it stays, unless a merge put it there: the link then goes where the merge took the others.
func (u *undoer) dropDeadLinks(plans []*plan) error {
	var fields []*fieldPlan
	ids := map[uuid.UUID]bool{}
	for _, p := range plans {
		for _, f := range p.fields {
			if f.attribute.IsLink() && f.to != nil && (f.applies || f.snag.Yields()) {
				fields = append(fields, f)
				for _, item := range itemsOf(f.to) {
					ids[decode[uuid.UUID](item)] = true
				}
			}
		}
	}
	found, err := u.lookUpNames(ids)
	if err != nil {
		return err
	}
	var trashed []uuid.UUID
	for id, thing := range found {
		if thing.trashed && (u.merge == nil || id != u.merge.from) {
			trashed = append(trashed, id)
		}
	}
	merged, err := u.heirsOf(trashed)
	if err != nil {
		return err
	}
	for _, f := range fields {
		kept := slices.DeleteFunc(itemsOf(f.to), func(item jsontext.Value) bool { return !u.fits(f.attribute, found[decode[uuid.UUID](item)]) })
		if len(kept) == 0 {
			f.block(SnagPurged)
		} else {
			f.to = f.attribute.join(merged.follow(kept))
		}
	}
	for _, p := range plans {
		p.fields = slices.DeleteFunc(p.fields, func(f *fieldPlan) bool { return sameValue(f.to, p.row.data[f.attribute.Name]) })
		p.holdToSize()
	}
	return nil
}

func (p *plan) holdToSize() {
	growth := 0
	for _, f := range p.fields {
		if f.applies {
			growth += len(f.to) - len(p.row.data[f.attribute.Name])
		}
	}
	if growth <= 0 {
		return
	}
	for _, a := range p.row.object.stored() {
		growth += len(p.row.data[a.Name])
	}
	for _, f := range p.fields {
		if f.applies && growth > MaxRecordBytes {
			f.block(SnagTooLarge)
		}
	}
}

// change returns what the plan does as it stands. Its after is nil if that is nothing.
func (p *plan) change(w *writer) change {
	patch := Values{}
	for _, f := range p.fields {
		if f.applies {
			patch[f.attribute.Name] = f.to
		}
	}
	if !p.applies && len(patch) == 0 {
		return change{}
	}
	c := change{action: actionUpdate, before: p.row, after: p.row.next(w.now, w.p.Member.ID)}
	if len(patch) > 0 {
		c.replaced = c.after.apply(patch)
	}
	if p.applies {
		if c.action, c.after.trashedAt = string(p.move), nil; p.move == MoveTrash {
			c.after.trashedAt = &w.now
		}
	}
	return c
}
