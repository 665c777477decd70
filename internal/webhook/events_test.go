package webhook_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/tenant/policy"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/internal/webhook/webhooktest"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/web/webtest"
)

// changes words the events that receiver has got since it was last asked, sorted.
func (f *fixture) changes(receiver *webhooktest.Receiver) string {
	f.t.Helper()
	f.settle()
	var told []string
	for _, e := range receiver.Rest() {
		var c event.Change
		f.check(json.Unmarshal(e.Data, &c))
		told = append(told, fmt.Sprintf("%s %s v%d %v", strings.TrimPrefix(e.Type, "record."), c.Object, c.Version, c.Changed))
	}
	slices.Sort(told)
	return strings.Join(told, "; ")
}

func idOf(ref string) uuid.UUID { return uuid.MustParse(strings.TrimPrefix(ref, "record:")) }

func (f *fixture) importCompanies(dryRun bool, names ...string) record.Imported {
	f.t.Helper()
	imported, err := f.Records.Import(f.t.Context(), f.owner.Principal, record.Import{
		Object: "companies", DryRun: dryRun,
		Rows: func(yield func(record.ImportRow, error) bool) {
			for i, name := range names {
				if !yield(record.ImportRow{Line: i + 2, Data: record.Values{"name": fmt.Appendf(nil, "%q", name)}}, nil) {
					return
				}
			}
		},
	})
	f.check(err)
	return imported
}

func (f *fixture) undo(scope record.Scope) {
	f.t.Helper()
	request := record.Undo{Scope: scope}
	preview, err := f.Records.PreviewUndo(f.t.Context(), f.owner.Principal, request)
	f.check(err)
	_, err = f.Records.Undo(f.t.Context(), f.owner.Principal, request, preview.Seal)
	f.check(err)
}

func TestEveryChangeToRecordsIsAnnounced(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.change()
	same(t, "deliveries and jobs with no webhook", f.count(`webhook_deliveries`)+f.count(`river_job WHERE queue = ?`, event.Queue), 0)
	receiver, _ := f.Subscribe(f.owner, f.key.ID)
	stranger := f.Workspace("globex")
	elsewhere, _ := f.Subscribe(stranger, f.Key(stranger).ID)
	onlyDeletions, _ := f.Subscribe(f.owner, f.key.ID, event.RecordDeleted)

	kept := f.create("companies", `{"name":"Walrus Ltd"}`)
	first := receiver.Next()
	same(t, "the data", string(first.Data), fmt.Sprintf(
		`{"ref":%q,"object":"companies","version":1,"changed":["name"],"actor":"user:%s","credential_id":%q}`, kept, f.owner.Member.ID, f.key.ID))
	if first.Type != "record.created" || first.Workspace != "acme" || time.Since(first.Timestamp).Abs() > time.Minute {
		t.Errorf("the event is %s", first.Body)
	}

	twin := f.create("companies", `{"name":"Walrus","domain":"walrus.example"}`)
	contact := f.create("contacts", fmt.Sprintf(`{"name":"Ida","company":%q,"notes":"Old"}`, twin))
	same(t, "creating", f.changes(receiver), "created companies v1 [domain name]; created contacts v1 [company name notes]")

	for _, step := range []struct{ call, want string }{
		{`write {"action":"update","items":[{"ref":%q,"data":{"name":"Ida","email":"ida@walrus.example"}}]}`, "updated contacts v2 [email]"},
		{`write {"action":"update","items":[{"ref":%q,"data":{"name":"Ida"}}]}`, ""},
		{`write {"action":"update","items":[{"ref":%q,"data":{"name":"Eva"}}],"dry_run":true}`, ""},
		{`delete {"ref":%q}`, "deleted contacts v3 []"},
		{`write {"action":"restore","refs":[%q]}`, "created contacts v4 [company email name notes]"},
	} {
		f.call(step.call, contact).OK()
		same(t, step.call, f.changes(receiver), step.want)
	}

	merge, err := f.Records.Merge(t.Context(), f.owner.Principal, record.Merge{Into: idOf(kept), From: idOf(twin), IntoVersion: 1, FromVersion: 1})
	f.check(err)
	same(t, "merging", f.changes(receiver), "deleted companies v2 []; updated companies v2 [domain]; updated contacts v5 [company]")
	f.undo(record.Scope{Batch: merge})
	same(t, "undoing the merge", f.changes(receiver), "created companies v3 [domain name]; updated companies v3 [domain]; updated contacts v6 [company]")

	f.call(`write {"action":"update","refs":[%q],"data":{"notes":"New"}}`, contact).OK()
	f.undo(record.Scope{Record: idOf(contact), Version: 7})
	same(t, "an edit and its revert", f.changes(receiver), "updated contacts v7 [notes]; updated contacts v8 [notes]")

	f.importCompanies(true, "A", "B")
	f.importCompanies(false, "A", "")
	same(t, "a dry run and a refused import", f.changes(receiver), "")
	imported := f.importCompanies(false, "A", "B")
	if e := receiver.Next(); e.Type != "import.completed" || !strings.Contains(string(e.Data), `"ref":"batch:`+imported.Batch.String()+`","object":"companies","rows":{"created":2,`) {
		t.Errorf("an import gave %s", e.Body)
	}
	f.undo(record.Scope{Batch: imported.Batch})
	same(t, "undoing the import", f.changes(receiver), "deleted companies v2 []; deleted companies v2 []")

	f.browser(f.owner).Get("/w/acme/objects/deals/records/new").Submit("Create", map[string][]string{"value.name": {"Renewal"}})
	if e := receiver.Next(); e.Type != "record.created" || !strings.HasSuffix(string(e.Data), `"credential_id":null}`) {
		t.Errorf("a page gave %s", e.Body)
	}

	same(t, "the webhook for deletions", f.types(onlyDeletions), strings.TrimSpace(strings.Repeat("record.deleted ", 4)))
	same(t, "another workspace's webhook", f.types(elsewhere), "")
	same(t, "tables with a value in them", f.stored("ida@walrus.example"), 0)
}

