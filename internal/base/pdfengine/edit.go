package pdfengine

import (
	"context"
	"slices"

	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
	"github.com/postern-mcp/postern/internal/base/pdfengine/typeset"
)

// Edit is changes to a form, and perhaps a signature after them. Even an empty one settles the form.
type Edit struct {
	Changes []acroform.Change
	Stamp   *acroform.Stamp
}

// Edited is the outcome of an Edit. If it has Problems, it has nothing else.
type Edited struct {
	// Problems say why changes were refused, by their index. The stamp's comes after the last.
	Problems map[int]string
	// Update is the bytes to append to the file.
	Update []byte
	// Fields are read back from the updated file, and have no labels.
	Fields []acroform.Field
	// Stamp is where the stamp is, and Gap the offset in Update at which its seal goes.
	Stamp acroform.Spot
	Gap   int
}

// Edit changes a PDF that Inspect has taken, and looks at the result.
func (p *Pool) Edit(ctx context.Context, pdf []byte, edit Edit, view View) (Edited, Sight, error) {
	res, err := p.do(ctx, request{PDF: pdf, Edit: &edit, View: view})
	return res.Edited, res.Sight, err
}

// apply also returns the updated file, unless there are problems.
func (e Edit) apply(pdf []byte, fonts *typeset.Library) (done Edited, updated []byte, err error) {
	form, err := acroform.Read(pdf, fonts)
	if err != nil {
		return done, nil, err
	}
	form.Settle()
	problems := map[int]string{}
	for i, change := range e.Changes {
		if err := form.Apply(change); err != nil {
			problems[i] = err.Error()
		}
	}
	if e.Stamp != nil {
		if done.Stamp, err = form.Sign(*e.Stamp); err != nil {
			problems[len(e.Changes)] = err.Error()
		}
	}
	if len(problems) > 0 {
		return Edited{Problems: problems}, nil, nil
	}
	if done.Update, err = form.Update(); err != nil {
		return done, nil, err
	}
	if e.Stamp != nil {
		done.Gap = acroform.LeaveGap(len(pdf), done.Update, e.Stamp.Room)
	}
	updated = slices.Concat(pdf, done.Update)
	if form, err = acroform.Read(updated, fonts); err != nil {
		return done, nil, err
	}
	done.Fields = form.Fields()
	return done, updated, nil
}
