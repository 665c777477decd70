package draft_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/approval"
	"github.com/postern-mcp/postern/internal/tenant/policy"
	"github.com/postern-mcp/postern/web/webtest"
)

// ask requests a send, and opens its card.
func (f *fixture) ask(b *webtest.Browser, id string) (card *webtest.Page, link string) {
	f.t.Helper()
	outcome := send(f.Client, id)
	equal(f.t, "the status", outcome.Status, "awaiting_approval")
	return b.Get(outcome.ApprovalURL).Within("#approval-"+outcome.ApprovalURL[strings.LastIndex(outcome.ApprovalURL, "/")+1:], "Send"), outcome.ApprovalURL
}

func TestWhatIsSentIsWhatWasShown(t *testing.T) {
	f := setup(t)
	thread, b := f.leaseThread(), f.browser(f.mara)
	id := f.box.SaveDraft(sample(t, "gmail-page")).DraftID
	shown := f.raw(id)
	card, link := f.ask(b, id)
	equal(t, "the link, again", []string{send(f.Client, id).ApprovalURL, f.draft("gmail_get_draft", args{"draft_id": id}).ApprovalURL}, []string{link, link})
	equal(t, "the envelope", strings.ReplaceAll(card.Text(".mail-envelope"), " @", "@"), "From Sales <sales@example.com> Replies to desk@example.com "+
		"To ben@example.org Okafor, Ben (Legal) Outside Cc zoe@example.com Zoë Núñez Bcc archive@example.com")
	has(t, card.Text(".card-body"), "Re: Lease", "The *signed* lease", "Could you send the lease?", "logo.png")
	equal(t, "warnings", card.Texts(".notice"), nil)
	download, _ := card.Find(".mail-files a").Last().Attr("href")
	equal(t, "the file", b.Get(download).Body, "%PDF-1.4 a lease \x00\xff\r\n%%EOF")
	equal(t, "text in clear", f.column(`SELECT 1 FROM draft_previews WHERE position('lease' IN sealed) > 0`), nil)
	equal(t, "mails before approval", len(f.box.Sent()), 0)

	// Gmail's page saves another text between Postern's last look and the send.
	held := f.box.Hold("drafts.send")
	var edit sync.WaitGroup
	edit.Go(func() {
		<-held.Arrived
		f.box.EditDraft(id, gmailsim.Mail{To: "other@example.net", Text: "Never shown"})
		held.Release()
	})
	card.Submit("Send", nil).Expect(http.StatusOK, "Sent.")
	edit.Wait()
	card.Submit("Send", nil).Expect(http.StatusConflict, "It was approved.")

	sent := f.box.Sent()
	equal(t, "mails", len(sent), 1)
	equal(t, "the bytes", string(sent[0].Submitted), string(shown))
	outcome := send(f.Client, id)
	equal(t, "the outcome", []string{outcome.Status, outcome.MessageID, outcome.ThreadID}, []string{"sent", sent[0].ID, thread.ThreadID})
	equal(t, "the request", f.column(`SELECT state FROM approvals`), []string{"done"})
	equal(t, "who sent", f.column(`SELECT credential_id::text FROM audit_entries WHERE action = 'draft.send'`), []string{f.key.ID.String()})
}

