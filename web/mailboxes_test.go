package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestMailboxesInChromiumWithoutScripts(t *testing.T) {
	t.Parallel()
	s := servertest.StartGmail(t)
	owner, mara := s.Workspace("acme"), s.Sim.AddAccount("mara@example.com", "Mara")
	c := webtest.NewChromium(t, s.URL)
	c.DisableScripts()
	shows := func(texts ...string) {
		t.Helper()
		for _, text := range texts {
			if page := c.Text("body"); !strings.Contains(page, text) {
				t.Fatalf("%q is not in %s", text, page)
			}
		}
	}
	c.SignIn(owner.Email, owner.Password)
	c.Follow("#sidebar [href$=mailboxes]")
	c.Screenshot("mailboxes-empty")
	c.Follow("main .empty button")
	c.Follow("#allow")
	shows("mara@example.com is linked", "Connected", "Needs Reply", "+30")

	c.Follow("[value=on]")
	c.Fill(".weight.new [name=label]", "Newsletters")
	c.Fill(".weight.new [name=points]", "-400")
	c.Follow(".weight.new button")
	shows("Watching, by push", "Give a whole number from -100 to 100.")
	c.Screenshot("mailboxes-refused")
	c.Fill(".weight.new [name=points]", "-40")
	c.Follow(".weight.new button")
	shows("Newsletters", "−40")

	s.Link(owner, "mara.okafor@a-rather-long-domain.example").Revoke()
	c.Open("/w/acme/mailboxes")
	shows("Default", "Not connected", "Google has ended Postern's access", "Link again")
	c.Screenshot("mailboxes")

	c.Click(".mailbox header .danger")
	c.Follow("dialog .primary")
	shows("mara@example.com is disconnected")
	if mara.Granted() {
		t.Error("the grant is still there")
	}
}

func TestAMailboxIsItsMembersAlone(t *testing.T) {
	t.Parallel()
	s := servertest.StartGmail(t)
	owner := s.Workspace("acme")
	viewer := s.Member(owner, access.ViewerRole)
	s.Link(viewer, "mara@example.com")

	page := browserOf(t, s.Server, viewer).Get("/w/acme/mailboxes").
		Submit("Set", webtest.Fields{"label": {"needs reply"}, "points": {"5"}}).
		Submit("Set", webtest.Fields{"label": {"<b>VIP</b>"}, "points": {"60"}})
	if got := page.Text(".weight bdi, .weight strong"); got != "<b>VIP</b> +60 needs reply +5" {
		t.Errorf("the weights are %q", got)
	}
	if got := page.Submit("Remove <b>VIP</b>", nil).Text(".weight bdi"); got != "needs reply" {
		t.Errorf("after removing the first, the weights are %q", got)
	}

	admin := browserOf(t, s.Server, owner)
	admin.Get("/w/acme/mailboxes").Expect(http.StatusOK, "No mailbox yet")
	mailbox := strings.TrimSuffix(page.Find(".weight").AttrOr("action", ""), "weights")
	for _, change := range []string{"weights", "watch", "disconnect"} {
		admin.Post(mailbox+change, webtest.Fields{"label": {"x"}, "points": {"1"}, "watch": {"on"}}).Expect(http.StatusNotFound)
	}
}
