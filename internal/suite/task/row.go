package task

import (
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// state is Fields as they are stored. Its JSON is a stored format.
type state struct {
	Title       string    `json:"title"`
	Description string    `json:"description,omitzero"`
	Status      Status    `json:"status"`
	Priority    Priority  `json:"priority"`
	Due         Due       `json:"due,omitzero"`
	Project     uuid.UUID `json:"project,omitzero"`
	Assignee    uuid.UUID `json:"assignee,omitzero"`
}

// differences names the fields in which s and other differ.
func (s state) differences(other state) (fields []string) {
	note := func(field string, differs bool) {
		if differs {
			fields = append(fields, field)
		}
	}
	note(FieldStatus, s.Status != other.Status)
	note(FieldTitle, s.Title != other.Title)
	note(FieldProject, s.Project != other.Project)
	note(FieldAssignee, s.Assignee != other.Assignee)
	note(FieldPriority, s.Priority != other.Priority)
	note(FieldDue, s.Due.String() != other.Due.String())
	note(FieldDescription, s.Description != other.Description)
	return fields
}

// row is a stored task. Its JSON is the first result that an idempotency key keeps.
type row struct {
	ID, Creator            uuid.UUID
	State                  state
	ProjectName            string
	CreatedAt, CompletedAt time.Time
	Comments, Version      int
	Place                  int64
}

// The project's name is a subquery, so that no join can draw a plan away from a list's index.
var selectRows = `
SELECT t.id, t.creator_id, t.title, t.description, t.priority, t.due_at, t.due_timed, t.project_id, t.assignee_id,
       coalesce((SELECT p.name FROM task_projects p WHERE p.workspace_id = $1 AND p.id = t.project_id), ''),
       t.created_at, t.completed_at, t.comments, t.version, t.place, ` + people.Column(`ARRAY[t.creator_id, t.assignee_id]`) + `
FROM tasks t WHERE t.workspace_id = $1`

func (rd reader) scanRow(from pgx.CollectableRow) (r row, err error) {
	var priority int
	var due, completed pgtype.Timestamptz
	var named people.Named
	s := &r.State
	err = from.Scan(&r.ID, &r.Creator, &s.Title, &s.Description, &priority, &due, &s.Due.Timed, &s.Project, &s.Assignee,
		&r.ProjectName, &r.CreatedAt, &completed, &r.Comments, &r.Version, &r.Place, &named)
	rd.people.Learn(named)
	s.Priority, s.Due.At, s.Status, r.CompletedAt = Priorities()[priority], due.Time, Open, completed.Time
	if completed.Valid {
		s.Status = Completed
	}
	return r, err
}

// queueRow reads one task, or fails the batch with errNoTask. A suffix may lock it.
func (rd reader) queueRow(batch *pgx.Batch, id uuid.UUID, suffix string, into *row) {
	batch.Queue(selectRows+` AND t.id = $2 `+suffix, rd.p.Workspace.ID, id).Query(func(rows pgx.Rows) (err error) {
		if *into, err = pgx.CollectOneRow(rows, rd.scanRow); db.IsNoRows(err) {
			return errNoTask
		}
		return err
	})
}

func (r row) queueSave(batch *pgx.Batch, workspace uuid.UUID, now time.Time) {
	nullable := func(t time.Time) pgtype.Timestamptz { return pgtype.Timestamptz{Time: t, Valid: !t.IsZero()} }
	s := r.State
	batch.Queue(`
		INSERT INTO tasks (workspace_id, id, project_id, assignee_id, creator_id, title, description, priority, due_at, due_timed, completed_at, version, created_at, updated_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $13)
		ON CONFLICT (workspace_id, id) DO UPDATE SET project_id = $3, assignee_id = $4, title = $6, description = $7, priority = $8,
		    due_at = $9, due_timed = $10, completed_at = $11, version = $12, updated_at = $13`,
		workspace, r.ID, db.NullID(s.Project), db.NullID(s.Assignee), db.NullID(r.Creator), s.Title, s.Description,
		slices.Index(Priorities(), s.Priority), nullable(s.Due.At), s.Due.Timed, nullable(r.CompletedAt), r.Version, now)
}

// shelf is the container of every task in the search index. It is a stored format.
var shelf = uuid.UUID{'t', 'a', 's', 'k', 's'}

func (r row) queueIndex(batch *pgx.Batch, workspace uuid.UUID) {
	search.Replace(batch, workspace, []search.Entry{{ID: r.ID, Container: shelf, Title: r.State.Title, Aliases: []string{r.State.Description}}})
}

// reader shows stored tasks to one caller. It is ready once its batch has run.
type reader struct {
	p        access.Principal
	people   *people.Directory
	profiles map[uuid.UUID]profile.Profile
}

// queueReader also looks up the assignee that the work is given, if any.
func queueReader(batch *pgx.Batch, p access.Principal, send db.Sender, assignee *string) reader {
	rd := reader{p: p, people: people.For(p, send), profiles: profile.Queue(batch, p.Member.ID)}
	if assignee != nil {
		rd.people.Queue(batch, *assignee)
	}
	return rd
}

func (rd reader) zone() *time.Location { return rd.profiles[rd.p.Member.ID].Zone }

func (rd reader) local(t time.Time) time.Time { return t.Truncate(time.Second).In(rd.zone()) }

func (rd reader) fields(s state, projectName string) Fields {
	return Fields{
		Title: s.Title, Description: s.Description, Status: s.Status, Priority: s.Priority, Due: s.Due.in(rd.zone()),
		Project: Project{ID: s.Project, Name: projectName}, Assignee: rd.people.Mention(s.Assignee),
	}
}

func (rd reader) task(r row) Task {
	return Task{
		ID: r.ID, Fields: rd.fields(r.State, r.ProjectName), Overdue: r.State.Status == Open && r.State.Due.passed(rd.local(time.Now())),
		CreatedBy: rd.people.Mention(r.Creator), CreatedAt: rd.local(r.CreatedAt), CompletedAt: rd.local(r.CompletedAt),
		CommentCount: r.Comments, Version: r.Version,
	}
}
