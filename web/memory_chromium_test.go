package web_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestMemoryIsReviewedInChromiumWithoutScripts(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	company := addRecords(t, s, owner.Principal, "companies", `{"name":"Harbour Freight"}`)
	assistant := mcptest.New(t, s.URL+"/mcp", s.Key(owner).Token)
	assistant.Call("propose_memory", `{"learning":"Quotes are valid for 30 days.","evidenceExcerpt":"Ours always lapse after a month."}`).OK()
	assistant.Call("propose_memory", fmt.Sprintf(`{"learning":"Harbour Freight pays on 45-day terms, not our usual 30.","record":"record:%s",
		"evidenceExcerpt":"Please put 45 days on their next invoice. We agreed that at the last renewal, and it keeps getting missed."}`, path.Base(company))).OK()

	c := webtest.NewChromium(t, s.URL)
	c.DisableScripts()
	c.SignIn(owner.Email, owner.Password)
	c.Follow("#sidebar a[href$='/memory/review']")
	if c.Visible("[name=topic]") || c.Visible("textarea") {
		t.Error("fields show before they are asked for")
	}
	c.Click(".proposal summary")
	c.Fill("textarea", "Quotes are valid for 30 days from their date.")
	c.Click("[name=page][value=topic]")
	c.Fill("[name=topic]", "Pricing")
	c.Screenshot("memory-review")
	c.Follow(".proposal .primary")
	c.Follow(".proposal .primary")

	c.Follow(".empty a")
	c.Screenshot("memory-index")
	c.Follow("tbody a")
	c.Click("main summary")
	c.Screenshot("memory-page")
	if got := c.Text("li > .memory-text"); got != "Quotes are valid for 30 days from their date." {
		t.Errorf("the topic holds %q", got)
	}
	c.Open(company)
	c.Screenshot("memory-record")
	if got := c.Text(".memory-entries"); !strings.Contains(got, "45-day terms") {
		t.Errorf("the record shows %q", got)
	}
}
