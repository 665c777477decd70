package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/suite/task"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestTasksAreKeptInTheBrowser(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	member, leaver := s.Member(owner, access.MemberRole), s.Member(owner, access.MemberRole)
	assistant, b := mcptest.New(t, s.URL+"/mcp", s.Key(owner).Token), browserOf(t, s, member)

	projects := b.Get("/w/acme/tasks").Expect(http.StatusOK, "Nothing to do").Follow("Manage projects").Submit("Add project", webtest.Fields{"name": {"Launch"}})
	projects.Submit("Add project", webtest.Fields{"name": {"LAUNCH"}}).Expect(http.StatusConflict, "already a project")
	form := projects.Follow("Launch").Follow("New task").Submit("Create task", webtest.Fields{"title": {"<b>Ship</b>"}, "dueTime": {"09:00"}})
	if got := form.FieldError("dueDate"); !strings.Contains(got, "needs a date") {
		t.Errorf("a time without a date: %q", got)
	}
	form.Submit("Create task", webtest.Fields{"dueDate": {"2099-03-02"}}).Expect(http.StatusOK, "<b>Ship</b>", "Launch", "Mar 2, 2099, 9:00 AM UTC").
		Submit("Delete task", nil).Expect(http.StatusOK, "Nothing to do")

	// Saving an untouched form changes nothing, even with seconds, an archived project and an assignee who has left.
	var made task.Task
	assistant.Call("tasks_create_task", fmt.Sprintf(`{"title":"Quote","description":"One\nTwo","projectId":"Launch","assigneeId":%q,"dueDate":"2099-01-01T23:59:59Z"}`, leaver.Email)).Into(&made)
	path := "/w/acme/tasks/" + made.ID.String()
	projects.Submit("Save", webtest.Fields{"name": {"Lift-off"}}).Submit("Archive", nil).Expect(http.StatusOK, "Lift-off", "Archived")
	if err := s.Accounts.Remove(t.Context(), owner.Principal, leaver.Member.ID); err != nil {
		t.Fatal(err)
	}
	page := b.Get(path+"/edit").Submit("Save", webtest.Fields{"description": {"One\r\nTwo"}}).Expect(http.StatusOK, "via Test key")
	if steps := page.Texts(".timeline > li"); len(steps) != 1 {
		t.Errorf("the history is %q", steps)
	}

	stale := b.Get(path + "/edit")
	assistant.Call("tasks_update_task", fmt.Sprintf(`{"taskId":%q,"priority":"LOW"}`, made.ID)).OK()
	stale.Submit("Save", webtest.Fields{"title": {"Revised quote"}}).Expect(http.StatusConflict, "changed while you were editing").
		Submit("Save", nil).Expect(http.StatusOK, "Revised quote")
	b.Get(path).Submit("Comment", webtest.Fields{"content": {"Never mind"}}).Expect(http.StatusOK, "Never mind").Submit("Remove comment", nil).Expect(http.StatusOK, "Removed the comment")
	b.Post(path+"/delete", nil).Expect(http.StatusForbidden)
	b.Get("/w/acme/tasks?q=revis").Expect(http.StatusOK, "Revised quote")
	b.Get("/w/acme/tasks?q="+strings.Repeat("a", 1001)).Expect(http.StatusOK, "at most 1000")

	viewer := browserOf(t, s, s.Member(owner, access.ViewerRole))
	for _, address := range []string{"/w/acme/tasks", path, "/w/acme/tasks/projects"} {
		if forms := viewer.Get(address).Expect(http.StatusOK).Find("main form[method=post]").Length(); forms > 0 {
			t.Errorf("%s offers a viewer %d forms", address, forms)
		}
	}
	project := "/w/acme/tasks/projects/" + made.Project.ID.String()
	for _, address := range []string{
		"/w/acme/tasks/new", path + "/edit", path + "/status", path + "/undo", path + "/delete", path + "/comments", path + "/comments/delete",
		"/w/acme/tasks/projects", project, project + "/archive", project + "/restore",
	} {
		viewer.Post(address, webtest.Fields{"title": {"A"}, "name": {"A"}, "content": {"A"}, "status": {"COMPLETED"}}).Expect(http.StatusForbidden)
	}
}

func TestTeamsAreKeptInTheBrowser(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	member := s.Member(owner, access.MemberRole)
	teams := browserOf(t, s, owner).Get("/w/acme/teams").Expect(http.StatusOK, "No teams yet")
	page := teams.Submit("Create team", webtest.Fields{"name": {"Sales"}}).
		Submit("Add to team", webtest.Fields{"userId": {member.Member.ID.String()}}).Expect(http.StatusOK, member.Email).
		Submit("Save", webtest.Fields{"name": {"Field sales"}, "description": {"On the road"}})
	teams.Submit("Create team", webtest.Fields{"name": {"field SALES"}}).Expect(http.StatusConflict, "already a team")

	b := browserOf(t, s, member)
	seen := b.Get("/w/acme/teams").Follow("Field sales").Expect(http.StatusOK, "On the road", member.Email)
	if forms := seen.Find("main form").Length(); forms > 0 {
		t.Errorf("a member is offered %d forms", forms)
	}
	path := strings.TrimSuffix(page.Find("main dialog form").AttrOr("action", ""), "/delete")
	for _, address := range []string{"/w/acme/teams", path, path + "/delete", path + "/members", path + "/members/remove"} {
		b.Post(address, webtest.Fields{"name": {"A"}, "userId": {"me"}}).Expect(http.StatusForbidden)
	}
	page.Submit("Remove "+member.Member.Name, nil).Expect(http.StatusOK, "Nobody is in this team").Submit("Delete team", nil).Expect(http.StatusOK, "No teams yet")
}
