package apps_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server/servertest/inboxtest"
	"github.com/postern-mcp/postern/views/apps/apptest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestTheInboxView(t *testing.T) {
	t.Parallel()
	d := inboxtest.Start(t)
	h := apptest.New(t, d.Server.URL, d.Token)
	h.Run("gmail_curate_inbox", `{}`)
	h.AwaitText("#list", "Nothing to triage")
	h.Screenshot("app-inbox-empty")

	hoursAgo := func(n int) time.Time { return d.Server.Now().Add(-time.Duration(n) * time.Hour) }
	asked := d.Deliver(gmailsim.Mail{From: inboxtest.Owner, To: "ben@example.org", Subject: "Lease for the Harbour Street office", Text: "Ben, could you send the final terms?", Date: hoursAgo(30)})
	lease := d.Deliver(gmailsim.Mail{
		From: "Ben Okafor <ben@example.org>", Answers: asked.ID, Date: hoursAgo(1), Files: []gmailsim.File{{Name: "lease.pdf", Data: []byte("%PDF-")}},
		Text: "The landlord has agreed to three years with a break after 18 months.\n\nCan you sign by Thursday?\n\nBen\n\n> Ben, could you send the final terms?",
	})
	invoice := d.Deliver(gmailsim.Mail{From: "Ida Brandt <ida@example.net>", Subject: "Invoice 2041", Text: "It went out this morning, and is due in 30 days.", Date: hoursAgo(50), Labels: []string{"INBOX"}})
	d.Deliver(gmailsim.Mail{From: "Desk Depot <news@shop.example>", Subject: "Standing desks, 20% off", Text: "This week only.", Headers: map[string]string{"List-Id": "news"}, Labels: []string{"INBOX", "UNREAD", "CATEGORY_PROMOTIONS"}})
	in := func(m gmailsim.Message, slot string) string {
		return fmt.Sprintf(`[data-id="%s"] [data-slot=%s]`, m.ThreadID, slot)
	}

	h.Reopen()
	h.AwaitText(in(lease, "reasons"), "+10 you took part")
	h.Screenshot("app-inbox")
	for slot, told := range map[string]string{"archive": "archived", "done": "marked done"} {
		h.Click(in(invoice, slot))
		h.Told("Thread " + invoice.ThreadID + " was " + told)
		h.AwaitGone(in(invoice, slot))
		inboxtest.Same(t, "open threads once it is "+told, len(d.Search("in:inbox -label:MCP/Done")), 2)
		h.Press(kb.Enter) // the focus is on Undo
		h.AwaitText(in(invoice, "subject"), "Invoice 2041")
	}
	h.Click(in(lease, "read"))
	h.AwaitGone(in(lease, "read"))
	inboxtest.Same(t, "unread", len(d.Search("is:unread")), 1)

	d.Inject(gmailsim.Fault{Method: "threads.modify", Times: gmailsim.Always, Error: gmailsim.Unavailable})
	h.Click(in(lease, "archive"))
	h.AwaitText("#problem", "Gmail did not answer")
	h.Screenshot("app-inbox-error")
	d.ClearFaults()
	if told := h.Told(lease.ThreadID); strings.Contains(told, lease.ThreadID+" was archived") || strings.Contains(told, "Invoice") {
		t.Errorf("the model was told of a failed change, or a mail's words: %s", told)
	}

	d.Ask(`inbox_save_curation {"judgments":[{"thread_id":%q,"bucket":"needs_reply","importance":0.9,"summary":"Ben needs the lease signed by Thursday."},
		{"thread_id":%q,"bucket":"fyi","summary":"Invoice sent."}]}`, lease.ThreadID, invoice.ThreadID)
	d.Deliver(gmailsim.Mail{Answers: invoice.ID})
	h.Click("[data-slot=verdicts]")
	h.AwaitText("[data-slot=coverage]", "1 judged · 1 with new mail · 1 not judged")
	h.AwaitText(in(lease, "badges"), "Needs reply")
	h.Screenshot("app-inbox-verdicts")

	h.Click(in(lease, "open"))
	h.AwaitText("#thread", "Can you sign by Thursday?")
	h.Screenshot("app-inbox-thread")
	h.Click("#thread .file")
	inboxtest.Same(t, "the file's link", strings.HasPrefix(h.Opened(), d.Server.URL+"/download/"), true)

	hostileMail(t, d, h)

	h.Use(d.Token)
	h.Run("gmail_get_thread", fmt.Sprintf(`{"thread_id":%q}`, lease.ThreadID))
	h.AwaitText("#thread", "Can you sign by Thursday?")
	h.Click("#thread [data-slot=reply]")
	h.Press("Yes")
	h.Hold("gmail_reply_to_thread", apptest.Reply)
	h.Click("#answer [data-slot=save]")
	h.Break()
	h.AwaitText("#problem", "connection was lost")
	h.Screenshot("app-inbox-reply")
	h.Click("#answer [data-slot=save]")
	h.AwaitText("#thread [data-slot=draftBody]", "Yes")
	drafts := d.Drafts()
	inboxtest.Same(t, "drafts after a lost answer and a second press", []any{len(drafts), drafts[0].ThreadID}, []any{1, lease.ThreadID})
	h.Told("saved as draft " + drafts[0].DraftID)
	h.Screenshot("app-inbox-draft")

	h.Run("gmail_get_thread", fmt.Sprintf(`{"thread_id":%q}`, invoice.ThreadID))
	h.AwaitText("#thread", "It went out this morning")
	h.Click("#thread [data-slot=reply]")
	h.Press("Half a thought")
	h.Reopen()
	h.AwaitText("#thread [data-slot=draftBody]", "Half a thought")
}

func hostileMail(t *testing.T, d inboxtest.Desk, h *apptest.Host) {
	t.Helper()
	const hostile = `<img src=https://evil.example onerror=alert(1)>`
	first := d.Deliver(gmailsim.Mail{Subject: hostile + strings.Repeat("W", 300), Text: "The first"})
	d.Deliver(gmailsim.Mail{
		Answers: first.ID, From: `"` + hostile + `" <eve@evil.example>`, Text: hostile + strings.Repeat(" long", 7000) + " The end",
		Files: []gmailsim.File{{Name: "<img src=x>" + strings.Repeat("n", 150)}},
	})
	h.Use(d.As(d.User, access.GmailRead).Token)
	inert := func(where string) {
		t.Helper()
		const found = `(d => d.querySelectorAll('main img, main [data-slot=archive]:not([hidden]), #thread:not([hidden]) [data-slot=reply]:not([hidden])').length)`
		h.AwaitText(where, hostile)
		inboxtest.Same(t, where+": images, and actions that the key lacks",
			webtest.Eval[int](h.Chromium, strings.ReplaceAll(found, "main [", where+" [")+`(document.querySelector('iframe').contentDocument)`), 0)
	}
	h.Run("gmail_get_thread", fmt.Sprintf(`{"thread_id":%q}`, first.ThreadID))
	inert("#thread")
	h.AwaitText("#thread [data-slot=rest]", "Show the rest")
	h.Click("#thread [data-slot=rest]:not([hidden])")
	h.AwaitText("#thread", "long The end")
	h.AwaitText("#thread", "The first")
	h.Screenshot("app-inbox-long")
	h.Click("#thread [data-slot=back]")
	inert("#list")
	h.Screenshot("app-inbox-hostile")
}
