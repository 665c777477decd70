package gmailsim_test

import (
	"net/http"
	"strings"
	"testing"

	"google.golang.org/api/gmail/v1"
	"google.golang.org/api/googleapi"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
)

func draftOf(threadID string, text ...string) *gmail.Draft {
	return &gmail.Draft{Message: &gmail.Message{ThreadId: threadID, Raw: encoded(text...)}}
}

func TestJoiningAThreadTakesItsIDHeadersAndSubject(t *testing.T) {
	f := setup(t)
	thread := f.box.Deliver(gmailsim.Mail{Subject: "Lease", MessageID: "<a@example.org>"}).ThreadID
	const subject, inReplyTo, references = "Subject: Re: Lease", "In-Reply-To: <a@example.org>", "References: <a@example.org>"
	for name, draft := range map[string]*gmail.Draft{
		"all":             draftOf(thread, subject, inReplyTo, references),
		"no id":           draftOf("", subject, inReplyTo, references),
		"no In-Reply-To":  draftOf(thread, subject, references),
		"no References":   draftOf(thread, subject, inReplyTo),
		"another subject": draftOf(thread, "Subject: Rent", inReplyTo, references),
	} {
		equal(t, "joined with "+name, must(f.Drafts.Create(me, draft).Do()).Message.ThreadId == thread, name == "all")
	}
	refused(t, errOf(f.Drafts.Create(me, draftOf("abc", subject)).Do()), http.StatusNotFound, "notFound")
}

func TestAnUpdateReplacesEverythingButTheDraftID(t *testing.T) {
	f := setup(t)
	parent := f.box.Deliver(gmailsim.Mail{Subject: "Lease"})
	old := f.box.SaveDraft(gmailsim.Mail{Answers: parent.ID, Cc: "ida@example.net"})
	equal(t, "the draft's thread", old.ThreadID, parent.ThreadID)

	refused(t, errOf(f.Drafts.Update(me, old.DraftID, draftOf("", "To: Okafor, Ben <ben@example.org>")).Do()), http.StatusBadRequest, "Invalid To header")
	equal(t, "drafts after a refusal", f.box.Drafts(), []gmailsim.Message{old})

	updated := must(f.Drafts.Update(me, old.DraftID, draftOf("", "To: ben@example.org", "", "New")).Do())
	if updated.Id != old.DraftID || updated.Message.Id == old.ID || updated.Message.ThreadId == parent.ThreadID {
		t.Errorf("%+v became %s, %+v", old, updated.Id, updated.Message)
	}
	payload := must(f.Drafts.Get(me, old.DraftID).Do()).Message.Payload
	equal(t, "Cc and From", []string{headerOf(payload, "Cc"), headerOf(payload, "From")}, []string{"", `"Mara Lind" <mara@example.com>`})
	refused(t, errOf(f.Messages.Get(me, old.ID).Do()), http.StatusNotFound, "notFound")

	equal(t, "deleting", f.Drafts.Delete(me, old.DraftID).Do(), nil)
	equal(t, "drafts", must(f.Drafts.List(me).Do()).Drafts, nil)
}

func TestSendingADraft(t *testing.T) {
	f := setup(t)
	ben := f.sim.AddAccount("ben@example.org", "Ben")
	draft := f.box.SaveDraft(gmailsim.Mail{Text: "Stored"})
	refused(t, errOf(f.Drafts.Send(me, &gmail.Draft{Id: draft.DraftID}).Do()), http.StatusBadRequest, "Recipient address required")

	content := []string{"From: boss@example.com", "To: ida@example.net", "Bcc: ben@example.org", "Message-ID: <mine@example.com>", "", "Replaced"}
	request := draftOf("", content...)
	request.Id = draft.DraftID
	reply := must(f.Drafts.Send(me, request).Do())
	refused(t, errOf(f.Drafts.Send(me, request).Do()), http.StatusNotFound, "notFound")

	sent := f.box.Sent()
	equal(t, "sent", []int{len(sent), f.sim.Usage().Sent, len(f.box.Drafts())}, []int{1, 1, 0})
	equal(t, "recipients", sent[0].Recipients, []string{"ida@example.net", "ben@example.org"})
	equal(t, "submitted", string(sent[0].Submitted), lines(content...))
	own, _ := f.box.Message(reply.Id)
	equal(t, "the sender's copy", append(own.Labels, own.Header("Bcc")), []string{"SENT", "ben@example.org"})
	received := ben.Search("in:inbox replaced")[0]
	equal(t, "Bcc and From as received", []string{received.Header("Bcc"), received.Header("From")}, []string{"", `"Mara Lind" <mara@example.com>`})
	equal(t, "found by its old Message-ID", f.box.Search("rfc822msgid:mine@example.com"), nil)
}

func TestSendAs(t *testing.T) {
	f := setup(t)
	f.box.AddAlias(gmailsim.Alias{Address: "sales@example.com", Signature: "<b>Sales</b>", Default: true})
	f.box.AddAlias(gmailsim.Alias{Address: "new@example.com", Pending: true})
	equal(t, "aliases", must(f.Settings.SendAs.List(me).Do()).SendAs, []*gmail.SendAs{
		{SendAsEmail: "mara@example.com", DisplayName: "Mara Lind", IsPrimary: true},
		{SendAsEmail: "sales@example.com", Signature: "<b>Sales</b>", IsDefault: true, VerificationStatus: "accepted"},
		{SendAsEmail: "new@example.com", TreatAsAlias: true, VerificationStatus: "pending"},
	})
	must(f.Messages.Send(me, &gmail.Message{Raw: encoded("From: new@example.com", "To: ida@example.net")}).Do())
	equal(t, "From, for an unverified alias", f.box.Sent()[0].From, "<sales@example.com>")
}

func TestUploads(t *testing.T) {
	f := setup(t)
	parent := f.box.Deliver(gmailsim.Mail{Subject: "Lease"})
	raw := string(f.box.SaveDraft(gmailsim.Mail{Answers: parent.ID, Files: []gmailsim.File{{Name: "a.bin", Data: make([]byte, 600_000)}}}).Raw)
	upload := func(raw, mediaType string, chunk int) (*gmail.Draft, error) {
		return f.Drafts.Create(me, &gmail.Draft{Message: &gmail.Message{ThreadId: parent.ThreadID}}).
			Media(strings.NewReader(raw), googleapi.ContentType(mediaType), googleapi.ChunkSize(chunk)).Do()
	}
	for kind, chunk := range map[string]int{"multipart": 0, "resumable": googleapi.MinUploadChunkSize} {
		stored, _ := f.box.Draft(must(upload(raw, "message/rfc822", chunk)).Id)
		equal(t, kind+" kept the bytes and the thread", string(stored.Raw) == raw && stored.ThreadID == parent.ThreadID, true)
		refused(t, errOf(upload(raw, "text/plain", chunk)), http.StatusBadRequest, "Media type")
	}
	equal(t, "units", f.box.Usage().Units, 20)
	refused(t, errOf(upload(strings.Repeat("x", 36_700_161), "message/rfc822", 0)), http.StatusRequestEntityTooLarge, "too large")
}
