package task

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

const stepsShown = 50

// Choices are what a form offers for a task's fields.
type Choices struct {
	// Projects leaves out the archived ones.
	Projects []Project
}

// History is a task with one page of its story, newest first.
type History struct {
	Task
	Choices

	Steps []Step
	// Older is where the next page starts, or the nil id.
	Older uuid.UUID
}

// Step is a comment, a change or, with neither Content nor Changed, the task's creation.
type Step struct {
	Comment

	// Changed names the fields that went from Before to After.
	Changed       []string
	Before, After Fields
	// Undoable is set while those fields still hold what the change gave them.
	Undoable bool
}

// Choices returns the projects that p may give a task.
func (s *Service) Choices(ctx context.Context, p access.Principal) (choices Choices, err error) {
	if !mayRead(p) {
		return choices, denied(access.Read)
	}
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		queueProjects(batch, &choices.Projects, notArchived, p.Workspace.ID)
	})
	return choices, err
}

// History returns a task with the steps older than one, or with the latest if that is the nil id.
func (s *Service) History(ctx context.Context, p access.Principal, id, olderThan uuid.UUID) (History, error) {
	if !mayRead(p) {
		return History{}, denied(access.Read)
	}
	var (
		rd       reader
		r        row
		entries  []entry
		projects []Project
	)
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		rd = queueReader(batch, p, s.db.TenantSender(ctx, p.Workspace.ID), nil)
		rd.queueRow(batch, id, "", &r)
		queueProjects(batch, &projects, `true`, p.Workspace.ID)
		rd.queueEntries(batch, &entries, selectEntries+` AND e.task_id = $2 AND e.id < $3 ORDER BY e.id DESC LIMIT $4`,
			p.Workspace.ID, id, cmp.Or(olderThan, uuid.Max), stepsShown+1)
	})
	if err != nil {
		return History{}, err
	}
	h, names := History{Task: rd.task(r)}, map[uuid.UUID]string{}
	for _, project := range projects {
		if names[project.ID] = project.Name; !project.Archived {
			h.Projects = append(h.Projects, project)
		}
	}
	if len(entries) > stepsShown {
		entries, h.Older = entries[:stepsShown], entries[stepsShown-1].ID
	}
	for _, e := range entries {
		step := Step{Comment: rd.comment(e)}
		if e.Before != nil {
			step.Changed, step.Undoable = e.Before.differences(*e.After), e.stands(r.State)
			step.Before, step.After = rd.fields(*e.Before, names[e.Before.Project]), rd.fields(*e.After, names[e.After.Project])
		}
		h.Steps = append(h.Steps, step)
	}
	return h, nil
}

// stands reports whether no field that e changed has another value now.
func (e entry) stands(now state) bool {
	since := e.After.differences(now)
	return !slices.ContainsFunc(e.Before.differences(*e.After), func(field string) bool { return slices.Contains(since, field) })
}

// Undo puts back the fields that one change set, as a new change, and leaves the others as they are now.
func (s *Service) Undo(ctx context.Context, p access.Principal, id, change uuid.UUID) error {
	return s.edit(ctx, p, id, nil, func(w *writer) error {
		e, err := w.entry(change, func(e entry) bool { return e.Before != nil })
		if err != nil {
			return err
		}
		if !e.stands(w.row.State) {
			return fault.New(fault.Conflict, "That has been changed again since. Edit the task instead.")
		}
		next, from, to := w.row.State, e.Before, e.After
		revert(&next.Title, from.Title, to.Title)
		revert(&next.Description, from.Description, to.Description)
		revert(&next.Status, from.Status, to.Status)
		revert(&next.Priority, from.Priority, to.Priority)
		revert(&next.Due, from.Due, to.Due)
		revert(&next.Project, from.Project, to.Project)
		revert(&next.Assignee, from.Assignee, to.Assignee)
		return w.save(next)
	})
}

func revert[T comparable](field *T, from, to T) {
	if from != to {
		*field = from
	}
}
