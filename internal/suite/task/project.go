package task

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// MaxProjects bounds those that are not archived, so that one answer can name them all.
const MaxProjects = 100

// Project is a named group of tasks. An archived one keeps its tasks and takes no more.
type Project struct {
	ID       uuid.UUID `json:"id"`
	Name     string    `json:"name,omitzero"`
	Archived bool      `json:"-"`
}

// Projects returns every project by name, with the archived ones last.
func (s *Service) Projects(ctx context.Context, p access.Principal) (projects []Project, err error) {
	if !mayRead(p) {
		return nil, denied(access.Read)
	}
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) { queueProjects(batch, &projects, `true`, p.Workspace.ID) })
	return projects, err
}

// CreateProject adds a project, whose name no other may have.
func (s *Service) CreateProject(ctx context.Context, p access.Principal, name string) (made Project, err error) {
	err = s.amendProjects(ctx, p, "project.create", func(tx *db.Tx) (uuid.UUID, error) {
		made, err = saveProject(tx, p, FieldName, Project{ID: db.NewID(), Name: name})
		return made.ID, err
	})
	return made, err
}

// RenameProject gives a project another name.
func (s *Service) RenameProject(ctx context.Context, p access.Principal, id uuid.UUID, name string) error {
	return s.changeProject(ctx, p, "project.rename", id, func(project *Project) { project.Name = name })
}

// ArchiveProject takes a project out of the lists of projects.
func (s *Service) ArchiveProject(ctx context.Context, p access.Principal, id uuid.UUID) error {
	return s.changeProject(ctx, p, "project.archive", id, func(project *Project) { project.Archived = true })
}

// RestoreProject undoes ArchiveProject.
func (s *Service) RestoreProject(ctx context.Context, p access.Principal, id uuid.UUID) error {
	return s.changeProject(ctx, p, "project.restore", id, func(project *Project) { project.Archived = false })
}

func (s *Service) changeProject(ctx context.Context, p access.Principal, action string, id uuid.UUID, change func(*Project)) error {
	return s.amendProjects(ctx, p, action, func(tx *db.Tx) (uuid.UUID, error) {
		var found []Project
		if err := tx.Batch(func(batch *pgx.Batch) { queueProjects(batch, &found, `id = $2`, p.Workspace.ID, id) }); err != nil {
			return id, err
		}
		if len(found) == 0 {
			return id, fault.New(fault.NotFound, "There is no such project.")
		}
		change(&found[0])
		_, err := saveProject(tx, p, FieldName, found[0])
		return id, err
	})
}

func (s *Service) amendProjects(ctx context.Context, p access.Principal, action string, amend func(*db.Tx) (uuid.UUID, error)) error {
	if !MayWrite(p) {
		return denied(access.Update)
	}
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		if err := tx.Batch(func(batch *pgx.Batch) { queueProjectLock(batch, p) }); err != nil {
			return err
		}
		id, err := amend(tx)
		if err != nil {
			return err
		}
		return audit.Append(tx, p, audit.Change{Action: action, Targets: []string{"project:" + id.String()}})
	})
}

// queueProjectLock makes changes to a workspace's projects take turns, so that
// simultaneous tasks for a new project make it once, and MaxProjects holds.
func queueProjectLock(batch *pgx.Batch, p access.Principal) {
	batch.Queue(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "projects "+p.Workspace.ID.String())
}

// saveProject needs the lock. A refusal blames field.
func saveProject(tx *db.Tx, p access.Principal, field string, project Project) (_ Project, err error) {
	if project.Name, err = label.Clean(field, project.Name); err != nil {
		return Project{}, err
	}
	var active []Project
	err = tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`INSERT INTO task_projects VALUES ($1, $2, $3, $4, $5) ON CONFLICT (workspace_id, id) DO UPDATE SET name = $3, folded_name = $4, archived = $5`,
			p.Workspace.ID, project.ID, project.Name, search.Fold(project.Name), project.Archived)
		queueProjects(batch, &active, notArchived, p.Workspace.ID)
	})
	switch {
	case db.IsDuplicate(err):
		return Project{}, fault.New(fault.Duplicate, "There is already a project called %q.", project.Name).On(field)
	case err != nil:
		return Project{}, fmt.Errorf("save a project: %w", err)
	case len(active) > MaxProjects:
		return Project{}, fault.New(fault.TooLarge, "A workspace has at most %d projects. Archive one first.", MaxProjects).On(field)
	}
	return project, nil
}

const notArchived = `NOT archived`

func queueProjects(batch *pgx.Batch, into *[]Project, condition string, args ...any) {
	batch.Queue(`SELECT id, name, archived FROM task_projects WHERE workspace_id = $1 AND (`+condition+`) ORDER BY archived, folded_name`, args...).
		Query(func(rows pgx.Rows) (err error) {
			*into, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Project])
			return err
		})
}

// projectLookUp finds a project by its id or name.
type projectLookUp struct{ found, active []Project }

func (l *projectLookUp) queue(batch *pgx.Batch, p access.Principal, name string) {
	queueProjects(batch, &l.active, notArchived, p.Workspace.ID)
	if id, err := uuid.Parse(name); err == nil {
		queueProjects(batch, &l.found, `id = $2`, p.Workspace.ID, id)
	} else if name, err := label.Clean(FieldProject, name); err == nil {
		queueProjects(batch, &l.found, `folded_name = $2`, p.Workspace.ID, search.Fold(name))
	}
}

func (l *projectLookUp) result(p access.Principal, name string) (Project, error) {
	if len(l.found) > 0 {
		return l.found[0], nil
	}
	refusal := fault.New(fault.NotFound, "%s: there is no project with that id.", FieldProject).On(FieldProject)
	if uuid.Validate(name) != nil {
		refusal.Message = fmt.Sprintf("%s: there is no project called %.80q.", FieldProject, name)
		if MayWrite(p) {
			refusal.Next = "tasks_create_task or tasks_update_task with createProject, to make it"
		}
	}
	if !mayRead(p) || len(l.active) == 0 {
		return Project{}, refusal
	}
	names := make([]string, len(l.active))
	for i, project := range l.active {
		names[i] = fmt.Sprintf("%q", project.Name)
	}
	return Project{}, refusal.Expecting("the id or name of one of: %s.", strings.Join(names, ", "))
}