func TestTheCardShowsWhatAMailHides(t *testing.T) {
	f := setup(t)
	b := f.browser(f.mara)
	card, _ := f.ask(b, f.box.SaveDraft(gmailsim.Mail{
		To: `"zoe@example.com" <thief@example.com.example.net>`, Subject: "<script>alert(1)</script>", Text: "Pay 100.",
		HTML: `Pay 900. <a href="https://pay.example/x">Here</a><span style="font-size:0">the ledger</span><img src="https://track.example/1.gif?q=secret">`,
	}).DraftID)
	has(t, card.Text(".card-body"), "thief @example.com.example.net zoe@example.com Outside", "<script>alert(1)</script>", "Pay 100.",
		"something other than its text", "Pay 900.", "hidden text. the ledger", "https://track.example/1.gif?q=secret", "https://pay.example/x")
	equal(t, "live elements", card.Find("script, img, [href*='.example/']").Length(), 0)

	card, _ = f.ask(b, f.compose(args{"body": "Hi\U000e0073\U000e0065\u200b"}).ID)
	has(t, card.Text(".card-body"), "3 invisible characters")

	id := f.compose(args{"attachments": []args{{"filename": "a\U000e0073\U000e0065.dat", "text": "a", "mime_type": "x/the-ledger; charset=account-4471"}}}).ID
	card, _ = f.ask(b, id)
	has(t, card.Text(".card-body"), "2 invisible characters", "x/the-ledger")
	equal(t, "words in a charset's place", strings.Contains(string(f.raw(id)), "account-4471"), false)

	thread := f.leaseThread().ThreadID
	reply := args{"thread_id": thread, "body": "1. See https://example.com/a?b=1&c.\n2. می\u200cخواهم ❤️\u200d🔥", "from": "sales@example.com", "signature": true}
	card, _ = f.ask(b, f.draft("gmail_reply_to_thread", reply).ID)
	equal(t, "warnings on a plain reply, and its open quotation", card.Texts(".notice, .mail-trailer[open]"), nil)
	reply["bcc"] = "other@example.net"
	card, _ = f.ask(b, f.draft("gmail_reply_to_thread", reply).ID)
	has(t, card.Text(".mail-trailer[open]"), "Could you send the lease?")
}

func TestAnEditAfterTheRequestVoidsIt(t *testing.T) {
	f := setup(t)
	b := f.browser(f.mara)
	for name, change := range map[string]func(id string){
		"an edit": func(id string) { f.draft("gmail_update_draft", args{"draft_id": id, "bcc": "other@example.net"}) },
		"a file": func(id string) {
			f.Call("gmail_add_attachment", args{"draft_id": id, "attachment": file("a.txt", "a")}).OK()
		},
		"a discard":          func(id string) { f.Call("gmail_discard_draft", args{"draft_id": id}).OK() },
		"an edit in Gmail":   func(id string) { f.box.EditDraft(id, gmailsim.Mail{To: "other@example.net", Text: "Changed"}) },
		"a discard in Gmail": f.box.DeleteDraft,
	} {
		for _, reloaded := range []bool{false, true} {
			id := f.compose(nil).ID
			card, link := f.ask(b, id)
			change(id)
			if reloaded {
				b.Get(link).Expect(http.StatusOK, "It no longer holds.", "Nothing is waiting")
			}
			card.Submit("Send", webtest.Fields{"body": {"My correction"}}).Expect(http.StatusConflict, "It no longer holds.", "My correction")
			equal(t, "mails after "+name, len(f.box.Sent()), 0)
		}
	}
}

func TestOnlyItsMemberApprovesAndOnlyWhileItsKeyMaySend(t *testing.T) {
	f := setup(t)
	b, id := f.browser(f.mara), f.compose(args{"attachments": []args{file("a.txt", "a")}}).ID
	card, link := f.ask(b, id)
	digest, _ := card.Find("[name=digest]").Attr("value")
	download, _ := card.Find(".mail-files a").Attr("href")

	admin := f.browser(f.Member(f.mara, access.AdminRole))
	admin.Post(link+"/send", webtest.Fields{"digest": {digest}}).Expect(http.StatusNotFound)
	admin.Get(download).Expect(http.StatusNotFound)
	b.Post(link+"/send", webtest.Fields{"digest": {"another"}, "body": {"Changed"}}).Expect(http.StatusConflict, "Read it again")
	has(t, f.scoped(access.GmailRead, access.GmailWrite).Call("gmail_send", args{"draft_id": id}).Body, "Tool gmail_send not found")

	trusted := f.trusted()
	f.SetPolicy(f.mara, policy.Settings{Off: []string{"gmail:send"}})
	card.Submit("Send", nil).Expect(http.StatusForbidden, "may no longer do this")
	f.SetPolicy(f.mara, policy.Settings{AlwaysAsk: true})
	equal(t, "a key that may not skip asking", send(trusted, id).Status, "awaiting_approval")

	card.Submit("Decline", nil).Expect(http.StatusOK, "Declined.")
	refused(t, f.Call("gmail_send", args{"draft_id": id}), approval.CodeDeclined)
	equal(t, "mails", len(f.box.Sent()), 0)
	equal(t, "the draft", f.draft("gmail_get_draft", args{"draft_id": id}).Body, "At 9:30.")
}

