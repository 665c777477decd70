package task_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/task"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func setUp(t *testing.T) (*tenanttest.Fixture, *task.Service, access.Principal) {
	t.Helper()
	f := tenanttest.New(t, dbtest.New(t), nil)
	return f, task.New(f.DB), f.Workspace("acme")
}

func TestSimultaneousCallsMakeAProjectAndAnnounceACompletionOnce(t *testing.T) {
	t.Parallel()
	f, tasks, owner := setUp(t)
	key := f.Key(owner, access.TasksRead, access.TasksWrite)
	f.Exec(`INSERT INTO webhooks (workspace_id, id, member_id, credential_id, url, event_types, mailbox_ids, secret, secret_shown, created_at)
		VALUES (?, ?, ?, ?, '', '{task.created,task.completed}', '{}', '', true, now())`, owner.Workspace.ID, uuid.New(), owner.Member.ID, key.Credential.ID)
	all := func(attempt func() error) {
		t.Helper()
		if n := tenanttest.Race(t, slices.Repeat([]func() error{attempt}, 3)...); n != 3 {
			t.Fatalf("%d of 3 calls succeeded", n)
		}
	}
	all(func() error {
		_, err := tasks.Create(t.Context(), key, task.Patch{Title: new("Zebra"), Project: new("Launch"), CreateProject: true}, "")
		return err
	})
	list, err := tasks.List(t.Context(), key, task.Query{Project: "Launch", Limit: 10})
	if err != nil || len(list.Tasks) != 3 || len(list.Projects) != 1 {
		t.Fatalf("got %+v (%v), want three tasks in one project", list, err)
	}
	complete := func(p access.Principal, id uuid.UUID) error {
		_, err := tasks.Update(t.Context(), p, id, task.Patch{Status: task.Completed})
		return err
	}
	all(func() error { return complete(key, list.Tasks[0].ID) })
	tenanttest.Expect(t, "a key that reads", complete(f.Key(owner, access.TasksRead), list.Tasks[1].ID), fault.AccessDenied)
	tenanttest.Expect(t, "a viewer", complete(f.Member(owner, access.ViewerRole), list.Tasks[1].ID), fault.AccessDenied)
	tenanttest.Expect(t, "another workspace", complete(f.Workspace("globex"), list.Tasks[1].ID), fault.NotFound)

	audited := slices.DeleteFunc(f.Audited(owner), func(action string) bool { return !strings.HasPrefix(action, "task.") })
	if got := strings.Join(audited, " "); got != "task.create task.create task.create task.complete" {
		t.Errorf("audited %s", got)
	}
	var events []string
	tenanttest.Expect(t, "events", f.DB.Unscoped(t.Context(), func(tx *db.Tx) error {
		return tx.Raw(`SELECT type || convert_from(data, 'UTF8') FROM webhook_deliveries ORDER BY id`).Scan(&events).Error
	}), "")
	if len(events) != 4 || !strings.HasPrefix(events[0], "task.created") || strings.Contains(strings.Join(events, ""), "Zebra") ||
		!strings.HasPrefix(events[3], `task.completed{"ref":"task:`+list.Tasks[0].ID.String()) {
		t.Errorf("announced %q", events)
	}
}

func TestUndoPutsBackOneChangeAndKeepsLaterOnes(t *testing.T) {
	t.Parallel()
	f, tasks, owner := setUp(t)
	ctx := t.Context()
	made, err := tasks.Create(ctx, owner, task.Patch{Title: new("Quote"), Description: new("Zebra"), Due: new("2099-01-01T10:00+02:00"), Assignee: new("me")}, "")
	tenanttest.Expect(t, "create", err, "")
	for _, patch := range []task.Patch{
		{Description: new(""), Due: new("2099-05-05"), Assignee: new(""), Project: new("Launch"), CreateProject: true, Status: task.Completed},
		{Priority: task.Low},
		{Title: new("Revised quote"), Priority: task.High},
	} {
		_, err := tasks.Update(ctx, owner, made.ID, patch)
		tenanttest.Expect(t, "update", err, "")
	}
	history, err := tasks.History(ctx, owner, made.ID, uuid.Nil)
	tenanttest.Expect(t, "history", err, "")
	overtaken, first, creation := history.Steps[1], history.Steps[2], history.Steps[3]
	if overtaken.Undoable || !first.Undoable || creation.Undoable {
		t.Errorf("the steps are %+v", history.Steps)
	}
	tenanttest.Expect(t, "an overtaken change", tasks.Undo(ctx, owner, made.ID, overtaken.ID), fault.Conflict)
	tenanttest.Expect(t, "the creation", tasks.Undo(ctx, owner, made.ID, creation.ID), fault.NotFound)
	tenanttest.Expect(t, "the first change", tasks.Undo(ctx, owner, made.ID, first.ID), "")

	want := made.Fields
	want.Title, want.Priority = "Revised quote", task.High
	list, err := tasks.List(ctx, owner, task.Query{Words: "zebra", Status: task.Open, Limit: 1})
	if err != nil || len(list.Tasks) != 1 || list.Tasks[0].Fields != want {
		t.Errorf("got %+v (%v), want %+v", list.Tasks, err, want)
	}

	tenanttest.Expect(t, "a key deletes", tasks.Delete(ctx, f.Key(owner, access.AllScopes()...), made.ID), fault.AccessDenied)
	tenanttest.Expect(t, "an admin deletes", tasks.Delete(ctx, f.Member(owner, access.AdminRole), made.ID), "")
	if f.Stores("Zebra") || f.Stores("zebra") {
		t.Error("a deleted task's words are still stored")
	}
}

func TestProjectsAreBoundedAndAnArchivedOneTakesNoTasks(t *testing.T) {
	t.Parallel()
	f, tasks, owner := setUp(t)
	ctx := t.Context()
	f.Exec(`INSERT INTO task_projects SELECT ?, gen_random_uuid(), n, n FROM generate_series(2, ?::int) n`, owner.Workspace.ID, task.MaxProjects)
	last, err := tasks.CreateProject(ctx, owner, "Last")
	tenanttest.Expect(t, "the last project", err, "")
	_, err = tasks.CreateProject(ctx, owner, "One more")
	tenanttest.Expect(t, "one more", err, fault.TooLarge)
	tenanttest.Expect(t, "archive", tasks.ArchiveProject(ctx, owner, last.ID), "")
	_, err = tasks.Create(ctx, owner, task.Patch{Title: new("A"), Project: new("Last"), CreateProject: true}, "")
	tenanttest.Expect(t, "a task for the archived one", err, fault.Conflict)
	_, err = tasks.CreateProject(ctx, owner, "One more")
	tenanttest.Expect(t, "one more, in its place", err, "")
	tenanttest.Expect(t, "restore", tasks.RestoreProject(ctx, owner, last.ID), fault.TooLarge)
}
