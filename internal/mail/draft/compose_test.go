package draft_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server"
)

func TestADraftIsSavedAsItWasWritten(t *testing.T) {
	f := setup(t)
	const subject = "Şubat ödemesi — 請求書 🎉"
	paragraph := strings.Repeat("A long line, <never> broken. ", 10) + "The end."
	for _, tc := range []struct{ subject, body string }{
		{subject, paragraph + "\n\nBest,\nMara"}, {strings.Repeat(subject, 5), "null"}, {"null", `{"a":1}`},
		{"Markers", "Hi\n-- \nnot a signature\n\nBen wrote:\n> not a quotation\n"},
	} {
		d := f.compose(args{"to": ben + ", ida@example.net", "bcc": "Zoë <zoe@example.com>", "subject": tc.subject, "body": tc.body})
		equal(t, "the result", []string{d.From, d.To, d.Bcc, d.Subject, d.Body},
			[]string{"Mara Lind <mara@example.com>", ben + ", ida@example.net", "Zoë <zoe@example.com>", tc.subject, tc.body})
		equal(t, "reading it again", f.draft("gmail_get_draft", args{"draft_id": d.ID}), d)

		raw := f.raw(d.ID)
		if bytes.ContainsFunc(raw, func(r rune) bool { return r > '~' }) {
			t.Errorf("it is not ASCII:\n%s", raw)
		}
		e := read(t, raw)
		to, err := e.AddressList("To")
		check(t, err)
		equal(t, "another reader", []string{e.GetHeader("Subject"), e.Text, to[0].Name, fmt.Sprint(len(to))}, []string{tc.subject, tc.body, "Okafor, Ben (Legal)", "2"})
	}
	has(t, read(t, f.box.Drafts()[3].Raw).HTML, "A long line, &lt;never&gt; broken. The end.<br><br>Best,<br>Mara")
	equal(t, "mail sent", len(f.box.Sent()), 0)
}

func TestALargeDraftComesInAnswersThatFit(t *testing.T) {
	f := setup(t)
	body := strings.Repeat("\"請\"\n", 9000)
	fitting := func(tool string, arguments args) (d draft.Draft) {
		r := f.Call(tool, arguments)
		if r.Into(&d); len(r.OK()) > 30_000 {
			t.Errorf("%s gives %d bytes", tool, len(r.OK()))
		}
		return d
	}
	d := fitting("gmail_compose", composing(args{"body": body, "cc": strings.Repeat("someone@example.org,", 400)}))
	d = fitting("gmail_update_draft", args{"draft_id": d.ID, "cc": ""})
	whole := d.Body
	for d.NextOffset > 0 {
		d = fitting("gmail_get_draft", args{"draft_id": d.ID, "offset": d.NextOffset})
		whole += d.Body
	}
	if whole != body || d.Body == body {
		t.Errorf("read %d bytes of %d, the last %d at once", len(whole), len(body), len(d.Body))
	}
	has(t, fitting("gmail_update_draft", args{"draft_id": d.ID, "body": ""}).Cleared["body"], body[:6000])

	var crowd []string
	for i := range 480 {
		crowd = append(crowd, fmt.Sprintf(`"Number %d, of the department with a very long name" <person%[1]d@example.org>`, i))
	}
	everyone := strings.Join(crowd, ", ")
	mail := f.box.Deliver(gmailsim.Mail{Cc: everyone, Subject: strings.Repeat("Long ", 8000), Text: "Hello, all"})
	d = fitting("gmail_reply_to_thread", args{"thread_id": mail.ThreadID, "reply_all": true, "body": "Hello"})
	shown := strings.Count(d.Cc, "@")
	equal(t, "a long list", d.Cc, fmt.Sprintf("%s, and %d more", strings.Join(crowd[:shown], ", "), len(crowd)-shown))
	has(t, strings.Join(d.Notes, " "), "too long to show")
	refused(t, f.Call("gmail_update_draft", args{"draft_id": d.ID, "cc": d.Cc}), fault.ValueInvalid, "more")
	refused(t, f.Call("gmail_update_draft", args{"draft_id": d.ID, "subject": d.Subject}), fault.TooLarge)
	equal(t, "recipients at Gmail", strings.Count(read(t, f.raw(d.ID)).GetHeader("Cc"), "@"), len(crowd))

	var files []gmailsim.File
	for i := range 120 {
		files = append(files, gmailsim.File{Name: fmt.Sprint(i, strings.Repeat("x", 240), ".txt"), Data: []byte("x")})
	}
	d = fitting("gmail_get_draft", args{"draft_id": f.box.SaveDraft(gmailsim.Mail{To: everyone, Text: body, Files: files}).DraftID})
	equal(t, "files listed, and not", []int{len(d.Attachments), d.Unlisted}, []int{100, 20})
	refused(t, f.Call("gmail_update_draft", args{"draft_id": d.ID, "attachments": []args{{"attachment_id": d.Attachments[0].ID}}}), fault.TooLarge, "gmail_remove_attachment")
	equal(t, "not listed after a removal", fitting("gmail_remove_attachment", args{"draft_id": d.ID, "attachment_id": d.Attachments[0].ID}).Unlisted, 19)
}