func TestARolledBackChangeSendsNothing(t *testing.T) {
	t.Parallel()
	f := setup(t)
	receiver, _ := f.Subscribe(f.owner, f.key.ID)

	// The audit row is the last thing that a write stores, after its event and job.
	f.exec(`ALTER TABLE audit_entries ADD CONSTRAINT broken CHECK (action <> 'record.create') NOT VALID`)
	f.call(`write {"action":"create","object":"contacts","items":[{"data":{"name":"Ida"}}]}`).Refusal()
	same(t, "deliveries and jobs", f.count(`webhook_deliveries`)+f.count(`river_job WHERE queue = ?`, event.Queue), 0)

	f.exec(`ALTER TABLE audit_entries DROP CONSTRAINT broken`)
	f.change()
	same(t, "events", f.types(receiver), "record.created")
}

func TestEachDeliveryTakesTheRightsOfItsMoment(t *testing.T) {
	t.Parallel()
	f := setup(t)
	contactsOnly := f.Role(f.owner, access.Rights{Objects: map[string][]access.Action{"contacts": {access.Read}}})
	key := f.Key(f.owner)
	receiver, hook := f.Subscribe(f.owner, key.ID)
	regrant := func(role string, scopes ...access.Scope) {
		f.check(f.Credentials.Change(t.Context(), f.owner.Principal, key.ID, credential.Change{Grant: credential.Grant{Scopes: scopes, Level: access.LevelFull, Role: role}}))
	}

	receiver.AnswerWith(500)
	company := f.create("companies", `{"name":"Walrus"}`)
	f.create("contacts", fmt.Sprintf(`{"name":"Ida","company":%q}`, company))
	f.settle()
	regrant(contactsOnly, access.WorkspaceRead, access.WebhooksWrite)
	f.settle()
	receiver.Rest()
	receiver.AnswerWith(200)
	f.pass(time.Hour)
	same(t, "the retries once the key knows only contacts", f.changes(receiver), "created contacts v1 [name]")
	same(t, "deliveries kept", f.count(`webhook_deliveries`), 1)

	regrant("", access.WebhooksWrite)
	f.change()
	same(t, "without mcp:read", f.types(receiver), "")

	regrant("", access.WorkspaceRead, access.WebhooksWrite)
	writer := f.owner.Principal
	write := func() {
		_, err := f.Records.Write(t.Context(), writer, record.Write{Action: record.Create, Object: "deals", Items: []record.Item{{Data: record.Values{"name": []byte(`"A"`)}}}})
		f.check(err)
	}
	f.SetPolicy(f.owner, policy.Settings{Off: []string{"webhooks:write"}})
	write()
	same(t, "with webhooks switched off by policy", f.types(receiver), "")
	same(t, "its state", f.history(hook.ID).Disabled, webhook.Forbidden)
	if err := f.Webhooks.Resume(t.Context(), writer, hook.ID, true); err == nil {
		t.Error("it was resumed against the policy")
	}
	f.SetPolicy(f.owner, policy.Settings{})
	browser := webtest.NewBrowser(t, f.URL)
	browser.SignIn(f.owner.Email, f.owner.Password)
	browser.Get("/w/acme/webhooks/"+hook.ID.String()).Expect(http.StatusOK, "disabled until you resume it", "does not resume it", "missed 1 event").
		Submit("Resume with the missed events", nil).Expect(http.StatusOK)
	same(t, "once resumed", f.types(receiver), "record.created")

	f.check(f.Credentials.Revoke(t.Context(), writer, key.ID))
	same(t, "the list after revoking", f.call(`webhook_list {}`).OK(), `{"subscriptions":[]}`)
	write()
	same(t, "after revoking", f.types(receiver), "")
	same(t, "rows left", f.count(`webhooks`)+f.count(`webhook_deliveries`), 0)
}

func (f *fixture) emit(events ...event.Event) {
	f.t.Helper()
	f.check(f.DB.Tenant(f.t.Context(), f.owner.Workspace.ID, func(tx *db.Tx) error { return event.Emit(tx, events...) }))
}

