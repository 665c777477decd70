package tools_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/internal/suite/task"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
)

// keyed returns the workspace as a key of user's sees it.
func (w workspace) keyed(user servertest.User, scopes ...access.Scope) workspace {
	w.Client = mcptest.New(w.t, w.server.URL+"/mcp", w.server.Key(user, scopes...).Token)
	return w
}

func (w workspace) task(format string, args ...any) (t task.Task) {
	w.t.Helper()
	w.call(format, args...).Into(&t)
	return t
}

func (w workspace) tasks(format string, args ...any) (list task.List) {
	w.t.Helper()
	w.call(format, args...).Into(&list)
	return list
}

// taskTitles follows a list to its end, two tasks at a time.
func (w workspace) taskTitles(tool, filters string) string {
	w.t.Helper()
	var titles []string
	for list := (task.List{}); ; {
		list = w.tasks(`%s {%s"limit":2,"cursor":%q}`, tool, filters, list.NextCursor)
		for _, t := range list.Tasks {
			titles = append(titles, t.Title)
		}
		if list.NextCursor == "" {
			return strings.Join(titles, " ")
		}
	}
}

func TestTasksAreListedInTheOrderOfWork(t *testing.T) {
	t.Parallel()
	w := setup(t)
	mate := w.server.Member(w.owner, access.MemberRole)
	if err := profile.New(w.server.DB).Set(t.Context(), w.owner.Principal, profile.Settings{TimeZone: "Pacific/Auckland", Start: "09:00", End: "17:00"}); err != nil {
		t.Fatal(err)
	}
	var done []task.Task
	for _, arguments := range []string{
		`"title":"first","assigneeId":"me"`, `"title":"second","projectId":"Launch","createProject":true`,
		`"title":"someday"`, `"title":"soon","priority":"URGENT","description":"Ask the Walrus"`,
		`"title":"low","dueDate":"2099-03-02","priority":"LOW","projectId":"launch","assigneeId":"me"`,
		`"title":"high","dueDate":"2099-03-02","priority":"HIGH","assigneeId":"` + mate.Email + `"`,
		`"title":"morning","dueDate":"2099-03-02T09:00","projectId":"Launch","createProject":true`,
		`"title":"late","dueDate":"2020-01-01","assigneeId":"me"`, `"title":"next","dueDate":"2099-03-03"`,
	} {
		done = append(done, w.task(`tasks_create_task {%s}`, arguments))
	}
	for _, made := range done[:2] {
		same(t, "the status", w.task(`tasks_complete_task {"taskId":%q}`, made.ID).Status, task.Completed)
	}
	for filters, want := range map[string]string{
		``:                                   "late morning high low next soon someday second first",
		`"status":"OPEN",`:                   "late morning high low next soon someday",
		`"status":"COMPLETED",`:              "second first",
		`"projectId":"LAUNCH",`:              "morning low second",
		`"assigneeId":"` + mate.Email + `",`: "high",
		`"projectId":"none","assigneeId":"none",`: "next soon someday",
		`"projectId":"Launch","assigneeId":"me",`: "low",
		`"dueBy":"2099-03-02",`:                   "late morning high low",
		`"dueBy":"2099-03-01",`:                   "late",
		`"dueBy":"2099-03-02T08:59",`:             "late high low",
		`"query":"so",`:                           "soon someday",
		`"query":"walr","status":"OPEN",`:         "soon",
		`"query":"walr","status":"COMPLETED",`:    "",
	} {
		same(t, filters, w.taskTitles("tasks_list_tasks", filters), want)
	}
	same(t, "mine", w.taskTitles("tasks_get_my_tasks", ""), "late low first")

	list := w.tasks(`tasks_list_tasks {}`)
	same(t, "the projects", fmt.Sprintf("%d %s", len(list.Projects), list.Projects[0].Name), "1 Launch")
	same(t, "overdue", fmt.Sprint(list.Tasks[0].Overdue, list.Tasks[1].Overdue), "true false")
	for as, due := range map[*workspace]string{&w: "2099-03-02T09:00:00+13:00", new(w.keyed(mate)): "2099-03-01T20:00:00Z"} {
		if got := as.call(`tasks_list_tasks {}`).OK(); !strings.Contains(got, due) || !strings.Contains(got, `"dueDate":"2099-03-02"`) {
			t.Errorf("a time should read %s and a date stay as it is: %s", due, got)
		}
	}
	w.refuses(fault.ValueInvalid, `tasks_list_tasks {"status":"OPEN","cursor":%q}`, w.tasks(`tasks_list_tasks {"limit":1}`).NextCursor)
}

