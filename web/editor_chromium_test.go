package web_test

import (
	"context"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/postern-mcp/postern/internal/workspace/transfer"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

const saveButton = ".editor-actions .primary"

func control(attribute string) string { return fmt.Sprintf(`[id="field-value.%s"]`, attribute) }

// pickFirstMatch types into a picker, and takes the first record that it offers.
func pickFirstMatch(c *webtest.Chromium, selector, name, screenshot string) {
	c.Click(selector)
	c.Do(chromedp.KeyEvent(name), chromedp.WaitVisible(chromedp.CSS("[role=option]")))
	c.Screenshot(screenshot)
	// KeyEvent would follow the key with a character even if the page prevents it, as no keyboard does.
	c.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r"})
		return err
	}))
}

func TestEditingInChromium(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	project := storedAt{t, s, owner, addProjects(t, s, owner)}
	gone := addRecords(t, s, owner.Principal, "companies", `{"name":"Wound Up"}`, `{"name":"Quay Side","domain":"quay.example"}`)
	// A browser cannot send any of these back as it is. The time falls in the hour that New York has twice.
	project.update(`{"name":"Two\nlines", "summary":"\nMixed\r\nline\rends\n ", "kickoff":"2026-11-01T06:30:00.123456Z",
		"tags":["on site","hardware"], "clients":["Wound Up","Dockside"], "place":{"address":" Pier\r\n9","latitude":1e-7,"longitude":4.5}}`)
	if _, err := s.Records.Delete(t.Context(), owner.Principal, "record:"+path.Base(gone)); err != nil {
		t.Fatal(err)
	}
	c := webtest.NewChromium(t, s.URL)
	c.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "America/New_York"})
		return err
	}))
	c.SignIn(owner.Email, owner.Password)
	saveUntouched := func(wantTime, wantZone string) {
		t.Helper()
		before := project.get().Version
		c.Open(project.path + "/edit")
		shown := webtest.Eval[string](c, `document.querySelector("[type=datetime-local]").value`)
		expectList(t, "the time", []string{shown, c.Text(".moment .hint")}, wantTime, wantZone)
		if c.Follow(saveButton); c.Path() != project.path || project.get().Version != before {
			t.Errorf("saving an untouched form changed the record: %s", project.get().Values)
		}
	}
	saveUntouched("2026-11-01T01:30", "America/New York")
	c.Screenshot("record")

	c.Open(project.path + "/edit")
	c.Fill(control("kickoff"), "2026-07-01T09:15")
	pickFirstMatch(c, control("clients"), "qua", "editor")
	c.Fill(control("summary"), "Mine")
	project.update(`{"summary":"Theirs\r\nis here"}`)
	c.Follow(saveButton)
	c.Screenshot("editor-conflict")
	c.Follow(saveButton)
	project.expect("kickoff", "2026-07-01T13:15:00Z", "clients", "Wound Up, Dockside, Quay Side", "summary", "Mine", "tags", "on site, hardware")

	c.Open(projectsPath + "?by1=phase&op1=is&v1=started&by2=kickoff&op2=greater_than&v2=2026-01-01T12:00")
	c.Click(".dropdown summary")
	c.Follow("[name=add][value=clients]")
	pickFirstMatch(c, ".picker-name", "dock", "filter")
	if c.PressEnter(); c.Text(".pagination") != "1 record" || c.Text(".picked") != "Dockside" {
		t.Errorf("the filter found: %s", c.Text("main"))
	}
	c.Fill("#op1", "any_of") // it needs other controls, which come without a press of Apply
	c.Await("[name=v1][type=checkbox]:checked")
	c.Open("/w/acme/objects/companies/trash")
	c.Screenshot("trash")

	c.DisableScripts()
	saveUntouched("2026-07-01T13:15", "UTC")

	// The page of a long import moves on by itself.
	b := browserOf(t, s, owner)
	file := "name\nAnvils\n" + strings.Repeat(strings.Repeat(" ", 1023)+"\n", transfer.SmallBytes/1024)
	whileWritesWait(t, s, func() {
		c.Open(uploadCSV(b, importDealsPath, file).URL.Path)
		c.Do(chromedp.WaitVisible(chromedp.CSS(".transfer-progress")))
	})
	c.Await("[name=confirm]")
}