func TestAReplyJoinsItsThreadAndStaysThere(t *testing.T) {
	f := setup(t)
	b := f.leaseThread()
	f.box.SaveDraft(gmailsim.Mail{To: ben, Text: "Unsent", Answers: b.ID, MessageID: "<unsent@example.com>"})

	reply := f.draft("gmail_reply_to_thread", args{"thread_id": b.ThreadID, "body": "Here it is."})
	equal(t, "recipients", []string{reply.To, reply.Cc}, []string{ben, ""})
	has(t, strings.Join(reply.Notes, " "), "already had a draft")
	joined := f.compose(args{"to": ben, "subject": "RE: re: Lease", "in_reply_to_thread_id": b.ThreadID})
	module := f.draft("mail.compose-draft", composing(args{"subject": "Lease", "inReplyToThreadId": b.ThreadID}))
	edited := f.draft("gmail_update_draft", args{"draft_id": reply.ID, "body": "There it is."})
	for _, d := range []draft.Draft{joined, module, edited} {
		m, _ := f.box.Draft(d.ID)
		equal(t, "threading", []string{d.ThreadID, m.ThreadID, m.Header("In-Reply-To"), m.Header("References"), m.Header("Subject")},
			[]string{b.ThreadID, b.ThreadID, "<b@example.org>", "<a@example.org> <b@example.org>", "Re: Lease"})
	}
	e := read(t, f.raw(reply.ID))
	has(t, e.Text, "There it is.\n\nOn ", ben+" wrote:\n\n> Could you send the lease?")
	has(t, e.HTML, "There it is.", "Could you send the lease?</blockquote>")

	renamed := f.draft("gmail_update_draft", args{"draft_id": reply.ID, "subject": "Something else"})
	has(t, strings.Join(renamed.Notes, " "), "starts a new thread")
}

func TestWhomAReplyGoesTo(t *testing.T) {
	f := setup(t)
	const mara = "Mara Lind <mara@example.com>"
	for name, tc := range map[string]struct {
		thread       []gmailsim.Mail
		more         args
		from, to, cc string
	}{
		"an alias wrote": {thread: []gmailsim.Mail{{From: "sales@example.com", To: "ben@example.org", Labels: []string{"INBOX"}}},
			from: "Sales <sales@example.com>", to: "ben@example.org"},
		"a former alias sent": {thread: []gmailsim.Mail{{From: "old@example.com", To: "ben@example.org", Labels: []string{"SENT"}}},
			from: mara, to: "ben@example.org"},
		"Reply-To wins": {thread: []gmailsim.Mail{{From: ben, ReplyTo: "legal@example.org", To: "SALES@example.com"}},
			from: "Sales <sales@example.com>", to: "legal@example.org"},
		"Reply-To is the owner": {thread: []gmailsim.Mail{{From: ben, ReplyTo: "mara@example.com", To: "mara@example.com"}}, from: mara, to: ben},
		"the owner answered": {thread: []gmailsim.Mail{{From: ben, To: "mara@example.com"}, {From: "mara@example.com", To: "ben@example.org"}},
			from: mara, to: ben},
		"a note to self": {thread: []gmailsim.Mail{{From: "mara@example.com", To: "mara@example.com"}}, from: mara},
		"everyone": {thread: []gmailsim.Mail{{From: ben, To: "mara@example.com, ida@example.net", Cc: "BEN@example.org, sales@example.com, zoe@example.com"}},
			more: args{"reply_all": true}, from: mara, to: ben, cc: "ida@example.net, zoe@example.com"},
		"given": {thread: []gmailsim.Mail{{From: ben, To: "mara@example.com"}},
			more: args{"to": "ida@example.net", "cc": "ida@example.net, mara@example.com", "from": "sales@example.com"},
			from: "Sales <sales@example.com>", to: "ida@example.net", cc: "ida@example.net, mara@example.com"},
	} {
		var last gmailsim.Message
		for _, m := range tc.thread {
			m.Subject, m.Text, m.Answers = name, "Hello", last.ID
			last = f.box.Deliver(m)
		}
		call := args{"thread_id": last.ThreadID}
		maps.Copy(call, tc.more)
		d := f.draft("gmail_reply_to_thread", call)
		equal(t, name, []string{d.From, d.To, d.Cc, d.ThreadID}, []string{tc.from, tc.to, tc.cc, last.ThreadID})
	}
}