// link adds the row of a mailbox, which is all that events need of one.
func (f *fixture) link(member access.Principal, address string) event.Mailbox {
	f.t.Helper()
	m := event.Mailbox{Workspace: member.Workspace.ID, Member: member.Member.ID, ID: db.NewID(), Address: address}
	f.exec(`INSERT INTO mailboxes (workspace_id, id, member_id, address, state, refresh_token, scopes, label_weights, watched, linked_at, granted_at, check_at)
		VALUES (?, ?, ?, ?, 'connected', '', '{}', '{}', false, now(), now(), 'infinity')`, m.Workspace, m.ID, m.Member, address)
	return m
}

func TestMailEventsAreSealedPersonalAndErased(t *testing.T) {
	t.Parallel()
	f := setup(t)
	colleague := f.Member(f.owner, access.AdminRole)
	refused(t, f.call(`webhook_subscribe {"url":"http://127.0.0.1","event_types":["gmail.message.new"]}`), "VALUE_INVALID", "need a linked mailbox")
	approved, theirs := f.link(f.owner.Principal, "mara@example.com"), f.link(colleague.Principal, "mara@example.com")
	receiver, _ := f.Subscribe(f.owner, f.key.ID)
	colleagues, _ := f.Subscribe(colleague, f.Key(colleague).ID)
	withoutMail, _ := f.Subscribe(f.owner, f.Key(f.owner, access.WebhooksWrite).ID)
	later := f.link(f.owner.Principal, "sales@example.com")
	ring, message := f.Config.Secret, event.Message{ID: "m1", ThreadID: "t1", From: "ben@example.org", Subject: "Lease", Snippet: "Pickup at 9:30", Date: "2026-03-01T09:00:00Z"}

	f.emit(approved.Received(ring, message), later.Received(ring, message), theirs.Gap(ring))
	same(t, "the mail", string(receiver.Next().Data), `{"message_id":"m1","thread_id":"t1","label_ids":[],"from":"ben@example.org",`+
		`"subject":"Lease","snippet":"Pickup at 9:30","date":"2026-03-01T09:00:00Z","account":"mara@example.com"}`)
	same(t, "the colleague's gap", string(colleagues.Next().Data), `{"account":"mara@example.com"}`)
	f.emit(event.New(f.owner.Principal, event.PDFSigned, event.Change{Ref: "pdf:1"}).For(f.owner.Member.ID))
	same(t, "what else each got", f.types(receiver)+"|"+f.types(colleagues)+"|"+f.types(withoutMail), "pdf.signed||")
	same(t, "tables with the mail in clear", f.stored("Pickup"), 0)
	same(t, "tables with an id in clear", f.stored("pdf:1"), 1)
	if got := f.call(`webhook_settings {}`).OK(); !strings.Contains(got, `"gmail_connected":true,"gmail_email":"mara@example.com","watching":false,"watch_expiration":null,"other_mailboxes":[{`) {
		t.Errorf("the settings are %s", got)
	}

	f.exec(`DELETE FROM mailboxes WHERE id = ?`, approved.ID)
	same(t, "mail events left", f.count(`webhook_deliveries WHERE mailbox_id IS NOT NULL`), 1)
}

func TestEventsExpireAndWebhooksEndWithTheirOwners(t *testing.T) {
	t.Parallel()
	f := setup(t)
	leaver, expiring := f.Member(f.owner, access.MemberRole), f.Key(f.owner)
	_, lasting := f.Subscribe(f.owner, f.key.ID)
	_, left := f.Subscribe(leaver, f.Key(leaver).ID)
	f.Subscribe(f.owner, expiring.ID)
	f.change()
	f.change()
	f.settle()

	removal, err := f.Accounts.PreviewRemoval(t.Context(), f.owner.Principal, leaver.Member.ID)
	f.check(errors.Join(err, f.Accounts.Remove(t.Context(), f.owner.Principal, leaver.Member.ID)))
	same(t, "what the removal lists", fmt.Sprint(removal.Held), "[{Webhook "+left.Host()+"}]")
	same(t, "deliveries after it", f.count(`webhook_deliveries`), 4)

	events := f.history(lasting.ID).Deliveries
	for i, age := range []time.Duration{webhook.Retention - time.Hour, webhook.Retention + time.Hour} {
		aged := uuid.MustParse(fmt.Sprintf("%012x7000%s", time.Now().Add(-age).UnixMilli(), strings.Repeat("8", 16)))
		f.exec(`UPDATE webhook_deliveries SET id = ? WHERE id = ?`, aged, events[i].ID)
	}
	f.exec(`UPDATE credentials SET expires_at = now() WHERE id = ?`, expiring.ID)
	f.check(f.Webhooks.Sweep(t.Context()))
	same(t, "webhooks after a sweep", f.count(`webhooks`), 1)
	same(t, "deliveries after a sweep", f.count(`webhook_deliveries`), 1)
}
