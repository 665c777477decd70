package draft_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/mcp/mcptest"
)

func (f *fixture) trusted() mcptest.Client { return f.With("Authorization", "Bearer "+f.unasking()) }

func TestSendsAtOnceDeliverOneMail(t *testing.T) {
	f := setup(t)
	token, thread := f.unasking(), f.leaseThread()
	clients := []mcptest.Client{mcptest.New(t, f.MCPURL(), token), mcptest.New(t, f.Replica().MCPURL(), token)}
	id := f.draft("gmail_reply_to_thread", args{"thread_id": thread.ThreadID, "body": "Yes."}).ID
	outcomes := make([]draft.Outcome, 6)
	var calls sync.WaitGroup
	for i := range outcomes {
		calls.Go(func() { outcomes[i] = send(clients[i%2], id) })
	}
	calls.Wait()
	sent := f.box.Sent()
	equal(t, "mails, and calls to send", []int{len(sent), f.box.Usage().Methods["drafts.send"]}, []int{1, 1})
	for _, outcome := range outcomes {
		equal(t, "the outcome", outcome, draft.Outcome{Status: "sent", MessageID: sent[0].ID, ThreadID: thread.ThreadID, SentAt: outcomes[0].SentAt})
	}

	// The member sent it from a view, and the model does not know.
	for _, tool := range []string{"gmail_get_draft", "gmail_update_draft", "gmail_discard_draft"} {
		refused(t, f.Call(tool, args{"draft_id": id}), draft.CodeSent, "was sent", sent[0].ID)
	}
	second := f.draft("gmail_reply_to_thread", args{"thread_id": thread.ThreadID, "body": "Yes."})
	has(t, strings.Join(second.Notes, " "), "wrote last", sent[0].ID)
	equal(t, "the log", f.column(`SELECT tool FROM audit_entries WHERE action = 'draft.send'`), []string{"gmail_send"})
}

func TestASendWhoseReplyIsLostIsFoundAndNotRepeated(t *testing.T) {
	f := setup(t)
	c, thread := f.trusted(), f.leaseThread()
	reply := func() string { return f.draft("gmail_reply_to_thread", args{"thread_id": thread.ThreadID}).ID }
	first, second := reply(), reply()

	f.box.Inject(gmailsim.Fault{Method: "drafts.send", Drop: gmailsim.DropReply, Times: gmailsim.Always})
	outcome := send(c, first)
	equal(t, "found at once", []string{outcome.Status, outcome.MessageID}, []string{"sent", f.box.Sent()[0].ID})

	f.box.Inject(gmailsim.Fault{Method: "threads.get", Error: gmailsim.Unavailable, Times: gmailsim.Always})
	for range 2 {
		outcome = send(c, second)
		equal(t, "while Gmail cannot tell", []string{outcome.Status, outcome.MessageID}, []string{"outcome_unknown", ""})
	}
	refused(t, f.Call("gmail_update_draft", args{"draft_id": second, "body": "Again"}), draft.CodeSending)

	// No call looks now: reading the draft only tells what the job has found.
	f.box.ClearFaults()
	for deadline := time.Now().Add(time.Minute); f.Call("gmail_get_draft", args{"draft_id": second}).Refusal().Code != draft.CodeSent; {
		if time.Now().After(deadline) {
			t.Fatal("the job did not find the outcome")
		}
		f.column(`UPDATE river_job SET state = 'available', scheduled_at = now() WHERE kind = 'draft_outcome' AND state = 'scheduled' RETURNING pg_sleep(0)`)
		f.column(`SELECT pg_sleep(0.1)`)
	}
	equal(t, "the message", send(c, second).MessageID, f.box.Sent()[1].ID)
	equal(t, "calls to send", f.box.Usage().Methods["drafts.send"], 2)
}

func TestASendThatNeverArrivedBecomesADraftAgain(t *testing.T) {
	f := setup(t)
	c, id := f.trusted(), f.compose(nil).ID
	f.box.Inject(gmailsim.Fault{Method: "drafts.send", Drop: gmailsim.DropRequest})
	equal(t, "while it may be on its way", []string{send(c, id).Status, send(c, id).Status}, []string{"outcome_unknown", "outcome_unknown"})
	f.Advance(5 * time.Minute)
	refused(t, c.Call("gmail_send", args{"draft_id": id}), fault.Conflict, "still a draft")

	f.box.Inject(gmailsim.Fault{Method: "drafts.send", Error: gmailsim.SendingLimit})
	refused(t, c.Call("gmail_send", args{"draft_id": id}), mailbox.QuotaExceeded)
	equal(t, "mails so far", len(f.box.Sent()), 0)
	equal(t, "at last", send(c, id).Status, "sent")
	equal(t, "mails", len(f.box.Sent()), 1)

	refused(t, c.Call("gmail_send", args{"draft_id": f.compose(args{"to": ""}).ID}), fault.ValueInvalid, "no recipient")
}

