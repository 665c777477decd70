package webhook_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/internal/webhook/webhooktest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

type answer struct {
	Status string `json:"status"`
	Link   string `json:"approval_url"`
	ID     string `json:"id"`
	Secret string `json:"secret"`
	Active bool   `json:"active"`
}

func (f *fixture) answerTo(format string, args ...any) (a answer) {
	f.t.Helper()
	f.call(format, args...).Into(&a)
	return a
}

func TestSubscribingWaitsForAPerson(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.link(f.owner.Principal, "mara@example.com")
	watcher, _ := f.Subscribe(f.owner, f.Key(f.owner).ID, event.ApprovalRequested)
	receiver, b := webhooktest.New(t), f.browser(f.owner)
	url := receiver.URL + "?token=<b>"
	subscribe := func() answer {
		return f.answerTo(`webhook_subscribe {"url":%q,"event_types":["gmail.message.new","record.created"]}`, url)
	}

	asked := subscribe()
	if asked.Status != "awaiting_approval" || asked.ID != "" || subscribe() != asked {
		t.Fatalf("the call answered %+v, then %+v", asked, subscribe())
	}
	if e := watcher.Next(); !strings.Contains(string(e.Data), `"ref":"approval:`+asked.Link[strings.LastIndex(asked.Link, "/")+1:]) {
		t.Errorf("the request was announced as %s", e.Body)
	}
	f.change()
	same(t, "events before approval", f.types(receiver)+f.types(watcher), "")

	card := b.Get(asked.Link).Expect(http.StatusOK, url, "record.created", "gmail.message.new", "mara@example.com")
	approve := card.Find(`form[action$="/subscribe"]`).AttrOr("action", "")
	digest := webtest.Fields{"digest": {card.Find(`[name=digest]`).AttrOr("value", "")}}
	f.browser(f.Member(f.owner, access.AdminRole)).Post(approve, digest).Expect(http.StatusNotFound)
	b.Post(approve, webtest.Fields{"digest": {"of something else"}}).Expect(http.StatusConflict)
	same(t, "webhooks after two bad approvals", f.count(`webhooks`), 1)
	f.link(f.owner.Principal, "linked-since@example.com")
	card.Submit("Subscribe", nil).Expect(http.StatusOK, "The webhook is open")
	card.Submit("Subscribe", nil).Expect(http.StatusConflict)
	same(t, "webhooks to the mailbox that was shown", f.count(`webhooks WHERE cardinality(mailbox_ids) = 1`), 1)

	first := subscribe()
	f.exec(`DELETE FROM mailboxes WHERE address = 'linked-since@example.com'`)
	second := subscribe()
	if !first.Active || !strings.HasPrefix(first.Secret, "whsec_") || second != (answer{ID: first.ID, Active: true}) {
		t.Fatalf("after approval the call answered %+v, then %+v", first, second)
	}
	receiver.Secret = first.Secret
	f.change()
	same(t, "events after approval", f.types(receiver), "record.created")

	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(first.Secret, "whsec_"))
	f.check(err)
	same(t, "tables with the secret", f.stored(first.Secret[6:])+f.stored(fmt.Sprintf("%x", key)), 0)
	if shown := f.call(`webhook_list {}`).OK() + f.call(`webhook_settings {}`).OK() + f.Logs(); strings.Contains(shown, first.Secret[6:]) || !strings.Contains(shown, `"ok":true,"status":200`) {
		t.Errorf("the lists and the log hold %s", shown)
	}

	same(t, "unsubscribing", f.call(`webhook_unsubscribe {"subscription_id":%q}`, first.ID).OK(), `{"unsubscribed":true}`)
	f.change()
	same(t, "events after that", f.types(receiver), "")
	again := subscribe()
	if again.Status != "awaiting_approval" || again.Link == asked.Link {
		t.Fatalf("one approval opened it twice: %+v", again)
	}
	b.Get(again.Link).Submit("Decline", nil)
	refused(t, f.call(`webhook_subscribe {"url":%q,"event_types":["record.created","gmail.message.new"]}`, url), "APPROVAL_DECLINED", "declined")

	// What the key could ask for, it may no longer have by the time somebody approves.
	card = b.Get(f.answerTo(`webhook_subscribe {"url":%q,"event_types":["task.created"]}`, receiver.URL).Link)
	f.check(f.Credentials.Change(t.Context(), f.owner.Principal, f.key.ID, credential.Change{Grant: credential.Grant{Scopes: []access.Scope{access.WebhooksWrite}, Level: access.LevelFull}}))
	card.Submit("Subscribe", nil).Expect(http.StatusForbidden, "need the scope tasks:read")
	same(t, "webhooks in the end", f.count(`webhooks`), 1)
}

