package web_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestKeysInChromium(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := webtest.NewChromium(t, s.URL)
	owner := s.Workspace("acme")
	c.SignIn(owner.Email, owner.Password)
	c.Open(keysPath)
	c.Screenshot("keys-empty")
	s.NarrowedKey(s.Member(owner, access.MemberRole), access.ViewerRole)

	c.Follow(".empty a")
	c.Fill("[name=name]", "Claude Code on my laptop")
	c.Click("[value='mcp:write']")
	c.Do(chromedp.WaitVisible(chromedp.CSS("#key-preview[aria-busy=false]")))
	if got := c.Text("#key-preview h2"); got != "This key will see 7 tools" || c.Visible("#update-preview") {
		t.Errorf("the live preview says %q, or still has its button", got)
	}
	c.Screenshot("key-new")
	c.PressEnter()
	first := c.Text(secretText)
	c.Screenshot("key-ready")

	c.Open(keysPath)
	c.Follow("tbody [href$='/rotate']")
	c.Screenshot("key-rotate")
	c.Follow(".form-buttons .primary")
	expectTools(t, s, c.Text(secretText), "search", "query", "read", "write", "edit_content", "organize", "propose_memory")
	c.Open(keysPath)
	c.Screenshot("keys")

	c.Click(".overlap button")
	if c.Do(chromedp.KeyEvent(kb.Escape)); c.Visible("dialog") {
		t.Error("Escape leaves the dialog open")
	}
	inviteFromACrowd(t, s, c, owner)
	c.DisableScripts()
	c.Open(keysPath)
	c.Click("tbody .actions .danger")
	c.Follow("dialog .primary")
	expectUnauthorised(t, s, first)
	c.Click(".ended-keys summary")
	c.Screenshot("keys-ended")
}

func TestMembersAndRolesInChromiumWithoutScripts(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := webtest.NewChromium(t, s.URL)
	owner := s.Workspace("acme")
	admin := s.Member(owner, access.AdminRole)
	s.Key(admin)
	c.DisableScripts()
	c.SignIn(admin.Email, admin.Password)
	submit := func(name, field, value string) {
		c.Fill("[name="+field+"]", value)
		c.Screenshot(name)
		c.Follow(".form-buttons .primary")
	}

	c.Open(rolesPath + "/new")
	c.Click("[name=everywhere][value=read]")
	c.Click("[name='object.deals'][value=update]")
	submit("role-new", "name", "Sales")
	c.Screenshot("roles")
	c.Follow("tbody a")
	c.Screenshot("role-built-in")

	c.Open(membersPath + "/invite")
	submit("invite", "email", "a.rather.long.address.for.a.phone@subsidiary.acme.example")
	c.Screenshot("invited")
	c.Open(membersPath + "/service")
	c.Click("[name=role][value=Sales]")
	submit("service-member", "name", "Nightly sync")
	c.Screenshot("members")
	c.Follow("[href*='keys/new?member=']")
	c.Fill("[name=name]", "Warehouse")
	c.Follow("#new-key .primary")

	c.Open(memberPath(admin, "remove"))
	c.Screenshot("removal")
	c.Open(membersPath)
	c.Follow("tbody [href$='/role']")
	c.Click("[name=role][value=Sales]")
	c.Screenshot("change-role")
	if c.Follow(".form-buttons .primary"); c.Text("tbody .badge") != "Sales" {
		t.Errorf("after a change of role: %s", c.Text("main"))
	}
}