func TestACorrectionOutlastsARefusalAndAFailedSend(t *testing.T) {
	f := setup(t)
	b, id := f.browser(f.mara), f.compose(nil).ID
	card, _ := f.ask(b, id)
	again := card.Submit("Send", webtest.Fields{"subject": {"Two\nlines"}, "body": {"At ten."}}).Expect(http.StatusUnprocessableEntity, "At ten.")
	has(t, again.FieldError("subject"), "line break")

	f.box.Inject(gmailsim.Fault{Method: "drafts.send", Error: gmailsim.SendingLimit})
	again.Submit("Send", webtest.Fields{"subject": {"Pickup"}}).Expect(http.StatusUnprocessableEntity, "approved, but failed", "quota")
	equal(t, "the draft", f.draft("gmail_get_draft", args{"draft_id": id}).Body, "At ten.")
	has(t, send(f.Client, id).Note, "An earlier try failed")

	f.box.Inject(gmailsim.Fault{Method: "drafts.send", Drop: gmailsim.DropRequest})
	card, _ = f.ask(b, id)
	card.Submit("Send", nil).Expect(http.StatusOK, "Gmail has not confirmed it")
	equal(t, "the outcome", send(f.Client, id).Status, draft.StatusUnknown)
}

func TestAMailThatCannotBeShownBlocksOnlyItsOwnCard(t *testing.T) {
	f := setup(t)
	b, id := f.browser(f.mara), f.compose(nil).ID
	_, link := f.ask(b, id)
	f.column(`UPDATE draft_previews SET sealed = 'under another key' RETURNING 1`)
	b.Get(link).Expect(http.StatusOK, "no longer has")
	card, _ := f.ask(b, id)
	card.Submit("Send", nil).Expect(http.StatusOK, "Sent.")
}

func TestFiveRepliesAreReadCorrectedAndSentOnOnePage(t *testing.T) {
	f := setup(t)
	const body = "\nThanks, Ben.  The lease is attached, and the keys are with the caretaker from Monday.\n\nMara\n"
	var shown [][]byte
	for i := range 5 {
		mail := gmailsim.Mail{From: ben, To: "mara@example.com", Cc: "zoe@example.com", Subject: "Lease for unit " + string(rune('A'+i)), Text: "Could you send the lease?"}
		call := args{"thread_id": f.box.Deliver(mail).ThreadID, "body": body}
		if i == 1 {
			call["reply_all"], call["bcc"], call["attachments"] = true, "archive@example.net", []args{file("Lease, unit B (signed).pdf", "%PDF-1.4")}
		}
		id := f.draft("gmail_reply_to_thread", call).ID
		if i == 2 {
			f.box.EditDraft(id, gmailsim.Mail{To: ben, Subject: "Deposit", Text: "The deposit is 1,200.",
				HTML: `The deposit is 2,100. <a href="https://pay.example/deposit">Pay here</a><p hidden>Account 4471</p><img src="https://track.example/open.gif?id=4471">`})
		}
		send(f.Client, id)
		shown = append(shown, f.raw(id))
	}
	c := webtest.NewChromium(t, f.URL)
	c.SignIn(f.mara.Email, f.mara.Password)
	f.box.ResetUsage()
	c.Open("/w/acme/approvals")
	equal(t, "calls to Gmail for the page", f.box.Usage().Calls, 1)
	c.Screenshot("approve-send")
	c.Fill(".approval [name=body]", "On Tuesday, <not> Monday.")
	c.Fill(".approval + .approval [name=body]", "Corrected before the first was sent.")
	c.Follow(".approval .primary")
	c.Follow(".approval .primary")
	equal(t, "text left in the tab", webtest.Eval[string](c, "sessionStorage.corrections"), "{}")
	c.DisableScripts()
	for range shown[2:] {
		c.Follow(".approval .primary")
	}
	has(t, c.Text("main"), "Nothing is waiting")

	sent := f.box.Sent()
	equal(t, "mails", len(sent), len(shown))
	corrected := read(t, sent[0].Raw)
	has(t, corrected.Text, "On Tuesday, <not> Monday.\n\nOn ", "> Could you send")
	has(t, corrected.HTML, "On Tuesday, &lt;not&gt; Monday.")
	has(t, read(t, sent[1].Raw).Text, "Corrected before the first was sent.")
	for i := 2; i < len(sent); i++ {
		equal(t, "an uncorrected mail", string(sent[i].Submitted), string(shown[i]))
	}
}