func TestADraftDiscardedInGmailIsNeverCalledSent(t *testing.T) {
	f := setup(t)
	c, thread := f.trusted(), f.leaseThread()
	f.box.Deliver(gmailsim.Mail{From: f.box.Address, To: ben, Text: "A moment ago", Answers: thread.ID})
	id := f.draft("gmail_reply_to_thread", args{"thread_id": thread.ThreadID}).ID
	f.box.Inject(gmailsim.Fault{Method: "drafts.send", Drop: gmailsim.DropRequest})
	send(c, id)
	f.box.DeleteDraft(id)
	equal(t, "the outcome", send(c, id).Status, "outcome_unknown")
}

func TestTheIntentIsRecordedBeforeGmailIsAsked(t *testing.T) {
	f := setup(t)
	c, id := f.trusted(), f.compose(nil).ID
	held := f.box.Hold("drafts.send")
	var call sync.WaitGroup
	call.Go(func() { send(c, id) })
	<-held.Arrived
	equal(t, "the intent, and its job", f.column(`SELECT state FROM draft_fates UNION ALL SELECT kind FROM river_job
		WHERE kind = 'draft_outcome' AND queue = 'gmail' AND args->>'workspace' IN (SELECT id::text FROM workspaces)`),
		[]string{"sending", "draft_outcome"})
	held.Release()
	call.Wait()

	id, held = f.box.SaveDraft(gmailsim.Mail{Text: "Before"}).DraftID, f.box.Hold("drafts.update")
	call.Go(func() { f.draft("gmail_update_draft", args{"draft_id": id, "body": "After"}) })
	<-held.Arrived
	equal(t, "the log while an edit is saved", f.column(`SELECT action FROM audit_entries WHERE action LIKE 'draft.%' ORDER BY id`),
		[]string{"draft.intent", "draft.create", "draft.send", "draft.intent"})
	held.Release()
	call.Wait()
}

func TestAMailThatWentOutIsNeverAnError(t *testing.T) {
	f := setup(t)
	c := f.trusted()
	check(t, f.DB.Unscoped(t.Context(), func(tx *db.Tx) error {
		return tx.Exec(`ALTER TABLE draft_fates ADD CONSTRAINT failing CHECK (state <> 'sent')`).Error
	}))
	equal(t, "a send that cannot be recorded", send(c, f.compose(nil).ID).Status, "sent")
	f.box.Inject(gmailsim.Fault{Method: "drafts.send", Drop: gmailsim.DropReply})
	equal(t, "one whose reply is lost as well", send(c, f.compose(nil).ID).Status, "sent")
}

func TestWhatIsKeptExpiresAndGoesWithItsMailbox(t *testing.T) {
	f := setup(t)
	const kept = `SELECT 'fate' FROM draft_fates UNION ALL SELECT 'preview' FROM draft_previews UNION ALL SELECT 'creation' FROM draft_creations`
	fill := func(key string) {
		f.Call("gmail_discard_draft", args{"draft_id": f.compose(args{"idempotency_key": key}).ID}).OK()
		send(f.Client, f.compose(nil).ID)
		check(t, draft.Sweep(t.Context(), f.DB))
		equal(t, "while fresh", f.column(kept), []string{"fate", "preview", "creation"})
	}
	fill("one")
	f.column(`WITH a AS (UPDATE draft_fates SET at = at - interval '30 days'), b AS (UPDATE draft_creations SET at = at - interval '25 hours')
		UPDATE approvals SET expires_at = now() RETURNING state`)
	check(t, draft.Sweep(t.Context(), f.DB))
	equal(t, "once old", f.column(kept), nil)

	fill("two")
	_, err := f.Mailboxes.Disconnect(t.Context(), f.mara.Principal, "")
	check(t, err)
	equal(t, "after disconnecting", f.column(kept), nil)
	f.browser(f.mara).Get("/w/acme/approvals").Expect(200, "Nothing is waiting", "Its mailbox was disconnected.")
}
