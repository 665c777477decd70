package web_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook/webhooktest"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

// awaitText reloads a page until what a job does shows on it.
func awaitText(t *testing.T, b *webtest.Browser, path, text string) *webtest.Page {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for tick := time.Tick(20 * time.Millisecond); ; <-tick {
		if page := b.Get(path); strings.Contains(page.Text("main"), text) || time.Now().After(deadline) {
			return page.Expect(http.StatusOK, text)
		}
	}
}

func TestTheWebhooksPages(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.AllowLoopback)
	owner := s.Workspace("acme")
	member := s.Member(owner, access.MemberRole)
	signedIn := func(user servertest.User) *webtest.Browser {
		b := webtest.NewBrowser(t, s.URL)
		b.SignIn(user.Email, user.Password)
		return b
	}
	b, admin, receiver := signedIn(member), signedIn(owner), webhooktest.New(t)
	url := receiver.URL + "/private-token"

	b.Get("/w/acme").Follow("Webhooks").Expect(http.StatusOK, "No webhooks").Follow("New webhook").Expect(http.StatusOK, "First make a key")
	key, ownersKey := s.Key(member, access.WorkspaceRead, access.WorkspaceWrite, access.WebhooksWrite), s.Key(owner)
	form := b.Get("/w/acme/webhooks/new")
	for field, fields := range map[string]webtest.Fields{
		"url":         {"url": {"https://10.0.0.1"}},
		"event_types": {"url": {url}, "event_types": {}},
		"credential":  {"url": {url}, "event_types": {"record.created"}, "credential": {ownersKey.ID.String()}},
	} {
		if page := b.Post("/w/acme/webhooks/new", withDefaults(fields, key.ID.String())); page.FieldError(field) == "" || page.Find(`[name=url]`).AttrOr("value", "") != fields.Get("url") {
			t.Errorf("a bad %s is not shown beside its field, with the input kept: %s", field, page.Text("main"))
		}
	}
	revealed := form.Submit("Add webhook", webtest.Fields{"url": {url}}).Expect(http.StatusOK, "Copy it now")
	receiver.Secret = revealed.Text("#secret code")
	form.Submit("Add webhook", webtest.Fields{"url": {url}}).Expect(http.StatusConflict, "gets these events already")
	page := revealed.Follow("Done").Expect(http.StatusOK, "No events yet")
	path := page.URL.Path

	page.Submit("Send a test event", nil)
	test := receiver.Next()
	awaitText(t, b, path, "Healthy").Expect(http.StatusOK, "Delivered", test.ID, "200 OK").Submit("Resend", nil)
	if again := receiver.Next(); again.ID != test.ID {
		t.Errorf("%s was resent as %s", test.ID, again.ID)
	}
	receiver.Secret = page.Submit("Rotate", webtest.Fields{"overlap": {"0"}}).Text("#secret code")

	receiver.Answer(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<b>moved</b>", http.StatusGone) })
	items := strings.Repeat(`{"data":{"name":"Ida"}},`, 30)
	mcptest.New(t, s.URL+mcp.Path, key.Token).Call("write", `{"action":"create","object":"contacts","items":[`+strings.TrimSuffix(items, ",")+`]}`).OK()
	page = awaitText(t, b, path, "The endpoint answered 410 Gone. It has missed 30 events")
	if older := page.Follow("Not delivered").Follow("Next").Expect(http.StatusOK, "<b>moved</b>"); older.Find(".deliveries > details").Length() != 5 {
		t.Errorf("the second page has %d of 30 events", older.Find(".deliveries > details").Length())
	}
	receiver.AnswerWith(http.StatusOK)
	page.Submit("Resume with the missed events", nil)
	awaitText(t, b, path+"?show=undelivered", "Nothing is outstanding")

	overseen := admin.Get("/w/acme/webhooks").Expect(http.StatusOK, "Other members' webhooks", "127.0.0.1")
	if html, _ := overseen.Find("main").Html(); strings.Contains(html, "private-token") {
		t.Error("an admin sees the whole URL")
	}
	admin.Get(path).Expect(http.StatusNotFound)
	colleague := signedIn(s.Member(owner, access.MemberRole))
	for _, action := range []string{"/test", "/resume", "/rotate", "/resend/" + test.ID} {
		admin.Post(path+action, webtest.Fields{"overlap": {"0"}}).Expect(http.StatusNotFound)
	}
	colleague.Post(path+"/remove", nil).Expect(http.StatusNotFound)
	if text := colleague.Get("/w/acme/webhooks").Text("main"); strings.Contains(text, "127.0.0.1") {
		t.Errorf("another member sees %s", text)
	}
	overseen.Submit("Remove webhook", nil).Expect(http.StatusOK, "The webhook is removed")
	b.Get(path).Expect(http.StatusNotFound)
	admin.Get("/w/acme/activity").Expect(http.StatusOK, "Opened a webhook", "Removed a webhook")
}

func withDefaults(fields webtest.Fields, credential string) webtest.Fields {
	for name, value := range map[string]string{"credential": credential, "event_types": "record.created"} {
		if !fields.Has(name) {
			fields.Set(name, value)
		}
	}
	return fields
}

func TestWebhooksInChromium(t *testing.T) {
	t.Parallel()
	s := servertest.StartGmail(t, servertest.AllowLoopback)
	owner := s.Workspace("acme")
	s.Link(owner, "mara@example.com")
	c := webtest.NewChromium(t, s.URL)
	member, key := s.Member(owner, access.MemberRole), s.Key(owner)
	s.Subscribe(member, s.Key(member).ID)
	receiver, hook := s.Subscribe(owner, key.ID, event.RecordCreated, event.MailReceived)
	s.Link(owner, "sales@example.com")
	assistant, b := mcptest.New(t, s.URL+mcp.Path, key.Token), webtest.NewBrowser(t, s.URL)
	b.SignIn(owner.Email, owner.Password)
	path := "/w/acme/webhooks/" + hook.ID.String()
	write := func(shows string) {
		assistant.Call("write", `{"action":"create","object":"contacts","items":[{"data":{"name":"Ida"}}]}`).OK()
		awaitText(t, b, path, shows)
	}
	write("Delivered")
	receiver.Answer(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "upstream is restarting", http.StatusBadGateway)
	})
	write("next attempt")
	assistant.Call("webhook_subscribe", map[string]any{"url": webhooktest.New(t).URL + "/" + strings.Repeat("a1b2", 30)}).OK()

	c.SignIn(owner.Email, owner.Password)
	c.Open("/w/acme/approvals")
	c.Screenshot("webhook-approval")
	c.Follow(`form[action$="/subscribe"] button.primary`)
	c.Open("/w/acme/webhooks/new")
	c.Screenshot("webhook-new")
	c.Open("/w/acme/webhooks")
	c.Screenshot("webhooks")
	c.Follow(`a[href="` + path + `"]`)
	c.Click(".deliveries > details:first-child > summary")
	if text := c.Text(".deliveries > details:first-child"); !strings.Contains(text, "upstream is restarting") || !c.Visible(".deliveries > details:first-child form button") {
		t.Errorf("an opened event shows %q", text)
	}
	c.Screenshot("webhook")
}
