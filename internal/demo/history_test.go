package demo_test

import (
	"net/http"
	"testing"

	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestAMonthOfHistoryInChromium(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	services := s.DemoServices()
	workspaces, err := demo.Seed(t.Context(), services)
	if err == nil {
		err = demo.AddHistory(t.Context(), s.DB, services, workspaces)
	}
	if err != nil {
		t.Fatal(err)
	}
	c := webtest.NewChromium(t, s.URL)
	c.SignIn(workspaces[0].Owner.Email, workspaces[0].Owner.Password)
	if status := c.Open("/w/acme/activity"); status != http.StatusOK {
		t.Fatalf("status %d", status)
	}
	c.Screenshot("activity")
	if days := webtest.Eval[int](c, `[...document.querySelectorAll('.chart .calls')].filter(bar => bar.getBoundingClientRect().height > 0).length`); days < 20 {
		t.Errorf("the chart draws only %d busy days", days)
	}
	c.Open("/w/acme/activity?tool=-")
	c.Screenshot("activity-changes")
	if c.Visible(".chart") || !c.Visible(".what .hint") {
		t.Errorf("want the set-up's changes with their details, and no chart: %s", c.Text("main"))
	}
}
