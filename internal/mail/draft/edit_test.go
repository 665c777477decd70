package draft_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/mcp/mcptest"
)

func TestAnEditChangesOnlyWhatItNames(t *testing.T) {
	f := setup(t)
	f.leaseThread()
	id := f.box.SaveDraft(sample(t, "gmail-page")).DraftID
	was, d := f.raw(id), f.draft("gmail_get_draft", args{"draft_id": id})

	f.box.ResetUsage()
	same := f.draft("gmail_update_draft", args{"draft_id": id, "to": d.To, "cc": d.Cc, "subject": d.Subject, "body": d.Body})
	filler := f.draft("gmail_update_draft", args{"draft_id": id, "to": nil, "cc": "", "body": nil, "attachments": []args{}, "clear": nil})
	equal(t, "edits that change nothing", []any{same.Revision, filler.Revision, f.box.Usage().Methods["drafts.update"]}, []any{d.Revision, d.Revision, 0})

	f.draft("gmail_update_draft", args{"draft_id": id, "subject": "Lease"})
	was = bytes.Replace(was, []byte("Subject: Re: Lease"), []byte("Subject: Lease"), 1)
	equal(t, "after a new subject", string(f.raw(id)), string(was))

	cleared := f.draft("gmail_update_draft", args{"draft_id": id, "cc": nil})
	equal(t, "cleared", cleared.Cleared, map[string]string{"cc": "Zoë Núñez <zoe@example.com>"})
	was = bytes.Replace(was, []byte("Cc: =?UTF-8?Q?Zo=C3=AB_N=C3=BA=C3=B1ez?= <zoe@example.com>\r\n"), nil, 1)
	equal(t, "after cc: null", string(f.raw(id)), string(was))

	cleared = f.draft("gmail_update_draft", args{"draft_id": id, "to": nil, "clear": []string{"bcc", "attachments"}})
	equal(t, "cleared by name", cleared.Cleared, map[string]string{"bcc": "archive@example.com", "attachments": "lease.pdf"})
	equal(t, "what is left", append(names(cleared.Attachments), cleared.To, cleared.ThreadID), []string{"logo.png", ben, d.ThreadID})

	for _, body := range []string{"null", `{"a":1}`} {
		f.draft("gmail_update_draft", args{"draft_id": id, "body": body})
		equal(t, "the body", f.draft("gmail_get_draft", args{"draft_id": id}).Body, body)
	}
}

func TestAttachmentIDsOutlastEdits(t *testing.T) {
	f := setup(t)
	d := f.compose(args{"attachments": []args{file("a.txt", "a"), file("b.txt", "b"), file("c.txt", "c")}})
	var files draft.Files
	for range 2 {
		f.Call("gmail_add_attachment", args{"draft_id": d.ID, "attachment": file("d.txt", "d")}).Into(&files)
	}
	for _, a := range d.Attachments[:2] {
		f.Call("gmail_remove_attachment", args{"draft_id": d.ID, "attachment_id": a.ID}).Into(&files)
	}
	equal(t, "after removals", names(files.Attachments), []string{"c.txt", "d.txt"})
	d = f.draft("gmail_update_draft", args{"draft_id": d.ID, "attachments": []args{{"attachment_id": d.Attachments[2].ID}, file("e.txt", "e")}})
	equal(t, "after a new list", append(names(d.Attachments), d.Cleared["attachments"]), []string{"c.txt", "e.txt", "d.txt"})
}

func TestADocumentIsAttachedOnceHoweverOftenItIsExported(t *testing.T) {
	f := setup(t)
	id := f.compose(nil).ID
	for _, export := range [][2]string{{"one", "%PDF-1"}, {"one", "%PDF-1"}, {"two", "%PDF-2"}, {"one", "%PDF-3"}} {
		_, err := f.Drafts.AttachOnce(t.Context(), f.mara.Principal, draft.Ref{ID: id}, export[0], document.Upload{Name: "form.pdf", Content: strings.NewReader(export[1])})
		check(t, err)
	}
	var got []string
	for _, part := range read(t, f.raw(id)).Attachments {
		got = append(got, string(part.Content))
	}
	equal(t, "the files", got, []string{"%PDF-2", "%PDF-3"})
}

func TestEditsAtOnceRunInTurnAcrossReplicasAndLinks(t *testing.T) {
	f := setup(t)
	elsewhere := f.Workspace("globex")
	f.Link(elsewhere, f.box.Address)
	replica := f.Replica()
	clients := []mcptest.Client{f.Client, mcptest.New(t, replica.MCPURL(), f.key.Token), mcptest.New(t, replica.MCPURL(), f.Key(elsewhere).Token)}
	d := f.compose(nil)

	var want []string
	var edits sync.WaitGroup
	for i := range 9 {
		name := fmt.Sprint(i, ".txt")
		want = append(want, name)
		edits.Go(func() {
			clients[i%3].Call("gmail_add_attachment", args{"draft_id": d.ID, "attachment": file(name, name)})
		})
	}
	edits.Wait()
	now := f.draft("gmail_get_draft", args{"draft_id": d.ID})
	equal(t, "the files", slices.Sorted(slices.Values(names(now.Attachments))), want)

	refused(t, f.Call("gmail_update_draft", args{"draft_id": d.ID, "body": "Late", "revision": d.Revision}), fault.StaleVersion, "gmail_get_draft")
	now = f.draft("gmail_update_draft", args{"draft_id": d.ID, "body": "In time", "revision": now.Revision})
	f.box.EditDraft(d.ID, gmailsim.Mail{To: "ida@example.net", Text: "Typed in Gmail"})
	refused(t, f.Call("gmail_update_draft", args{"draft_id": d.ID, "body": "Late", "revision": now.Revision}), fault.StaleVersion)
	refused(t, f.Call("gmail_send", args{"draft_id": d.ID, "revision": now.Revision}), fault.StaleVersion)
	has(t, string(f.raw(d.ID)), "Typed in Gmail")
}