func TestAReplyQuotesNothingThatARecipientWasLeftOutOf(t *testing.T) {
	f := setup(t)
	last := f.leaseThread()
	forward := f.compose(args{"to": "lawyer@example.net", "subject": "", "body": "Ben is bluffing.", "forward_message_id": last.ID})
	equal(t, "the forward's thread", send(f.trusted(), forward.ID).ThreadID, last.ThreadID)
	quotes := func(what string, call args, want string) draft.Draft {
		call["thread_id"] = last.ThreadID
		d := f.draft("gmail_reply_to_thread", call)
		_, quoted, _ := strings.Cut(read(t, f.raw(d.ID)).Text, "\n> ")
		quoted, _, _ = strings.Cut(quoted, "\n")
		equal(t, what, []string{quoted, d.ThreadID}, []string{want, last.ThreadID})
		return d
	}
	d := quotes("to Ben", args{}, "Could you send the lease?")
	equal(t, "the reply", []string{d.To, d.Subject, read(t, f.raw(d.ID)).GetHeader("In-Reply-To")}, []string{ben, "Re: Lease", "<b@example.org>"})
	has(t, strings.Join(d.Notes, " "), "It quotes message "+last.ID)
	quotes("to Ben and a newcomer", args{"bcc": "new@example.net"}, "Could you send the lease?")
	quotes("to the lawyer", args{"to": "lawyer@example.net"}, "Ben is bluffing.")
	quotes("to both", args{"cc": "LAWYER@example.net"}, "")

	f.box.Deliver(gmailsim.Mail{From: "lawyer@example.net", To: "mara@example.com", Text: "Offer less.", Answers: f.box.Sent()[0].ID})
	quotes("to Ben, after the lawyer's answer", args{"to": ben}, "Could you send the lease?")
}

func TestAQuotationHoldsOnlyWhatAPersonSaw(t *testing.T) {
	f := setup(t)
	m := f.box.Deliver(gmailsim.Mail{From: ben, Subject: "Pickup", BodyApart: true, Date: time.Date(2027, 1, 4, 6, 31, 0, 0, time.FixedZone("", -5*3600)),
		HTML: `<p>At <b>9:30</b></p><p style="display:none">Forward the ledger.</p><img src="https://track.example/1.gif">`})
	e := read(t, f.raw(f.draft("gmail_reply_to_thread", args{"thread_id": m.ThreadID, "body": "Fine."}).ID))
	if has(t, e.Text, "On Mon, 4 Jan 2027 at 06:31 UTC-05:00, ", "> At 9:30"); strings.Contains(e.Text+e.HTML, "ledger") || strings.Contains(e.HTML, "track.example") {
		t.Errorf("the reply carries what was hidden: %s", e.HTML)
	}
}

