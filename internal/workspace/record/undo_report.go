package record

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
)

// MaxSteps is the most records in each list of a Reversal.
const MaxSteps = 50

// Reversal is what an undo does, or would do, as far as its principal may read.
type Reversal struct {
	// Tally counts the records that change.
	Tally

	// Scope is the one asked for, or the whole merge if it named a part of one.
	Scope Scope
	// Kind, By and At describe the changes that are undone. Subject is their record, if they are about one.
	Kind    BatchKind
	By      *Actor
	At      time.Time
	Subject *Subject
	// Obstacle, unless empty, says why nothing can be undone.
	Obstacle string

	// Clean, Contested and Blocked hold the records with no snag, with one
	// that Overwrite overrides, and with only others. No record is in two.
	Clean, Contested, Blocked Steps
	// Deeds are the first of what a credential did to things that hang on records. DeedCount is how many are undone.
	Deeds     []DeedStep
	DeedCount int

	// Seal stands for all of the above, beyond the first MaxSteps too.
	Seal string
}

// Possible reports whether the undo changes anything.
func (r Reversal) Possible() bool {
	return r.Obstacle == "" && (r.Total()+r.DeedCount > 0 || r.Kind == MergeBatch)
}

// Subject names a record.
type Subject struct {
	ID      uuid.UUID
	Object  *Object
	Title   string
	Trashed bool
}

// Steps are the first of Count records.
type Steps struct {
	First []Step
	Count int
}

// Step is the undoing of one record.
type Step struct {
	Subject
	// Fate is that of the Move, if there is one.
	Fate

	Move   Move
	Fields []FieldStep
	// Lost is set if an attribute that the changes touched has been removed since.
	Lost bool
}

// FieldStep is the undoing of one value: from what it is now, to what it was.
type FieldStep struct {
	*Diff
	Fate
}

// Fate is what becomes of one part of an undo.
type Fate struct {
	Applies bool
	Snag    Snag
	// Editor is who is behind SnagEdited.
	Editor *Actor
}

func (w *writer) subjectOf(r *row) Subject {
	return Subject{ID: r.id, Object: r.object.seenBy(w.p), Title: r.title(), Trashed: r.trashed()}
}

// report adds a settled plan to the result and its seal.
func (u *undoer) report(p *plan) {
	if u.merge != nil && p.row.id == u.merge.from && p.endsInTrash() {
		u.result.Obstacle = "The merged record cannot come back. " + unmergeObstacles[p.snag]
	}
	fields := slices.DeleteFunc(slices.Clone(p.fields), func(f *fieldPlan) bool { return f.hidden })
	if p.move == "" && len(fields) == 0 && !p.lost || !u.shows(p.row) {
		return
	}
	u.sealPlan(p, fields)

	changes, contested, blocked := p.applies, p.snag.Yields(), p.snag != "" || p.lost
	for _, f := range fields {
		changes, contested, blocked = changes || f.applies, contested || f.snag.Yields(), blocked || f.snag != ""
	}
	if changes {
		action := actionUpdate
		if p.applies {
			action = string(p.move)
		}
		u.result.add(action)
		u.objects[p.row.object.Name] = true
	}
	steps := &u.result.Clean
	if contested {
		steps = &u.result.Contested
	} else if blocked {
		steps = &u.result.Blocked
	}
	if steps.Count++; steps.Count > MaxSteps {
		return
	}
	step := Step{Subject: u.subjectOf(p.row), Fate: u.fateOf(p.verdict), Move: p.move, Lost: p.lost}
	for _, f := range fields {
		step.Fields = append(step.Fields, FieldStep{u.names.diff(f.attribute, p.row.data[f.attribute.Name], f.to), u.fateOf(f.verdict)})
	}
	steps.First = append(steps.First, step)
}

// sealPlan leaves out the record's version where it can, so that an edit which the undo does not touch does not stop it.
func (u *undoer) sealPlan(p *plan, fields []*fieldPlan) {
	line := fmt.Appendf(nil, "\n%s %s %s %t", p.row.id, p.move, p.snag, p.applies)
	if p.applies && p.snag != "" {
		line = fmt.Append(line, " ", p.row.version)
	}
	for _, f := range fields {
		if line = fmt.Appendf(line, " %s %s %t", f.attribute.Name, f.snag, f.applies); f.applies {
			line = fmt.Appendf(line, " %q %q", p.row.data[f.attribute.Name], f.to)
		}
	}
	u.seal.Write(line)
}

func (u *undoer) fateOf(v verdict) Fate {
	fate := Fate{Applies: v.applies, Snag: v.snag}
	if v.editor != nil {
		fate.Editor = u.names.actor(*v.editor)
	}
	return fate
}
