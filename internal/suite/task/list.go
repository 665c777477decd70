package task

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/suite/when"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// None is the project or assignee that asks for the tasks that have none.
const None = "none"

const (
	// triedFirst is how many tasks a search by words reads in the list's order, before it turns to the index.
	triedFirst = 500

	listedComments = 3
	listedText     = 300

	// The column tasks.place has these two in its definition.
	firstCompletedPlace = 1 << 50
	placesEachSecond    = 4
)

// Query asks for one page of the tasks that pass every filter.
type Query struct {
	// Project and Assignee are ids, names or None.
	Project, Assignee string
	Status            Status
	// Words must each start a word of the title or the description.
	Words string
	// DueBy keeps the open tasks that are due on or before a date or time.
	DueBy  string
	Limit  int    `json:"-"`
	Cursor string `json:"-"`
}

// List is one page of tasks: the open ones by due date and then priority, and then the completed ones, latest first.
type List struct {
	Tasks []Task `json:"tasks"`
	// Projects are those that are not archived.
	Projects   []Project `json:"projects,omitzero"`
	NextCursor string    `json:"next_cursor,omitzero"`
	// Project is the one that the query named.
	Project Project `json:"-"`
}

// position is that of the last task on a page.
type position struct {
	Place int64     `json:"p,string"`
	ID    uuid.UUID `json:"i"`
}

// List returns tasks with their latest comments. Long texts are cut, and Get has the rest.
func (s *Service) List(ctx context.Context, p access.Principal, q Query) (List, error) {
	if !mayRead(p) {
		return List{}, denied(access.Read)
	}
	l := listing{Query: q, args: []any{p.Workspace.ID}}
	if err := s.narrow(ctx, p, &l); err != nil {
		return List{}, err
	}
	var rows []row
	var comments []entry
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		page := l.conditions + ` ORDER BY ` + l.order + `t.place, t.id LIMIT ` + l.bind(q.Limit+1)
		batch.Queue(selectRows+page, l.args...).Query(func(found pgx.Rows) (err error) {
			rows, err = pgx.CollectRows(found, l.scanRow)
			return err
		})
		l.queueEntries(batch, &comments, `SELECT latest.* FROM (SELECT t.id, t.comments FROM tasks t WHERE t.workspace_id = $1`+page+`) listed, LATERAL (`+
			selectEntries+` AND e.task_id = listed.id AND e.comment IS NOT NULL ORDER BY e.id DESC LIMIT `+fmt.Sprint(listedComments)+
			`) latest WHERE listed.comments > 0 ORDER BY latest.id DESC`, l.args...)
	})
	if err != nil {
		return List{}, fmt.Errorf("list tasks: %w", err)
	}

	list := List{Projects: l.projects.active, Project: l.project}
	for _, r := range rows {
		list.Tasks = append(list.Tasks, l.brief(r, comments))
	}
	shown := min(len(rows), q.Limit)
	if p.Credential != nil { // only an assistant's answer has a size to keep to
		shown = cursor.Fit(list.Tasks, q.Limit, cursor.Budget-cursor.Size(list.Projects))
	}
	if list.Tasks = list.Tasks[:shown]; shown < len(rows) {
		list.NextCursor, err = cursor.Encode(q, position{rows[shown-1].Place, rows[shown-1].ID})
	}
	return list, err
}

func (rd reader) brief(r row, comments []entry) Task {
	t := rd.task(r)
	clip := func(text *string) {
		short := label.Clip(*text, listedText)
		*text, t.Truncated = short, t.Truncated || short != *text
	}
	clip(&t.Description)
	for _, e := range comments {
		if e.Task == t.ID {
			clip(&e.Comment)
			t.Comments = append(t.Comments, rd.comment(e))
		}
	}
	t.Truncated = t.Truncated || len(t.Comments) < t.CommentCount
	return t
}

// listing is a Query on its way to SQL. Each mix of filters is one range of one index.
type listing struct {
	Query
	reader

	projects          projectLookUp
	project           Project
	conditions, order string
	args              []any
}

func (l *listing) bind(value any) string {
	l.args = append(l.args, value)
	return fmt.Sprint("$", len(l.args))
}

// equal also orders by the column, without which Postgres would sort the tasks where it is null.
func (l *listing) equal(column string, id uuid.UUID) {
	if l.order += column + ", "; id == uuid.Nil {
		l.conditions += " AND " + column + " IS NULL"
	} else {
		l.conditions += " AND " + column + " = " + l.bind(id)
	}
}

func (s *Service) narrow(ctx context.Context, p access.Principal, l *listing) error {
	after, err := cursor.Decode[position](l.Query, l.Cursor)
	if err != nil {
		return err
	}
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		l.reader = queueReader(batch, p, s.db.TenantSender(ctx, p.Workspace.ID), &l.Assignee)
		l.projects.queue(batch, p, l.Project)
	})
	if err != nil {
		return fmt.Errorf("read people and projects: %w", err)
	}
	if err := cmp.Or(l.byProject(), l.byAssignee(), l.byPlace(after)); err != nil || strings.TrimSpace(l.Words) == "" {
		return err
	}
	return s.byWords(ctx, l)
}

