package web_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestFirstRunInChromiumWithoutScripts(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := webtest.NewChromium(t, s.URL)
	c.DisableScripts()
	link, err := s.SetUpLink(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	c.Open("/")
	c.Screenshot("awaiting-set-up")

	c.Open(link)
	for name, values := range founderFields("short") {
		c.Fill("[name="+name+"]", values[0])
	}
	c.Follow("form button")
	c.Screenshot("set-up")
	c.Fill("[name=password]", servertest.Password)
	if c.Follow("form button"); c.Path() != "/w/acme-labs" || c.Visible(".copy") {
		t.Fatalf("ended at %s, or with a button that needs a script: %s", c.Path(), c.Text("main"))
	}
	c.Screenshot("home-new")

	c.UsePhone()
	if c.Visible("#sidebar") {
		t.Error("the sidebar covers a phone's page")
	}
	c.Click("[popovertarget=sidebar]")
	c.Follow("#sidebar [href$=contacts]")
	c.Screenshot("records-empty")
	c.Click("[popovertarget=workspace-menu]")
	c.Follow("[href='/workspaces/new']")
	c.Screenshot("new-workspace")

	c.Open("/account")
	c.Screenshot("account")
	c.UsePhone()
	c.Click("[popovertarget=sidebar]")
	c.Click("[popovertarget=user-menu]")
	c.Screenshot("user-menu")
	if c.Follow("#user-menu button"); c.Path() != "/sign-in" {
		t.Errorf("signing out ended at %s", c.Path())
	}
	c.Screenshot("sign-in")
}

func TestWaysInInChromium(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, withOpenSignUp)
	c := webtest.NewChromium(t, s.URL)
	owner, guest := s.Workspace("acme"), loner(t, s)
	token, err := s.Accounts.Operator().IssueReset(t.Context(), owner.Email)
	if err != nil {
		t.Fatal(err)
	}
	invitation := invitationTo(t, s, owner, guest.Email)
	for name, address := range map[string]string{"sign-up": "/sign-up", "reset": s.ResetLink(token), "join-new": invitation, "not-found": "/nothing"} {
		c.Open(address)
		c.Screenshot(name)
	}

	c.SignIn(guest.Email, guest.Password)
	c.Screenshot("no-workspace")
	c.Follow("[href='/account']")
	c.Screenshot("account-alone")
	c.Open(invitationTo(t, s, owner, "someone@acme.example"))
	c.Screenshot("join-wrong-user")
	c.Open(invitation)
	if c.Follow("form button"); c.Path() != "/w/acme" {
		t.Errorf("accepting ended at %s", c.Path())
	}
}

func TestRecordsInChromium(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := webtest.NewChromium(t, s.URL)
	owner := s.Workspace("acme")
	project := addProjects(t, s, owner)
	var deals []string
	for i := range 60 {
		deals = append(deals, fmt.Sprintf(`{"name":"%s %d","amount":"%d USD","stage":%q,"company":%q,"close_date":"2026-%02d-%02d"}`,
			[]string{"Annual renewal", "Badge readers", "Camera pilot"}[i/20], 2001+i, 750+i*i*130, []string{"lead", "qualified", "won", "lost"}[i*i%7%4],
			[]string{"Harbour Freight", "Dockside", "Dockside"}[i%3], 1+i%12, 1+i%28))
	}
	addRecords(t, s, s.Member(owner, access.MemberRole).Principal, "deals", deals...)
	c.SignIn(owner.Email, owner.Password)
	c.Click("[popovertarget=workspace-menu]")
	c.Screenshot("home")

	c.Open("/w/acme/objects/deals")
	c.Screenshot("records")
	c.Do(chromedp.KeyEvent(kb.Tab + kb.Enter))
	if got := webtest.Eval[string](c, "document.activeElement.id"); got != "main" {
		t.Errorf("the first link skips to %q, want the content", got)
	}
	c.Do(chromedp.KeyEvent("/"))
	c.Do(chromedp.KeyEvent("renewal 2007"))
	if c.PressEnter(); c.Text("tbody th") != "Annual renewal 2007" {
		t.Errorf("the search found %s", c.Text("main"))
	}
	c.Follow(".chip")
	c.Screenshot("record-backlinks")
	c.Follow(".card footer a")
	c.Screenshot("records-linked")
	c.Open("/w/acme/objects/projects")
	c.Screenshot("records-every-type")

	c.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		if _, err := chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"}); err != nil {
			return err
		}
		_, err := chromedp.CallBrowser(ctx, browser.SetPermission, browser.SetPermissionParams{
			Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted,
		})
		return err
	}))
	c.Open(project)
	c.Screenshot("record")
	if got := webtest.Eval[string](c, `document.querySelector("time[data-local]").textContent.replace(/\s/g, " ")`); got != "Jan 5, 2026, 11:30 PM" {
		t.Errorf("in Tokyo the kickoff is at %q", got)
	}
	c.Click(".copy")
	c.Do(chromedp.WaitVisible(chromedp.CSS(".copied")))
	if got := webtest.Eval[string](c, "navigator.clipboard.readText()"); got != c.Text(".code pre") {
		t.Errorf("the clipboard holds %q", got)
	}

	for i, path := range addHostile(t, s, owner) {
		if c.Open(path) != http.StatusOK {
			t.Errorf("%s did not open", path)
		}
		c.Screenshot(fmt.Sprint("hostile-", i))
	}
	c.Open("/w/acme/objects/nothing")
	c.Screenshot("not-found-in-workspace")
}
