package record

import (
	"maps"

	"github.com/go-json-experiment/json/jsontext"
)

// strand follows one value back through a record's changes, undoing those in scope.
type strand struct {
	// want is the value with the changes so far undone.
	want jsontext.Value
	// other is the newest change from outside the scope since want last moved.
	other *pastChange
	// editor is who changed the value after the scope did. Reaching want then overwrites their work.
	editor *author

	moved, stopped bool
}

func (s *strand) noteOther(c pastChange) {
	if s.other == nil {
		c.before = nil
		s.other = &c
	}
}

// undo takes back a change in scope from before to after.
func (s *strand) undo(before, after jsontext.Value) {
	// A value that an undo put back is the change's own again. One that a person typed is theirs.
	intact := sameValue(s.want, after) && (s.other == nil || s.other.kind == UndoBatch || s.other.kind == UnmergeBatch)
	switch {
	case s.stopped:
	case intact:
		s.want, s.other, s.moved = before, nil, true
	case sameValue(s.want, before): // undone already
	case s.moved || s.other == nil:
		s.stopped = true // what someone wrote between two changes in scope is what comes back
	default:
		s.want, s.editor, s.other, s.moved = before, &s.other.by, nil, true
	}
}

// trail follows a whole record back. It holds a few values for each attribute, however long the history.
type trail struct {
	row *row
	// values are the record's just after the change being read.
	values  Values
	strands map[string]*strand
	// life follows whether the record is outside the trash.
	life strand
	// born is set if the scope created the record.
	born bool
	// relied is how others rely on the record without having changed it, if they do.
	relied Snag
	// undisturbed holds what each value was before others first changed it.
	undisturbed Values
	// worker is who has changed the record's values since the scope brought it, if anyone.
	worker *author
	// latest is the last of the others to change a value, and merger one who merged another record into this.
	latest, merger *author
}

var alive = jsontext.Value("true")

func newTrail(r *row) *trail {
	t := &trail{row: r, values: r.data}
	if !r.trashed() {
		t.life.want = alive
	}
	return t
}

func (t *trail) strand(name string) *strand {
	if t.strands[name] == nil {
		t.strands[name] = &strand{want: t.row.data[name]}
	}
	return t.strands[name]
}

// step reads the next older change.
func (t *trail) step(c pastChange, inScope bool) {
	if len(c.before) > 0 && t.strands == nil {
		t.values, t.strands, t.undisturbed = maps.Clone(t.values), map[string]*strand{}, Values{}
	}
	if inScope {
		t.undo(c)
	} else {
		t.noteOther(c)
	}
	maps.Copy(t.values, c.before)
}

func (t *trail) noteOther(c pastChange) {
	switch c.action {
	case actionTrash, actionRestore:
		t.life.noteOther(c)
	case actionMerge:
		t.merger = new(c.by)
	}
	for name, before := range c.before {
		t.strand(name).noteOther(c)
		t.undisturbed[name] = before
		if t.latest == nil {
			t.latest = new(c.by)
		}
	}
}

func (t *trail) undo(c pastChange) {
	switch c.action {
	case actionTrash:
		t.life.undo(alive, nil)
	case actionCreate, actionRestore:
		t.life.undo(nil, alive)
		if t.born, t.worker = c.action == actionCreate, t.merger; t.disturbed() {
			t.worker = t.latest
		}
	}
	if c.at.Equal(t.row.createdAt) {
		return // an import that links its own rows does so in a second change
	}
	for name, before := range c.before {
		t.strand(name).undo(before, t.values[name])
	}
}

// disturbed reports whether the work of others would remain in the record once the scope's is undone.
func (t *trail) disturbed() bool {
	for name, before := range t.undisturbed {
		remains := t.strands[name].want
		if t.strands[name].editor != nil {
			remains = t.row.data[name]
		}
		if !sameValue(before, remains) {
			return true
		}
	}
	return false
}