func TestBadInputLeavesTheDraftAsItWas(t *testing.T) {
	f := setup(t)
	id := f.compose(nil).ID
	was := f.raw(id)
	crowd := strings.Repeat("ida@example.net,", 300)
	for _, tc := range []struct {
		bad  args
		code fault.Code
		says string
	}{
		{args{"to": "not an address"}, fault.ValueInvalid, `to has "not an address"`},
		{args{"cc": "Okafor, Ben <ben@example.org>"}, fault.ValueInvalid, "with quotes"},
		{args{"bcc": "ida@example.net\r\nTo: other@example.net"}, fault.ValueInvalid, "bcc has a line break"},
		{args{"subject": "Hi\nBcc: other@example.net"}, fault.ValueInvalid, "subject has a line break"},
		{args{"subject": strings.Repeat("x", 999)}, fault.TooLarge, "subject"},
		{args{"body": "\x00"}, fault.ValueInvalid, "body"},
		{args{"to": crowd, "cc": crowd}, fault.TooLarge, "500 recipients"},
		{args{"attachments": []args{file("a.txt", "a"), {"filename": "b.txt", "data_base64": "!!!!"}}}, fault.ValueInvalid, "attachments[1]: data_base64"},
		{args{"attachments": []args{{"filename": "empty.txt"}}}, fault.ValueInvalid, "attachments[0]"},
		{args{"attachments": []args{file("", "a")}}, fault.ValueInvalid, "name is needed"},
	} {
		refused(t, f.Call("gmail_compose", composing(tc.bad)), tc.code, tc.says)
		tc.bad["draft_id"] = id
		refused(t, f.Call("gmail_update_draft", tc.bad), tc.code, tc.says)
	}
	for _, from := range []string{"boss@example.com", "unverified@example.com"} {
		refused(t, f.Call("gmail_compose", composing(args{"from": from})), fault.ValueInvalid, "one of mara@example.com, sales@example.com")
	}
	refused(t, f.Call("gmail_update_draft", args{"draft_id": id, "body": "New", "attachments": []args{{"attachment_id": "f0"}}}), fault.NotFound, "no attachment")
	for _, unknown := range []string{"r-1", "../profile", "\x00"} {
		for _, tool := range []string{"gmail_get_draft", "gmail_update_draft", "gmail_discard_draft", "gmail_send"} {
			refused(t, f.Call(tool, args{"draft_id": unknown}), fault.NotFound, "gmail_list_drafts")
		}
		refused(t, f.Call("gmail_reply_to_thread", args{"thread_id": unknown}), fault.NotFound, "gmail_list_inbox")
		refused(t, f.Call("gmail_compose", composing(args{"forward_message_id": unknown})), fault.NotFound, "gmail_list_inbox")
	}

	f.box.Inject(gmailsim.Fault{Method: "drafts.update", Error: gmailsim.QuotaExceeded})
	refused(t, f.Call("gmail_update_draft", args{"draft_id": id, "body": "New"}), mailbox.QuotaExceeded, "Try again")
	f.box.Revoke()
	refused(t, f.Call("gmail_update_draft", args{"draft_id": id, "body": "New"}), mailbox.Reconnect, "gmail_connect")
	equal(t, "the draft", f.raw(id), was)
	equal(t, "drafts", len(f.box.Drafts()), 1)
}

func TestFilesPastGmailsTotalAreRefused(t *testing.T) {
	f := setup(t)
	id := f.box.SaveDraft(gmailsim.Mail{To: "ida@example.net", Text: "Scans", Files: []gmailsim.File{{Name: "a.bin", Type: "application/octet-stream", Data: make([]byte, 4<<20)}}}).DraftID
	was := f.raw(id)
	refused(t, f.Call("gmail_add_attachment", args{"draft_id": id, "attachment": args{"filename": "b.txt", "text": strings.Repeat("x", 21<<20+1)}}), fault.TooLarge, "25 MB of attachments")
	f.draft("gmail_update_draft", args{"draft_id": id, "to": "zoe@example.com"})
	if !bytes.Equal(f.raw(id), bytes.Replace(was, []byte("ida@example.net"), []byte("zoe@example.com"), 1)) {
		t.Error("a large draft did not come through an edit whole")
	}
}

func TestALostReplyToAnEditOrADiscardIsSettled(t *testing.T) {
	f := setup(t)
	id := f.compose(nil).ID
	f.box.Inject(gmailsim.Fault{Method: "drafts.update", Drop: gmailsim.DropReply})
	edited := f.draft("gmail_update_draft", args{"draft_id": id, "body": "New"})
	equal(t, "the draft", f.draft("gmail_get_draft", args{"draft_id": id}), edited)

	f.box.Inject(gmailsim.Fault{Method: "drafts.delete", Drop: gmailsim.DropReply})
	for range 2 {
		equal(t, "discarding", f.Call("gmail_discard_draft", args{"draft_id": id}).OK(), `{"discarded":true}`)
	}
	for _, tool := range []string{"gmail_get_draft", "gmail_update_draft", "gmail_send"} {
		refused(t, f.Call(tool, args{"draft_id": id}), draft.CodeDiscarded, "discarded")
	}
	equal(t, "drafts", len(f.box.Drafts()), 0)
	equal(t, "the log", f.column(`SELECT action FROM audit_entries WHERE action LIKE 'draft.%' ORDER BY id`),
		[]string{"draft.intent", "draft.create", "draft.intent", "draft.update", "draft.discard"})
}
