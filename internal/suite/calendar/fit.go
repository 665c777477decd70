package calendar

import (
	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/suite/people"
)

const listedDescription = 300

func (e *Entry) cutDescription() {
	short := label.Clip(e.Description, listedDescription)
	e.Description, e.DescriptionCut = short, short != e.Description
}

func (e *Entry) omitNames() { e.Attendees, e.NamesOmitted = people.Unnamed(e.Attendees), true }

// overflows reports whether a result is too large. Only an assistant's has a size to keep to.
func overflows[Result any](v *Visit, result Result) bool {
	return v.p.Credential != nil && cursor.Size(result) > cursor.Budget
}

func (v *Visit) fitEntry(e *Entry) {
	if len(e.Attendees) > 0 && overflows(v, e) {
		e.omitNames()
	}
}

// fitOutcome gives up the description first, which a list of the one event has whole.
func (v *Visit) fitOutcome(o Outcome) Outcome {
	if overflows(v, o) {
		o.cutDescription()
	}
	if overflows(v, o) {
		o.omitNames()
		o.Conflicts = people.Unnamed(o.Conflicts)
	}
	return o
}