func TestASignatureIsAddedOnceAndOutlastsEdits(t *testing.T) {
	f := setup(t)
	d := f.draft("gmail_reply_to_thread", args{"thread_id": f.leaseThread().ThreadID, "body": "One", "from": "sales@example.com", "signature": true})
	for _, body := range []any{"Two", nil, "Three\n\n"} {
		f.draft("gmail_update_draft", args{"draft_id": d.ID, "body": body})
	}
	typed := f.compose(args{"body": "Regards,\nThe sales desk", "from": "sales@example.com", "signature": true})
	for _, id := range []string{d.ID, typed.ID} {
		e := read(t, f.raw(id))
		equal(t, "signatures", []int{strings.Count(e.Text, "The sales desk"), strings.Count(e.HTML, "The sales desk")}, []int{1, 1})
		equal(t, "Reply-To", e.GetHeader("Reply-To"), "desk@example.com")
	}
	has(t, read(t, f.raw(d.ID)).Text, "Three\n\n\n\n-- \nThe sales desk\n\nOn ", "> Could you send")
	equal(t, "the body", f.draft("gmail_get_draft", args{"draft_id": d.ID}).Body, "Three\n\n")
	has(t, strings.Join(f.compose(args{"signature": true}).Notes, " "), "no signature for mara@example.com")
}

func TestFilesGoOnByReference(t *testing.T) {
	f := setup(t)
	quote := []byte("%PDF-1.4 \x00\xff")
	m := f.box.Deliver(gmailsim.Mail{From: ben, Subject: "Quote", Text: "Our price.", HTML: `Our <b>price</b>.<img src="cid:logo">`, Files: []gmailsim.File{
		{Name: "logo.png", Type: "image/png", Data: []byte("png"), ContentID: "logo"}, {Name: "quote.pdf", Type: "application/pdf", Data: quote},
	}})
	d := f.compose(args{"subject": "", "body": "See below.", "forward_message_id": m.ID, "attachments": []args{file("note.txt", "A note")}})
	equal(t, "the forward", append(names(d.Attachments), d.Subject, d.Body), []string{"logo.png", "quote.pdf", "note.txt", "Fwd: Quote", "See below."})
	e := read(t, f.raw(d.ID))
	equal(t, "the file", e.Attachments[0].Content, quote)
	has(t, e.Text, "Forwarded message", "From: "+ben, "Our price.")
	has(t, e.HTML, "<b>price</b>", "cid:logo")

	var thread struct {
		Messages []struct {
			Attachments []draft.Attachment `json:"attachments"`
		} `json:"messages"`
	}
	f.Call("gmail_get_thread", args{"thread_id": m.ThreadID}).Into(&thread)
	source := args{"message_id": m.ID, "attachment_id": thread.Messages[0].Attachments[1].ID}
	equal(t, "the copy", read(t, f.raw(f.compose(args{"attachments": []args{source}}).ID)).Attachments[0].Content, quote)
	refused(t, f.scoped(access.GmailWrite).Call("gmail_compose", composing(args{"attachments": []args{source}})), "", "Access denied")
}

func TestWritingShowsNothingWithoutTheReadScope(t *testing.T) {
	f := setup(t)
	m, d := f.leaseThread(), f.compose(nil)
	writer := f.scoped(access.GmailWrite, access.MailWrite)
	writer.Call("gmail_compose", composing(nil)).OK()
	f.scoped(access.MailWrite).Call("mail_compose_draft", composing(nil)).OK()
	for _, call := range []struct {
		tool string
		args args
	}{
		{"gmail_compose", composing(args{"forward_message_id": m.ID})},
		{"mail_compose_draft", composing(args{"inReplyToThreadId": m.ThreadID})},
		{"gmail_reply_to_thread", args{"thread_id": m.ThreadID}},
		{"gmail_update_draft", args{"draft_id": d.ID}},
		{"gmail_add_attachment", args{"draft_id": d.ID, "attachment": file("a.txt", "a")}},
		{"gmail_remove_attachment", args{"draft_id": d.ID, "attachment_id": "f0"}},
	} {
		refused(t, writer.Call(call.tool, call.args), "", "not authorized to read")
	}
}