// byWords narrows a listing to the ids of its page. A common word fills that from the first tasks of the
// list. Only for a rarer one is the index asked, which must give every match before any can be sorted.
func (s *Service) byWords(ctx context.Context, l *listing) error {
	if err := search.Check(l.Words); err != nil {
		return err
	}
	workspace, limit := l.p.Workspace.ID, l.bind(l.Limit+1)+"::integer"
	words := search.NewFilter(workspace, shelf, l.Words, l.bind)
	inOrder := ` ORDER BY ` + l.order + `t.place, t.id LIMIT `
	var ids []uuid.UUID
	err := s.db.TenantBatch(ctx, workspace, func(batch *pgx.Batch) {
		db.QueueAdHoc(batch, `
			WITH early AS MATERIALIZED (SELECT ARRAY(
				SELECT t.id FROM (SELECT * FROM tasks t WHERE t.workspace_id = $1`+l.conditions+inOrder+fmt.Sprint(triedFirst)+`) t
				WHERE `+words.Holds("t.id")+inOrder+limit+`) AS ids)
			SELECT CASE WHEN cardinality(ids) = `+limit+` THEN ids ELSE ARRAY(
				SELECT t.id FROM `+words.IDs()+` m (id), `+byID+` WHERE true`+l.conditions+inOrder+limit+`) END
			FROM early`, l.args...).QueryRow(func(row pgx.Row) error { return row.Scan(&ids) })
	})
	if err != nil {
		return fmt.Errorf("search tasks: %w", err)
	}
	// No index has this order, so the page is fetched by its ids.
	l.conditions, l.order, l.args = " AND t.id = ANY ($2)", "t.place + 0, ", []any{workspace, ids}
	return nil
}

// byID has a limit so that it stays a look-up, whatever the planner believes of the table.
const byID = `LATERAL (SELECT * FROM tasks WHERE workspace_id = $1 AND id = m.id LIMIT 1) t`

func (l *listing) byProject() (err error) {
	if l.Project == "" {
		return nil
	}
	if l.project, err = l.projects.result(l.p, l.Project); strings.EqualFold(l.Project, None) {
		err = nil // a project that is called so comes first
	}
	l.equal("t.project_id", l.project.ID)
	return err
}

func (l *listing) byAssignee() error {
	if l.Assignee == "" {
		return nil
	}
	// Someone who is called None comes first.
	if found, err := l.people.Called(l.Assignee); err != nil || len(found) != 1 && strings.EqualFold(l.Assignee, None) {
		l.equal("t.assignee_id", uuid.Nil)
		return err
	}
	person, err := l.people.FindEver(FieldAssignee, l.Assignee)
	l.equal("t.assignee_id", person.ID)
	return err
}

func (l *listing) byPlace(after position) error {
	if err := choose(&l.Status, FieldStatus, l.Status, []Status{Open, Completed}); err != nil {
		return err
	}
	first, end := int64(math.MinInt64), int64(math.MaxInt64)
	switch l.Status {
	case Open:
		end = firstCompletedPlace
	case Completed:
		first = firstCompletedPlace
	}
	if l.DueBy != "" {
		if l.Status == Completed {
			return fault.New(fault.FilterInvalid, "dueBy is for open tasks, so it cannot go with the status %s.", Completed)
		}
		by, err := when.Parse("dueBy", l.DueBy, l.zone())
		if err != nil {
			return err
		}
		last := by.End()
		if by.DateOnly {
			last = last.Add(-time.Second)
		}
		// A date alone has its place where its day ends in UTC, which may be nearly two days later.
		end = last.Add(2*when.Day).Unix() * placesEachSecond
		l.conditions += " AND t.due_at <= CASE WHEN t.due_timed THEN " + l.bind(last) + "::timestamptz ELSE " + l.bind(when.Date(last)) + " END"
	}
	if l.Cursor == "" {
		after.Place = first
	}
	l.conditions += " AND (t.place, t.id) > (" + l.bind(after.Place) + ", " + l.bind(after.ID) + ") AND t.place < " + l.bind(end)
	return nil
}

// Get returns one task whole, with a page of its comments, newest first.
func (s *Service) Get(ctx context.Context, p access.Principal, id uuid.UUID, limit int, token string) (List, error) {
	if !mayRead(p) {
		return List{}, denied(access.Read)
	}
	olderThan, err := cursor.Decode[uuid.UUID](id, token)
	if err != nil {
		return List{}, err
	}
	var (
		rd       reader
		r        row
		comments []entry
	)
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		rd = queueReader(batch, p, s.db.TenantSender(ctx, p.Workspace.ID), nil)
		rd.queueRow(batch, id, "", &r)
		rd.queueEntries(batch, &comments, selectEntries+` AND e.task_id = $2 AND e.id < $3 AND e.comment IS NOT NULL ORDER BY e.id DESC LIMIT $4`,
			p.Workspace.ID, id, cmp.Or(olderThan, uuid.Max), limit+1)
	})
	if err != nil {
		return List{}, err
	}
	t := rd.task(r)
	room := cursor.Budget - cursor.Size(t)
	for _, e := range comments {
		t.Comments = append(t.Comments, rd.comment(e))
	}
	shown, next := cursor.Fit(t.Comments, limit, room), ""
	if t.Comments = t.Comments[:shown]; shown < len(comments) {
		next, err = cursor.Encode(id, comments[shown-1].ID)
	}
	return List{Tasks: []Task{t}, NextCursor: next}, err
}
