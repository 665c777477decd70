package webhook_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook"
)

func TestAMailboxLinkedLaterIsCoveredOnceAPersonSaysSo(t *testing.T) {
	t.Parallel()
	f := setup(t)
	first := f.link(f.owner.Principal, "mara@example.com")
	receiver, hook := f.Subscribe(f.owner, f.key.ID, event.MailGap)
	b, path := f.browser(f.owner), "/w/acme/webhooks/"+hook.ID.String()
	heard := func(m event.Mailbox) bool {
		f.emit(m.Gap(f.Config.Secret))
		return f.types(receiver) != ""
	}
	says := func(problem string) {
		t.Helper()
		b.Get("/w/acme/webhooks").Expect(http.StatusOK, problem)
		if list := f.call(`webhook_list {}`).OK(); !strings.Contains(list, problem) {
			t.Errorf("%q is not in %s", problem, list)
		}
	}
	says("No mailbox is being watched")

	f.exec(`DELETE FROM mailboxes WHERE id = ?`, first.ID)
	again := f.link(f.owner.Principal, "mara@example.com")
	says("A mailbox linked later is not covered")
	const subscribe = `webhook_subscribe {"url":%q,"event_types":["gmail.sync.gap"]}`
	asked := f.answerTo(subscribe, receiver.URL)
	same(t, "subscribing again", asked.Status+asked.ID, "awaiting_approval")
	same(t, "heard before approval", heard(again), false)
	unshown := f.link(f.owner.Principal, "sales@example.com")
	b.Get(asked.Link).Expect(http.StatusOK, "mara@example.com").Submit("Subscribe", nil)
	same(t, "heard afterwards, under the same secret", heard(again), true)
	same(t, "heard from a mailbox that was not shown", heard(unshown), false)

	colleague := f.Member(f.owner, access.AdminRole)
	theirs := f.link(colleague.Principal, "ben@example.com")
	b.Post(path+"/cover/"+theirs.ID.String(), nil).Expect(http.StatusNotFound)
	f.browser(colleague).Post(path+"/cover/"+unshown.ID.String(), nil).Expect(http.StatusNotFound)
	b.Get(path).Expect(http.StatusOK, "Not covered").Submit("Add sales@example.com", nil).Expect(http.StatusOK, "Not watched")
	same(t, "heard once it is added on the page", heard(unshown), true)
	same(t, "a repeat now", f.answerTo(subscribe, receiver.URL), answer{ID: hook.ID.String(), Active: true})
	same(t, "webhooks", f.count(`webhooks`), 1)

	f.key = f.unaskedKey()
	receiver.Secret = f.answerTo(subscribe, receiver.URL).Secret
	newest := f.link(f.owner.Principal, "legal@example.com")
	same(t, "a repeat that need not ask", f.answerTo(subscribe, receiver.URL).Secret, "")
	same(t, "heard after it", heard(newest), true)
}

func TestARepeatForAllEventsOpensNoSecondWebhook(t *testing.T) {
	t.Parallel()
	f := setup(t)
	const subscribe = `webhook_subscribe {"url":"https://hooks.example"}` // nothing happens that it would be sent
	f.browser(f.owner).Get(f.answerTo(subscribe).Link).Submit("Subscribe", nil)
	f.link(f.owner.Principal, "mara@example.com")
	first := f.answerTo(subscribe)
	same(t, "the secret, though there are more types by now", strings.HasPrefix(first.Secret, "whsec_"), true)
	same(t, "the next repeat", f.answerTo(subscribe), answer{ID: first.ID, Active: true})
}

func (f *fixture) unaskedKey() credential.Issued {
	f.t.Helper()
	key, err := f.Credentials.CreateKey(f.t.Context(), f.owner.Principal, credential.NewKey{Name: "Script", Scopes: access.AllScopes(), NoApproval: true})
	f.check(err)
	return key
}

func TestTheLongestListFitsAClient(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.link(f.owner.Principal, "mara@example.com")
	other := f.Key(f.owner)
	for i := range webhook.MaxPerMember { // nothing happens that they would be sent
		_, err := f.Webhooks.Add(t.Context(), f.owner.Principal, other.ID, webhook.Request{URL: "https://hooks.example/" + strings.Repeat("a", 950+i)})
		f.check(err)
	}
	f.exec(`UPDATE webhooks SET disabled_for = 'forbidden', last_attempt = '{"at":"2026-03-01T09:00:00Z","error":"The connection was refused."}'`)
	if list := f.call(`webhook_settings {}`).OK(); len(list) > 30_000 || strings.Count(list, "aaa…") != webhook.MaxPerMember {
		t.Errorf("the list has %d characters: %.1000s", len(list), list)
	}
}