func TestASearchOfTasksTakesAnyNumberOfMatches(t *testing.T) {
	t.Parallel()
	w := setup(t)
	sample := w.task(`tasks_create_task {"title":"first","description":"Walrus","dueDate":"2030-01-01"}`)
	w.task(`tasks_create_task {"title":"other","dueDate":"2030-01-02"}`)
	w.exec(fmt.Sprintf(`
		WITH made AS (
			INSERT INTO tasks (workspace_id, id, title, description, priority, due_at, due_timed, version, created_at, updated_at)
			SELECT workspace_id, gen_random_uuid(), n, '', 1, due_at + n * interval '48 hours', false, 1, now(), now()
			FROM tasks, generate_series(1, 1200) n WHERE id = '%s' RETURNING id
		)
		INSERT INTO search_entries SELECT workspace_id, made.id, container_id, title, words FROM made, search_entries s WHERE s.id = '%[1]s'`, sample.ID))
	w.task(`tasks_create_task {"title":"last","description":"Walrus tusk","assigneeId":"me"}`)

	var titles []string
	for list, more := (task.List{}), true; more; more = list.NextCursor != "" {
		list = w.tasks(`tasks_list_tasks {"query":"walrus","limit":100,"cursor":%q}`, list.NextCursor)
		for _, found := range list.Tasks {
			titles = append(titles, found.Title)
		}
	}
	want := []string{"first"}
	for n := range 1200 {
		want = append(want, fmt.Sprint(n+1))
	}
	same(t, "every match, in order", strings.Join(titles, " "), strings.Join(want, " ")+" last")
	same(t, "a rare word, far down", w.taskTitles("tasks_list_tasks", `"query":"walrus tusk",`), "last")
	same(t, "with a filter", w.taskTitles("tasks_list_tasks", `"query":"walrus","assigneeId":"me",`), "last")
	same(t, "no word at all", w.taskTitles("tasks_list_tasks", `"query":"?",`), "")
	same(t, "another workspace", w.keyed(w.server.Workspace("globex")).taskTitles("tasks_list_tasks", `"query":"walrus",`), "")
}

func TestATaskIsPatchedAndBadInputChangesNothing(t *testing.T) {
	t.Parallel()
	w := setup(t)
	const create = `tasks_create_task {"title":" Ship\nit ","description":"All of it","dueDate":"2099-01-01","assigneeId":"me","projectId":"Launch","createProject":true,"idempotency_key":"k"}`
	made := w.task(create)
	same(t, "the title", made.Title, "Ship it")
	same(t, "a repeat", w.task(create).ID, made.ID)
	w.refuses(fault.ValueInvalid, `tasks_create_task {"title":"Other","idempotency_key":"k"}`)

	for arguments, want := range map[string]string{
		`"dueDate":"2099-02-30"`: "no such date",
		`"dueDate":"tomorrow"`:   "ISO 8601",
		`"priority":"ASAP"`:      "URGENT",
		`"assigneeId":"Nobody"`:  w.owner.Email,
		`"projectId":"Lunch"`:    `"Launch"`,
		`"projectId":"record:` + missingID + `","createProject":true`: "not a record",
		`"title":" "`: "cannot be empty",
		`"title":"` + strings.Repeat("a", 201) + `"`:           "at most 200",
		`"description":"a\u0000b"`:                             "control characters",
		`"projectId":"a\u0000b"`:                               "no project",
		`"projectId":"New","createProject":true,"dueDate":"x"`: "ISO 8601",
	} {
		if refusal := w.call(`tasks_update_task {"taskId":%q,%s}`, made.ID, arguments).Refusal(); !strings.Contains(refusal.Error(), want) {
			t.Errorf("%.40s: %q does not say %q", arguments, refusal.Error(), want)
		}
	}
	w.refuses(fault.ReferenceInvalid, `tasks_complete_task {"taskId":"Ship it"}`)
	w.refuses(fault.ValueInvalid, `tasks_add_comment {"taskId":%q,"content":" "}`, made.ID)
	list := w.tasks(`tasks_list_tasks {}`)
	same(t, "after the refusals", list.Tasks[0].Fields, made.Fields)
	same(t, "tasks and projects", fmt.Sprint(len(list.Tasks), len(list.Projects)), "1 1")

	filled := w.task(`tasks_update_task {"taskId":%q,"title":"","description":"","priority":"high","dueDate":null,"assigneeId":"","clear":["dueDate"]}`, made.ID)
	want := made.Fields
	want.Priority, want.Due = task.High, task.Due{}
	same(t, "with clear", filled.Fields, want)
	same(t, "without clear", w.task(`tasks_update_task {"taskId":"task:%s","description":"","assigneeId":null,"projectId":""}`, made.ID).Fields,
		task.Fields{Title: "Ship it", Status: task.Open, Priority: task.High})
	same(t, "its old words", w.taskTitles("tasks_list_tasks", `"query":"all",`), "")

	completed := w.task(`tasks_complete_task {"taskId":%q}`, made.ID)
	same(t, "completed just now", time.Since(completed.CompletedAt) < time.Hour, true)
	same(t, "reopened", w.task(`tasks_update_task {"taskId":%q,"status":"OPEN"}`, made.ID).CompletedAt.IsZero(), true)
}

