package task

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/tenant/idempotency"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// Patch gives fields their values, as a person writes them. A nil or zero field is left
// alone, and a pointer to "" empties one. A project or an assignee is an id or a name.
type Patch struct {
	Title, Description, Project, Assignee, Due *string
	Priority                                   Priority
	Status                                     Status
	// CreateProject makes the project, if none has that name.
	CreateProject bool
	// Version, unless 0, refuses a task that has changed since it was read.
	Version int
}

// Create makes a task, which needs only a title, and announces it.
func (s *Service) Create(ctx context.Context, p access.Principal, patch Patch, idempotencyKey string) (made Task, err error) {
	if !MayWrite(p) {
		return Task{}, denied(access.Create)
	}
	patch.Title, patch.Status = cmp.Or(patch.Title, new("")), Open
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		w := &writer{tx: tx}
		if err := tx.Batch(func(batch *pgx.Batch) { w.reader = queueReader(batch, p, tx.Batch, patch.Assignee) }); err != nil {
			return err
		}
		first, _, err := idempotency.Once(tx, p, idempotencyKey, patch, func() (row, error) {
			w.row = row{ID: db.NewID(), Creator: p.Member.ID, CreatedAt: db.Now(), State: state{Status: Open, Priority: Medium}}
			next, err := w.patched(patch)
			if err == nil {
				err = w.save(next)
			}
			return w.row, err
		})
		if err == nil {
			err = w.people.Recall(first.State.Assignee) // a repeat may come after they were renamed
		}
		if made = w.task(first); !mayRead(p) {
			made.Project.Name = ""
		}
		return err
	})
	return made, err
}

// Update changes a task. One that changes nothing leaves no trace, so completing a task
// twice announces it once. A caller who may not read tasks learns only the status that it set.
func (s *Service) Update(ctx context.Context, p access.Principal, id uuid.UUID, patch Patch) (changed Task, err error) {
	err = s.edit(ctx, p, id, patch.Assignee, func(w *writer) error {
		if patch.Version != 0 && patch.Version != w.row.Version {
			return fault.New(fault.StaleVersion, "This task changed while you were editing it. Look at its history, then save again to keep your version.")
		}
		next, err := w.patched(patch)
		if err == nil {
			err = w.save(next)
		}
		if changed = w.task(w.row); !mayRead(p) {
			changed = Task{ID: id, Fields: Fields{Status: patch.Status}}
		}
		return err
	})
	return changed, err
}

// Delete erases a task and its story. See MayDelete.
func (s *Service) Delete(ctx context.Context, p access.Principal, id uuid.UUID) error {
	return s.edit(ctx, p, id, nil, func(w *writer) error {
		if !MayDelete(p, w.row.Creator) {
			return denied(access.Delete)
		}
		return w.commit("task.delete", func(batch *pgx.Batch) {
			batch.Queue(`DELETE FROM tasks WHERE workspace_id = $1 AND id = $2`, p.Workspace.ID, id)
			search.Remove(batch, p.Workspace.ID, id)
		})
	})
}

// writer changes one task, which its transaction holds.
type writer struct {
	reader

	tx  *db.Tx
	row row
}

func (s *Service) edit(ctx context.Context, p access.Principal, id uuid.UUID, assignee *string, change func(*writer) error) error {
	if !MayWrite(p) {
		return denied(access.Update)
	}
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		w := &writer{tx: tx}
		err := tx.Batch(func(batch *pgx.Batch) {
			w.reader = queueReader(batch, p, tx.Batch, assignee)
			w.queueRow(batch, id, "FOR UPDATE", &w.row)
		})
		if err != nil {
			return err
		}
		return change(w)
	})
}

func (w *writer) patched(patch Patch) (next state, err error) {
	next = w.row.State
	err = cmp.Or(
		set(&next.Title, patch.Title, func(text string) (string, error) { return label.Line(FieldTitle, text, MaxTitle) }),
		set(&next.Description, patch.Description, func(text string) (string, error) { return label.Text(FieldDescription, text, MaxDescription) }),
		set(&next.Due, patch.Due, func(text string) (Due, error) { return parseDue(FieldDue, text, w.zone()) }),
		set(&next.Assignee, patch.Assignee, w.assignee),
		choose(&next.Priority, FieldPriority, patch.Priority, Priorities()),
		choose(&next.Status, FieldStatus, patch.Status, []Status{Open, Completed}),
		set(&next.Project, patch.Project, func(name string) (uuid.UUID, error) { return w.project(name, patch.CreateProject) }),
	)
	return next, err
}