func TestBadSubscriptionsAreRefused(t *testing.T) {
	t.Parallel()
	f := setup(t, func(c *server.Config) { c.OutboundAllow = nil })
	// No record changes here, so nothing is ever sent to these names.
	const good = `"url":"https://hooks.example/%d","event_types":["record.deleted"]`
	refused(t, f.call(`webhook_subscribe {"url":"http://hooks.example"}`), fault.ValueInvalid, "must use HTTPS")
	refused(t, f.call(`webhook_subscribe {"url":"https://127.0.0.1"}`), fault.ValueInvalid, "private or reserved")
	refused(t, f.callAs(f.Key(f.owner, access.WebhooksWrite), `webhook_subscribe {`+good+`}`, 0), "", "mcp:read")
	typo := f.call(`webhook_subscribe {"url":"https://hooks.example","event_types":["typo"]}`).Error.Message
	for _, valid := range event.Types() {
		if !strings.Contains(typo, string(valid)) {
			t.Errorf("the refusal of an unknown type leaves out %s: %s", valid, typo)
		}
	}
	same(t, "requests left by refusals", f.count(`approvals`), 0)

	unasked := f.unaskedKey()
	card := f.browser(f.owner).Get(f.answerTo(`webhook_subscribe {`+good+`}`, 0).Link)
	f.callAs(unasked, `webhook_subscribe {`+good+`,"idempotency_key":"k"}`, 1).OK()
	refused(t, f.callAs(unasked, `webhook_subscribe {`+good+`,"idempotency_key":"k"}`, 2), fault.ValueInvalid, "other arguments")

	var calls sync.WaitGroup
	var secrets atomic.Int32
	for i := range webhook.MaxPerMember + 5 {
		calls.Go(func() {
			if strings.Contains(f.callAs(unasked, `webhook_subscribe {`+good+`}`, 100+i).Body, "whsec_") {
				secrets.Add(1)
			}
		})
	}
	calls.Wait()
	same(t, "secrets from simultaneous calls", int(secrets.Load()), webhook.MaxPerMember-1)
	refused(t, f.call(`webhook_subscribe {`+good+`}`, 3), fault.TooLarge, "at most 20")
	card.Submit("Subscribe", nil).Expect(http.StatusRequestEntityTooLarge, "at most 20")
	same(t, "webhooks", f.count(`webhooks`), webhook.MaxPerMember)
}

func TestRotation(t *testing.T) {
	t.Parallel()
	f := setup(t)
	receiver, hook := f.Subscribe(f.owner, f.key.ID)
	signedBy := func(secrets ...string) (verdicts string) {
		f.change()
		e := receiver.Next()
		for _, s := range secrets {
			verdicts += fmt.Sprint(e.Verifies(s), " ")
		}
		return strings.TrimSpace(verdicts)
	}
	rotate := func(hours int) string {
		receiver.Secret = f.answerTo(`webhook_rotate_secret {"subscription_id":%q,"overlap_hours":%d}`, hook.ID, hours).Secret
		return receiver.Secret
	}

	second := rotate(24)
	same(t, "during an overlap", signedBy(hook.Secret, second), "true true")
	f.pass(25 * time.Hour)
	same(t, "after it", signedBy(hook.Secret, second), "false true")
	third := rotate(1)
	fourth := rotate(0)
	same(t, "with none", signedBy(second, third, fourth), "false false true")

	refused(t, f.callAs(f.Key(f.owner), `webhook_rotate_secret {"subscription_id":%q}`, hook.ID), "", "that subscribed")
	admin := f.Key(f.Member(f.owner, access.AdminRole))
	refused(t, f.callAs(admin, `webhook_rotate_secret {"subscription_id":%q}`, hook.ID), fault.NotFound, "no such webhook")
	refused(t, f.callAs(admin, `webhook_unsubscribe {"subscription_id":%q}`, hook.ID), fault.NotFound, "no such webhook")
	same(t, "another member's list", f.callAs(admin, `webhook_list {}`).OK(), `{"subscriptions":[]}`)

	ring := func(keys string) func(*server.Config) {
		return func(c *server.Config) {
			var err error
			c.Secret, err = secret.ParseRing(keys)
			f.check(err)
		}
	}
	newKey := secret.NewKey()
	f.restart(servertest.AllowLoopback, ring(newKey+","+strings.Repeat("test", 8)))
	same(t, "with a new key on the server's ring", signedBy(fourth), "true")
	f.settle()
	f.exec(`UPDATE webhooks SET secret = 'under a lost key'`)
	f.change()
	same(t, "without its key", f.history(hook.ID).Disabled, webhook.SecretLost)
	same(t, "resuming it too soon", fault.CodeOf(f.Webhooks.Resume(t.Context(), f.owner.Principal, hook.ID, true)), fault.Conflict)
	rotate(0)
	f.check(f.Webhooks.Resume(t.Context(), f.owner.Principal, hook.ID, true))
	same(t, "once rotated and resumed", f.types(receiver), "record.created")
}
