package views

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/task"
)

const (
	iconTasks   Glyph = "M2.5 2.5h11v11h-11ZM5.4 8.2l1.8 1.8 3.4-3.8"
	iconProject Glyph = "M2.2 3.2h4l1.4 1.6h6.2v8H2.2Z"
	iconNoTick  Glyph = circle
)

// TaskDueTime is the field that adds a time of day to a task's due date.
const TaskDueTime = "dueTime"

// TaskFilter is the part of the tasks that a page lists.
type TaskFilter struct {
	// View is "", for the open tasks, "mine" or "completed".
	View, Project, Words string
}

// Query returns f as the service takes it.
func (f TaskFilter) Query() task.Query {
	q := task.Query{Project: f.Project, Words: f.Words, Status: task.Open}
	switch f.View {
	case "mine":
		q.Assignee = people.Me
	case "completed":
		q.Status = task.Completed
	}
	return q
}

func (f TaskFilter) href(ctx context.Context, cursor string) string {
	query := url.Values{}
	for name, value := range map[string]string{"view": f.View, "project": f.Project, "q": f.Words, "cursor": cursor} {
		if value != "" {
			query.Set(name, value)
		}
	}
	return strings.TrimSuffix(here(ctx, "tasks")+"?"+query.Encode(), "?")
}

func (f TaskFilter) tabs(ctx context.Context) (tabs []Link) {
	for _, tab := range []Option{{Label: "Open"}, {Value: "mine", Label: "Assigned to me"}, {Value: "completed", Label: "Completed"}} {
		f.View = tab.Value
		tabs = append(tabs, Link{tab.Label, f.href(ctx, "")})
	}
	return tabs
}

// TaskList is one page of tasks, beside the projects.
type TaskList struct {
	task.List

	Filter TaskFilter
	Cursor string
	// Problem is why there is no list, such as a search that is too wide.
	Problem Form
}

func (l TaskList) title() string {
	if l.Filter.Project == task.None {
		return "No project"
	}
	return cmp.Or(l.Project.Name, "Tasks")
}

func (l TaskList) newPath(ctx context.Context) string {
	if l.Project.ID == uuid.Nil || l.Project.Archived {
		return here(ctx, "tasks", "new")
	}
	return here(ctx, "tasks", "new") + "?project=" + l.Project.ID.String()
}

func mayWriteTasks(ctx context.Context) bool { return task.MayWrite(frameOf(ctx).Principal) }

func taskPath(ctx context.Context, id uuid.UUID, rest ...string) string {
	return here(ctx, append([]string{"tasks", id.String()}, rest...)...)
}

func taskParents(ctx context.Context, t task.Task) []Link {
	parents := []Link{{"Tasks", here(ctx, "tasks")}}
	if t.Project.Name != "" {
		parents = append(parents, Link{t.Project.Name, TaskFilter{Project: t.Project.ID.String()}.href(ctx, "")})
	}
	return parents
}

func otherStatus(status task.Status) string {
	if status == task.Open {
		return string(task.Completed)
	}
	return string(task.Open)
}

func priorityLabel(priority task.Priority) string {
	return capitalised(strings.ToLower(string(priority)))
}

func priorityTone(priority task.Priority) Tone {
	return map[task.Priority]Tone{task.Low: Neutral, task.Medium: Info, task.High: Warning, task.Urgent: Danger}[priority]
}

// dueText is in the zone of the member's profile, as the form and their assistants take it.
func dueText(due task.Due) string {
	switch {
	case due.At.IsZero():
		return ""
	case due.Timed:
		return due.At.Format(dateLayout + ", 3:04 PM MST")
	default:
		return due.At.Format(dateLayout)
	}
}

// taskField returns the label of a field that a change names, and its value in f.
func taskField(f task.Fields, field string) (label, value string) {
	switch field {
	case task.FieldTitle:
		return "Title", f.Title
	case task.FieldStatus:
		return "Status", capitalised(strings.ToLower(string(f.Status)))
	case task.FieldPriority:
		return "Priority", priorityLabel(f.Priority)
	case task.FieldDue:
		return "Due", cmp.Or(dueText(f.Due), "None")
	case task.FieldProject:
		return "Project", cmp.Or(f.Project.Name, "None")
	case task.FieldAssignee:
		if f.Assignee.ID == uuid.Nil {
			return "Assignee", "Nobody"
		}
		return "Assignee", f.Assignee.Label()
	default:
		return "Description", f.Description
	}
}

func stepVerb(step task.Step) string {
	switch {
	case step.Content != "":
		return "commented"
	case len(step.Changed) == 0:
		return "created the task"
	default:
		return "changed the task"
	}
}

// TaskForm returns the form that edits t.
func TaskForm(t task.Task) Form {
	values := url.Values{task.FieldTitle: {t.Title}, task.FieldDescription: {t.Description}, task.FieldPriority: {string(t.Priority)}}
	for field, id := range map[string]uuid.UUID{task.FieldProject: t.Project.ID, task.FieldAssignee: t.Assignee.ID} {
		if id != uuid.Nil {
			values.Set(field, id.String())
		}
	}
	if !t.Due.At.IsZero() {
		values.Set(task.FieldDue, t.Due.At.Format(time.DateOnly))
	}
	if t.Due.Timed {
		values.Set(TaskDueTime, strings.TrimSuffix(t.Due.At.Format(time.TimeOnly), ":00"))
	}
	return Form{Values: values}
}

// TaskEditor is the form for a task, which is the zero Task if it is new.
type TaskEditor struct {
	task.Choices

	Task      task.Task
	Assignees people.Choice
	Form      Form
}

func (e TaskEditor) version() string { return strconv.Itoa(e.Task.Version) }

// projects offers the task's own even if it is archived, so that saving keeps it.
func (e TaskEditor) projects() []Option {
	options := []Option{{Label: "No project"}}
	for _, project := range e.Projects {
		options = append(options, Option{Value: project.ID.String(), Label: project.Name})
	}
	return withOption(options, e.Task.Project.ID, e.Task.Project.Name)
}

func withOption(options []Option, id uuid.UUID, label string) []Option {
	if id == uuid.Nil || slices.ContainsFunc(options, func(o Option) bool { return o.Value == id.String() }) {
		return options
	}
	return append(options, Option{Value: id.String(), Label: label})
}

func priorityOptions() (options []Option) {
	for _, priority := range task.Priorities() {
		options = append(options, Option{Value: string(priority), Label: priorityLabel(priority)})
	}
	return options
}