func TestLongTasksAreCutInAListAndWholeAlone(t *testing.T) {
	t.Parallel()
	w := setup(t)
	description := strings.Repeat("d", task.MaxDescription)
	made := w.task(`tasks_create_task {"title":"Long","description":%q}`, description)
	for i := range 8 {
		for range 2 {
			w.call(`tasks_add_comment {"taskId":%q,"content":"%d%s","idempotency_key":"%[2]d"}`, made.ID, i, strings.Repeat("c", task.MaxComment-1)).OK()
		}
	}
	brief := w.tasks(`tasks_list_tasks {}`).Tasks[0]
	same(t, "in a list", fmt.Sprintf("%t %d %d %.1s %s", brief.Truncated, brief.CommentCount, len(brief.Comments), brief.Comments[0].Content, brief.Comments[0].Via), "true 8 3 7 Test key")

	var order string
	for next := ""; ; {
		r := w.call(`tasks_list_tasks {"taskId":%q,"cursor":%q}`, made.ID, next)
		var page task.List
		r.Into(&page)
		same(t, "a whole description in a small answer", page.Tasks[0].Description == description && len(r.OK()) < 30_000, true)
		for _, comment := range page.Tasks[0].Comments {
			order += strings.TrimSuffix(comment.Content, strings.Repeat("c", task.MaxComment-1))
		}
		if next = page.NextCursor; next == "" {
			break
		}
	}
	same(t, "the comments", order, "76543210")
}

func TestTaskScopesNeverWidenRights(t *testing.T) {
	t.Parallel()
	w := setup(t)
	made := w.task(`tasks_create_task {"title":"Zebra","description":"Zebra","projectId":"Zebra","createProject":true,"assigneeId":"me"}`)
	w.call(`tasks_add_comment {"taskId":%q,"content":"Seen"}`, made.ID).OK()

	writer := w.keyed(w.owner, access.TasksWrite)
	for _, r := range []mcptest.Response{
		writer.call(`tasks_update_task {"taskId":%q,"priority":"LOW"}`, made.ID),
		writer.call(`tasks_update_task {"taskId":%q,"projectId":"Other"}`, made.ID),
		writer.call(`tasks_complete_task {"taskId":%q}`, made.ID),
		writer.call(`tasks_create_task {"title":"New","projectId":%q}`, made.Project.ID),
		w.keyed(w.owner, access.WorkspaceRead).call(`search {"query":"zebr"}`),
	} {
		if strings.Contains(r.Body, "Zebra") {
			t.Errorf("a key without tasks:read got %s", r.Body)
		}
	}
	same(t, "its writes", w.taskTitles("tasks_list_tasks", ""), "New Zebra")

	viewer := w.keyed(w.server.Member(w.owner, access.ViewerRole), access.TasksRead, access.TasksWrite)
	same(t, "a viewer's tools", strings.Join(viewer.Names(), " "), "tasks_list_tasks tasks_get_my_tasks")

	blind := w.keyed(w.server.Member(w.owner, w.server.Role(w.owner, access.Rights{Everywhere: access.Actions()})))
	if got := blind.call(`tasks_list_tasks {}`).OK(); !strings.Contains(got, "Seen") || strings.Contains(got, "owner") || strings.Contains(got, "Test key") {
		t.Errorf("without people:read, the list is %s", got)
	}
}
