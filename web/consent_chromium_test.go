package web_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/oauth/oauthtest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func signInOnTheWay(c *webtest.Chromium, user servertest.User, password string) {
	c.Fill("[name=email]", user.Email)
	c.Fill("[name=password]", password)
	c.Follow("form button")
}

func TestTheOfficialClientSignsInAndFollowsItsLevel(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	c := webtest.NewChromium(t, s.URL)
	assistant, consent := mcptest.StartAssistant(t, s.MCPURL())

	c.Open(consent)
	signInOnTheWay(c, owner, owner.Password)
	c.Click("[name=level][value=read]")
	c.Do(chromedp.WaitVisible(chromedp.CSS("#grant-preview[aria-busy=false]")))
	if got := c.Text("#grant-preview h2"); got != "This app will see 3 tools" {
		t.Errorf("the preview says %q", got)
	}
	c.Screenshot("consent")
	c.Follow("[value=allow]")
	first := assistant.List()
	expectList(t, "at Read", first.Tools, "search", "query", "read")

	c.Open("/")
	c.Screenshot("home-connected")
	c.Open(appsPath)
	for _, step := range []struct {
		level string
		tools []string
	}{
		{"write", []string{"search", "query", "read", "write", "edit_content", "organize", "propose_memory"}},
		{"full", []string{"search", "query", "read", "write", "edit_content", "organize", "delete", "propose_memory"}},
	} {
		c.Follow(".apps th a")
		c.Click("[name=level][value=" + step.level + "]")
		c.Screenshot("app")
		c.Follow("[value=save]")
		listing := assistant.List()
		expectList(t, "at "+step.level, listing.Tools, step.tools...)
		if listing.Authorization != first.Authorization {
			t.Errorf("at %s the client used another token", step.level)
		}
	}

	c.Screenshot("apps")
	c.Click(".apps .actions .danger")
	c.Follow("dialog .primary")
	c.Screenshot("apps-ended")
	if last := assistant.List(); last.Status != http.StatusUnauthorized || last.Authorization != first.Authorization || last.Consent == "" {
		t.Errorf("once revoked, the client got %d with tools %v, and wants consent at %q", last.Status, last.Tools, last.Consent)
	}
}

// Browsers enforce form-action and the opener policy on every hop, and only a real one shows it.
func TestConsentWorksWithoutScriptsInAPopupWhoseCallbackRedirectsAgain(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/callback" {
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1)+"/done?"+r.URL.RawQuery, http.StatusFound)
		}
	}))
	t.Cleanup(site.Close)
	client := oauthtest.Register(t, s.URL, "Popup", site.URL+"/callback")
	c := webtest.NewChromium(t, s.URL)

	// A second window opens this one by name, which makes this one its popup.
	c.Open(site.URL + "/")
	webtest.Eval[bool](c, `window.name = "popup"; window.open("").open("", "popup") === window`)
	c.DisableScripts()
	c.Open(client.AuthorizeURL())
	signInOnTheWay(c, owner, "a mistyped password")
	signInOnTheWay(c, owner, owner.Password)
	c.Follow("#consent button")
	signInOnTheWay(c, owner, owner.Password)
	c.Click("[name=level][value=full]")
	c.Click("[name=scopes][value='mcp:write']")
	c.Follow("#update-preview")
	if got := c.Text("#grant-preview h2"); got != "This app will see 4 tools" {
		t.Errorf("the preview says %q", got)
	}
	c.Follow("[value=allow]")
	if c.Path() != "/done" || !webtest.Eval[bool](c, "opener !== null") {
		t.Fatalf("the popup ended at %s, or lost its opener", c.Path())
	}
	expectTools(t, s, client.Redeem(webtest.Eval[string](c, "location.href")).AccessToken, "search", "query", "read", "delete")
}
