package record

import (
	"slices"

	"github.com/google/uuid"
)

// claims returns the unique values that the plan would give its record, beyond those that it holds.
func (p *plan) claims(w *writer) []uniqueValue {
	if p.endsInTrash() {
		return nil
	}
	held := p.row.heldValues()
	return slices.DeleteFunc(p.change(w).after.heldValues(), func(value uniqueValue) bool { return slices.Contains(held, value) })
}

// settleClaims blocks each claim to a value that another record will still hold when all the
// plans are applied. Records may hand values to each other, in a chain or a ring. A blocked claim
// leaves its record with its present value, which may block the next.
func (u *undoer) settleClaims(plans []*plan) error {
	var wanted []uniqueValue
	for _, p := range plans {
		wanted = append(wanted, p.claims(u.writer)...)
	}
	if err := u.findHolders(wanted); err != nil {
		return err
	}
	for blocked := true; blocked; {
		blocked = false
		released, granted := u.releasedBy(plans), map[uniqueValue]bool{}
		for _, p := range plans {
			taken := func(value uniqueValue) bool {
				return granted[value] || u.holders[value] != uuid.Nil && !released[value]
			}
			for _, value := range p.claims(u.writer) {
				if taken(value) {
					p.yield(value.attribute)
					blocked = true
				}
			}
			for _, value := range p.claims(u.writer) {
				granted[value] = true
			}
		}
	}
	return nil
}

func (u *undoer) releasedBy(plans []*plan) map[uniqueValue]bool {
	released := map[uniqueValue]bool{}
	for _, p := range plans {
		if after := p.change(u.writer).after; after != nil {
			kept := after.heldValues()
			for _, value := range p.row.heldValues() {
				released[value] = !slices.Contains(kept, value)
			}
		}
	}
	return released
}

// yield gives up a claim to a's value. A record that cannot have its own value back stays in the trash.
func (p *plan) yield(a *Attribute) {
	for _, f := range p.fields {
		if f.attribute == a && f.applies {
			f.block(SnagTaken)
			return
		}
	}
	p.block(SnagTaken)
	for _, f := range p.fields {
		f.block(SnagInTrash)
	}
}

// recordTogether is record for changes whose unique values are settled among them.
func (w *writer) recordTogether(changes ...change) {
	for _, c := range changes {
		w.rows[c.after.id] = c.after
		for _, value := range c.after.heldValues() {
			w.holders[value] = c.after.id
		}
	}
	w.changes = append(w.changes, changes...)
}