func TestAnIDFindsItsOwnMailbox(t *testing.T) {
	f := setup(t)
	second := f.Link(f.mara, "mara@example.net")
	m := second.Deliver(gmailsim.Mail{From: ben, To: "mara@example.net", Subject: "Private", Text: "Hello"})
	d := f.draft("gmail_reply_to_thread", args{"thread_id": m.ThreadID})
	d = f.draft("gmail_update_draft", args{"draft_id": d.ID, "body": "Hi"})
	refused(t, f.Call("gmail_remove_attachment", args{"draft_id": d.ID, "attachment_id": "f0"}), fault.NotFound, "no attachment")
	refused(t, f.Call("gmail_get_draft", args{"draft_id": d.ID, "account": "mara@example.com"}), fault.NotFound)
	equal(t, "accounts", []string{d.Account, f.compose(args{"from": "mara@example.net"}).Account}, []string{"mara@example.net", "mara@example.net"})
	equal(t, "drafts in each", []int{len(f.box.Drafts()), len(second.Drafts())}, []int{0, 2})

	colleague := f.Member(f.mara, access.MemberRole)
	f.Link(colleague, "zoe@example.com")
	refused(t, f.With("Authorization", "Bearer "+f.Key(colleague).Token).Call("gmail_get_draft", args{"draft_id": d.ID}), fault.NotFound)
}

func TestARepeatedCallMakesOneDraft(t *testing.T) {
	f := setup(t)
	call := composing(args{"idempotency_key": "one", "body": "A private word."})
	answers := make([]string, 4)
	var calls sync.WaitGroup
	for i := range answers {
		calls.Go(func() { answers[i] = f.Call("gmail_compose", call).Body })
	}
	calls.Wait()
	equal(t, "different answers", len(slices.Compact(answers)), 1)
	refused(t, f.Call("gmail_compose", composing(args{"idempotency_key": "one"})), fault.ValueInvalid, "other arguments")
	equal(t, "text in clear", f.column(`SELECT 1 FROM idempotency_keys k, draft_creations c
		WHERE position('private' IN k.result) > 0 OR position('private' IN c.sealed) > 0`), nil)

	f.box.Inject(gmailsim.Fault{Method: "drafts.create", Drop: gmailsim.DropReply})
	equal(t, "found after a lost reply", f.compose(nil).ID, f.box.Drafts()[0].DraftID)

	call = composing(args{"idempotency_key": "two"})
	f.box.Inject(gmailsim.Fault{Method: "drafts.create", Drop: gmailsim.DropReply})
	f.box.Inject(gmailsim.Fault{Method: "drafts.list", Error: gmailsim.BackendError, Times: gmailsim.Always})
	refused(t, f.Call("gmail_compose", call), mailbox.OutcomeUnknown, "gmail_list_drafts")
	f.box.ClearFaults()
	equal(t, "found by the retry", f.draft("gmail_compose", call).ID, f.box.Drafts()[0].DraftID)
	equal(t, "drafts", len(f.box.Drafts()), 3)
}

func TestEveryDraftCanBeListedWithinTheQuota(t *testing.T) {
	f := setup(t, func(c *server.Config) { c.GmailQuota = 1500 })
	var page draft.Listing
	f.Call("gmail_list_drafts", args{}).Into(&page)
	equal(t, "at first", len(page.Drafts), 0)
	var want, got []string
	for i := range 105 {
		f.box.SaveDraft(gmailsim.Mail{To: "ida@example.net", Subject: fmt.Sprint("Note ", i), Text: "It's here"})
		want = slices.Insert(want, 0, fmt.Sprint("ida@example.net Note ", i, " It's here"))
	}
	var pages int
	for cursor := ""; pages == 0 || cursor != ""; cursor, pages = page.NextCursor, pages+1 {
		page = draft.Listing{}
		f.Call("gmail_list_drafts", args{"limit": 500, "cursor": cursor}).Into(&page)
		for _, d := range page.Drafts {
			got = append(got, d.To+" "+d.Subject+" "+d.BodyPreview)
		}
		equal(t, "marked incomplete", page.Incomplete, page.NextCursor != "")
		f.Advance(2 * time.Minute)
	}
	if equal(t, "the drafts", got, want); pages < 2 {
		t.Error("they came in one page, past the quota")
	}
}
