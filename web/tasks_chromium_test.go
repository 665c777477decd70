package web_test

import (
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestAnAssistantsChangeToATaskIsUndoneInChromiumWithoutScripts(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := webtest.NewChromium(t, s.URL)
	made, err := demo.Seed(t.Context(), s.DemoServices())
	if err != nil {
		t.Fatal(err)
	}
	c.DisableScripts()
	c.SignIn(made[0].Owner.Email, made[0].Owner.Password)
	c.Follow("#sidebar a[href$='/tasks']")
	c.Screenshot("tasks")
	c.Follow(".task-rows li:first-child button")
	c.Follow(".task-rows li:first-child a")
	c.Screenshot("task")
	if got := c.Text(".timeline > li:first-child"); !strings.Contains(got, "via Demo key") || !strings.Contains(got, "Urgent") {
		t.Errorf("the latest change reads %q", got)
	}
	c.Follow("[name=change]")
	if got := c.Text(".task > .card .facts"); !strings.Contains(got, "High") {
		t.Errorf("after the undo, the task is %q", got)
	}
	c.Follow("main a[href$='/edit']")
	c.Screenshot("task-editor")
	c.Open("/w/acme/tasks/projects")
	c.Screenshot("task-projects")
	c.Follow("#sidebar a[href$='/teams']")
	c.Screenshot("teams")
	c.Follow("tbody tr:last-child a")
	c.Screenshot("team")
}
