package apps_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/internal/webhook/webhooktest"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/views/apps/apptest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestTheSettingsView(t *testing.T) {
	t.Parallel()
	s := servertest.StartGmail(t, servertest.AllowLoopback)
	owner := s.Workspace("acme")
	key, receiver, browser := s.Key(owner), webhooktest.New(t), webtest.NewBrowser(t, s.URL)
	h := apptest.New(t, s.URL, key.Token)
	browser.SignIn(owner.Email, owner.Password)
	// signs checks that the secret on the screen verifies the next event.
	signs := func() {
		t.Helper()
		h.AwaitText("#secret code", "whsec_")
		receiver.Secret = h.Text("#secret code")
		mcptest.New(t, s.URL+"/mcp", key.Token).Call("write", `{"action":"create","object":"contacts","items":[{"data":{"name":"Ida"}}]}`).OK()
		receiver.Next()
	}

	h.Run("webhook_settings", `{}`)
	h.AwaitText("#overview", "No webhooks")
	h.Screenshot("settings-empty")
	h.Click("[data-slot=connect]")
	if link := h.Opened(); !strings.HasPrefix(link, s.URL) {
		t.Errorf("connecting opens %s", link)
	}
	mara := s.Link(owner, "mara@example.com")
	h.Click("[data-slot=refresh]")
	h.AwaitText("[data-slot=mailboxes]", "Not watched")
	mara.Inject(gmailsim.Fault{Error: gmailsim.BackendError, Times: gmailsim.Always})
	h.Click("[data-slot=watch]")
	h.AwaitText("[data-slot=mailboxes]", "Gmail did not answer")
	h.AwaitGone("[aria-busy]")
	mara.ClearFaults()
	h.Click("[data-slot=watch]")
	h.AwaitText("[data-slot=mailboxes]", "Not watched")
	h.Click("[data-slot=watch]")
	h.AwaitText("[data-slot=mailboxes]", "as it arrives")
	if h.Told("watch of mara@example.com on"); !h.Focused("[data-slot=watch]") {
		t.Error("the button lost the focus")
	}

	h.Click("[data-slot=add]")
	h.Press("https://10.0.0.1/" + kb.Enter)
	h.AwaitText("#problem", "private or reserved")
	h.Screenshot("settings-add")
	h.Fill("[name=url]", receiver.URL)
	h.Click(`[value="gmail.message.new"]`)
	h.Click("#add [data-slot=go]")
	approval := h.Opened()
	h.Click("#approve [data-slot=go]")
	h.AwaitText("#approve", "not been approved yet")
	h.Screenshot("settings-approve")
	browser.Get(approval).Expect(http.StatusOK, receiver.URL, "gmail.message.new").Submit("Subscribe", nil)
	h.Click("#approve [data-slot=go]")
	signs()
	h.Click("[data-slot=copy]")
	h.AwaitText("[data-slot=copy]", "Copied")
	h.Screenshot("settings-secret")
	h.Click("[data-slot=done]")
	h.AwaitText("[data-slot=subscriptions]", receiver.URL)

	h.Click("[data-slot=rotate]")
	h.Hold("webhook_rotate_secret", apptest.Reply)
	h.Click("#rotate [data-slot=go]")
	h.Break()
	h.AwaitText("#problem", "may have changed")
	h.Click("#rotate [data-slot=go]")
	signs()
	h.Click("[data-slot=done]")
	h.AwaitText("[data-slot=subscriptions]", receiver.URL)
	told, kept := h.Told("Rotated the secret"), webtest.Eval[string](h.Chromium, `frames[0].document.querySelector("main").textContent`)
	if strings.Contains(told+kept, "whsec_") || strings.Contains(told, receiver.URL) || !strings.Contains(told, "Added the webhook") {
		t.Errorf("the model was told %q, and the view keeps %q", told, kept)
	}

	h.Screenshot("settings")

	// Another credential's, with markup in a long URL, to an endpoint that has gone.
	gone, hostile := webhooktest.New(t), `/"><img/src=x/onerror=alert(1)>`+strings.Repeat("long", 200)
	gone.AnswerWith(http.StatusGone)
	other, err := s.Webhooks.Add(t.Context(), owner.Principal, s.Key(owner).ID, webhook.Request{URL: gone.URL + hostile, Types: []event.Type{event.TaskCompleted}})
	if err == nil {
		err = s.Webhooks.SendTest(t.Context(), owner.Principal, other.ID)
	}
	if err != nil {
		t.Fatal(err)
	}
	row := `[data-key="` + other.ID.String() + `"]`
	h.Reopen()
	h.AwaitText(row, hostile)
	for tries := 0; tries < 200 && !strings.Contains(h.Text(row), "410 Gone"); tries++ {
		h.Click("[data-slot=refresh]")
		h.AwaitGone("[aria-busy]")
	}
	h.AwaitText(row, "410 Gone")
	if h.Visible(row + " [data-slot=rotate]") {
		t.Error("another credential's secret can be rotated")
	}
	h.Screenshot("settings-long")
	h.Click(row + " [data-slot=remove]")
	h.Screenshot("settings-remove")
	h.Click("#remove [data-slot=go]")
	h.Told("Removed the webhook " + other.ID.String())
	h.AwaitText("[data-slot=subscriptions]", receiver.URL)
	h.AwaitGone(row)

	h.Use(s.Key(owner, access.WebhooksRead).Token)
	h.Reopen()
	h.AwaitText("[data-slot=subscriptions]", receiver.URL)
	h.AwaitGone("#overview button:not([data-slot=refresh])")
}