func set[T any](field *T, given *string, parse func(string) (T, error)) (err error) {
	if given != nil {
		*field, err = parse(strings.TrimSpace(*given))
	}
	return err
}

func choose[T ~string](field *T, name string, given T, options []T) error {
	if given == "" {
		return nil
	}
	if *field = T(strings.ToUpper(string(given))); !slices.Contains(options, *field) {
		return fault.New(fault.ValueInvalid, "There is no %s %.40q.", name, given).Expecting("one of %v.", options).On(name)
	}
	return nil
}

// assignee lets someone who has left keep the task, but gives them no new one.
func (w *writer) assignee(name string) (uuid.UUID, error) {
	if name == "" {
		return uuid.Nil, nil
	}
	person, err := w.people.FindEver(FieldAssignee, name)
	if err == nil && person.ID != w.row.State.Assignee {
		person, err = w.people.Find(FieldAssignee, name)
	}
	return person.ID, err
}

// project likewise lets an archived project keep the task.
func (w *writer) project(name string, create bool) (uuid.UUID, error) {
	if name == "" {
		w.row.ProjectName = ""
		return uuid.Nil, nil
	}
	if named, err := ref.Parse(name); err == nil && named.Kind == ref.Record {
		return uuid.Nil, fault.New(fault.WrongKind, "%s: a project of tasks is not a record. Give its own id or name.", FieldProject).On(FieldProject).Then("tasks_list_tasks")
	}
	var lookUp projectLookUp
	err := w.tx.Batch(func(batch *pgx.Batch) {
		if create {
			queueProjectLock(batch, w.p)
		}
		lookUp.queue(batch, w.p, name)
	})
	if err != nil {
		return uuid.Nil, err
	}
	project, err := lookUp.result(w.p, name)
	switch {
	case err != nil && create && uuid.Validate(name) != nil:
		project, err = saveProject(w.tx, w.p, FieldProject, Project{ID: db.NewID(), Name: name})
	case project.Archived && project.ID != w.row.State.Project:
		err = fault.New(fault.Conflict, "That project is archived, and takes no more tasks.").On(FieldProject)
	}
	w.row.ProjectName = project.Name
	return project.ID, err
}

// save stores the task's next state with its entry, its words, its events and its audit row.
func (w *writer) save(next state) error {
	before, isNew, now := w.row.State, w.row.Version == 0, db.Now()
	changed := before.differences(next)
	if len(changed) == 0 {
		return nil
	}
	w.row.State = next
	w.row.Version++

	action, announced := "task.update", event.Change{Ref: refOf(w.row.ID), Version: w.row.Version}
	var events []event.Event
	switch {
	case isNew:
		action, events = "task.create", append(events, event.New(w.p, event.TaskCreated, announced))
	case next.Status == Completed && before.Status == Open:
		action, events, w.row.CompletedAt = "task.complete", append(events, event.New(w.p, event.TaskCompleted, announced)), now
	case next.Status == Open && before.Status == Completed:
		action, w.row.CompletedAt = "task.reopen", time.Time{}
	}
	return w.commit(action, func(batch *pgx.Batch) {
		w.row.queueSave(batch, w.p.Workspace.ID, now)
		if slices.Contains(changed, FieldTitle) || slices.Contains(changed, FieldDescription) {
			w.row.queueIndex(batch, w.p.Workspace.ID)
		}
		w.queueChange(batch, before, isNew)
	}, events...)
}

func (w *writer) commit(action string, queue func(*pgx.Batch), events ...event.Event) error {
	if err := event.EmitWith(w.tx, queue, events...); err != nil {
		return fmt.Errorf("%s: %w", action, err)
	}
	return audit.Append(w.tx, w.p, audit.Change{Action: action, Targets: []string{refOf(w.row.ID)}})
}
