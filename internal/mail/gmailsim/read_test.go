package gmailsim_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/api/gmail/v1"
	"google.golang.org/api/googleapi"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
)

func TestFormats(t *testing.T) {
	f := setup(t)
	m := f.box.Deliver(gmailsim.Mail{From: `"Núñez, Zoë" <zoe@example.org>`, Subject: "Şubat ödemesi", Text: "It's <due>", Files: []gmailsim.File{{Name: "請求書.pdf", Data: []byte("%PDF")}}})

	minimal := must(f.Messages.Get(me, m.ID).Format("minimal").Do())
	minimal.ServerResponse = googleapi.ServerResponse{}
	equal(t, "minimal", minimal, &gmail.Message{
		Id: m.ID, ThreadId: m.ID, LabelIds: []string{"UNREAD", "INBOX"}, Snippet: "It&#39;s &lt;due&gt;",
		HistoryId: f.box.HistoryID(), InternalDate: start.UnixMilli(), SizeEstimate: int64(len(m.Raw)),
	})
	equal(t, "metadata", must(f.Messages.Get(me, m.ID).Format("metadata").MetadataHeaders("subject", "FROM").Do()).Payload, &gmail.MessagePart{
		MimeType: "multipart/mixed",
		Headers:  []*gmail.MessagePartHeader{{Name: "From", Value: `"Núñez, Zoë" <zoe@example.org>`}, {Name: "Subject", Value: "Şubat ödemesi"}},
	})
	equal(t, "raw", decoded(must(f.Messages.Get(me, m.ID).Format("raw").Do()).Raw), string(m.Raw))
	parts := must(f.Threads.Get(me, m.ThreadID).Do()).Messages[0].Payload.Parts
	equal(t, "full", []string{decoded(parts[0].Body.Data), parts[1].PartId, parts[1].Filename, parts[1].Body.Data}, []string{"It's <due>", "1", "請求書.pdf", ""})
	equal(t, "units", f.box.Usage().Units, 20+20+60+120)

	refused(t, errOf(f.Threads.Get(me, m.ThreadID).Format("raw").Do()), http.StatusBadRequest, "format")
	refused(t, errOf(f.Threads.Get(me, "nope").Do()), http.StatusBadRequest, "Invalid id value")
	refused(t, errOf(f.Threads.Get(me, "abc123").Do()), http.StatusNotFound, "notFound")
	refused(t, errOf(f.Drafts.Get(me, "r1").Do(googleapi.QueryParameter("metadataHeaders", "To"))), http.StatusBadRequest, "Unknown name")
	refused(t, errOf(f.GetProfile("ben@example.org").Do()), http.StatusForbidden, "Delegation denied")
}

func TestBodiesArriveInUTF8UnderTheirOldLabel(t *testing.T) {
	f := setup(t)
	raw := []byte(lines("Subject: =?ISO-8859-1?Q?caf=E9?=", "Content-Type: text/plain; charset=iso-8859-1", "Content-Transfer-Encoding: quoted-printable", "", "caf=E9"))
	read := func(m gmailsim.Mail) *gmail.MessagePart {
		m.Raw = raw
		return must(f.Messages.Get(me, f.box.Deliver(m).ID).Do()).Payload
	}

	usual := read(gmailsim.Mail{})
	equal(t, "usually", []string{decoded(usual.Body.Data), headerOf(usual, "Subject"), headerOf(usual, "Content-Type")}, []string{"café", "café", "text/plain; charset=iso-8859-1"})
	kept := read(gmailsim.Mail{KeepCharset: true, KeepEncodedWords: true})
	equal(t, "kept", []string{decoded(kept.Body.Data), headerOf(kept, "Subject")}, []string{"caf\xe9", "=?ISO-8859-1?Q?caf=E9?="})
	apart := read(gmailsim.Mail{BodyApart: true})
	equal(t, "data of a body kept apart", apart.Body.Data, "")
	equal(t, "its download", decoded(must(f.Messages.Attachments.Get(me, f.box.Search("")[0].ID, apart.Body.AttachmentId).Do()).Data), "caf\xe9")
}

func TestAttachmentIDsChangeAndKeepWorking(t *testing.T) {
	f := setup(t)
	mail := gmailsim.Mail{Files: []gmailsim.File{{Name: "a.pdf", Data: []byte("first")}, {Name: "b.pdf", Data: []byte("second")}}}
	m, other := f.box.Deliver(mail), f.box.Deliver(mail)
	fetch := func() string { return must(f.Messages.Get(me, m.ID).Do()).Payload.Parts[2].Body.AttachmentId }

	early, late := fetch(), fetch()
	if early == late || len(early) < 300 {
		t.Errorf("the ids are %q and %q", early, late)
	}
	equal(t, "by the earlier id", decoded(must(f.Messages.Attachments.Get(me, m.ID, early).Do()).Data), "second")
	refused(t, errOf(f.Messages.Attachments.Get(me, other.ID, early).Do()), http.StatusBadRequest, "Invalid attachment token")
}

func TestPartsAsMailersWriteThem(t *testing.T) {
	f := setup(t)
	m := f.box.Import([]byte(strings.Join([]string{
		"From someone Tue Mar 10 09:00:00 2026", "Content-Type: multipart/mixed;", " boundary=b", "", "preamble",
		"--b", `Content-Type: multipart/alternative; boundary="b-inner"`, "", "--b-inner", "", "plain", "--b-inner--",
		"--b", "Content-Type: application/pdf; name=two words.pdf", "", "x",
		"--b", "Content-Disposition: attachment; filename*0*=iso-8859-1''caf%E9; filename*1=.txt", "", "x",
		"--b", "Content-Type: message/rfc822", "", "Subject: inner", "", "never closed",
	}, "\n")))

	var got []string
	var walk func(*gmail.MessagePart)
	walk = func(p *gmail.MessagePart) {
		got = append(got, strings.Join([]string{p.PartId, p.MimeType, p.Filename, decoded(p.Body.Data)}, "|"))
		for _, child := range p.Parts {
			walk(child)
		}
	}
	walk(must(f.Messages.Get(me, m.ID).Do()).Payload)
	equal(t, "parts", got, []string{
		"|multipart/mixed||", "0|multipart/alternative||", "0.0|text/plain||plain", "1|application/pdf|two words.pdf|",
		"2|text/plain|café.txt|", "3|message/rfc822||", "3.0|text/plain||never closed",
	})
}

func TestAnyMailAndAnyQueryGetAnAnswer(t *testing.T) {
	f := setup(t)
	users, random := f.client(f.box.Token()), rand.New(rand.NewPCG(1, 2))
	jumble := func(pieces ...string) string {
		var b strings.Builder
		for range 1 + random.IntN(25) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return b.String()
	}
	for range 100 {
		raw := jumble("\r\n", "\n", " ", ":", "\xff", "=", "To: ", "=?x?B?!?=", "--b\n", "--b--", "; name*=x'", "Content-Type: multipart/mixed; boundary=b\n",
			"Content-Type: message/rfc822\n\n", "Content-Transfer-Encoding: base64\n", "Content-Transfer-Encoding: quoted-printable\n")
		id := must(users.Messages.Import(me, &gmail.Message{Raw: encoded(raw)}).Do()).Id
		must(users.Messages.Get(me, id).Do())
		equal(t, "raw", decoded(must(users.Messages.Get(me, id).Format("raw").Do()).Raw), raw)
		must(users.Threads.List(me).Q(jumble("(", ")", "{", "}", "-", `"`, " ", " OR ", "from:", "larger:", "older_than:", "İ", "9")).Do())
	}
}

func TestFieldMasks(t *testing.T) {
	f := setup(t)
	m := f.box.Deliver(gmailsim.Mail{Text: "a", HTML: "b", Files: []gmailsim.File{{Name: "c.pdf"}}})
	for mask, want := range map[googleapi.Field]string{
		"labelIds":                              `{"labelIds":["UNREAD","INBOX"]}`,
		"snippet,payload/mimeType":              `{"payload":{"mimeType":"multipart/mixed"},"snippet":"b"}`,
		"payload(parts(partId,filename))":       `{"payload":{"parts":[{"partId":"0"},{"filename":"c.pdf","partId":"1"}]}}`,
		"payload/parts/parts(body/*, partId)":   `{"payload":{"parts":[{"parts":[{"body":{"data":"YQ==","size":1},"partId":"0.0"},{"body":{"data":"Yg==","size":1},"partId":"0.1"}]},{}]}}`,
		"payload/mimeType,payload/parts/partId": `{"payload":{"mimeType":"multipart/mixed","parts":[{"partId":"0"},{"partId":"1"}]}}`,
	} {
		equal(t, string(mask), string(must(must(f.Messages.Get(me, m.ID).Fields(mask).Do()).MarshalJSON())), want)
	}
	for _, mask := range []googleapi.Field{"subject", "id/x", "payload(parts", "id,", "id)"} {
		refused(t, errOf(f.Messages.Get(me, m.ID).Fields(mask).Do()), http.StatusBadRequest, "Invalid field selection")
	}
}

func TestSearch(t *testing.T) {
	f := setup(t)
	f.box.AddAlias(gmailsim.Alias{Address: "sales@example.com"})
	names := map[string]string{}
	for name, m := range map[string]gmailsim.Mail{
		"lease": {From: "Ben Okafor <ben@example.org>", Subject: "Lease renewal", Text: "Sign by Friday", Labels: []string{"INBOX", "UNREAD", "Needs Reply"}, Files: []gmailsim.File{{Name: "lease.pdf", Data: make([]byte, 4000)}}},
		"news":  {Subject: "Weekly", HTML: "<style>p{}</style><p>会議は三時です</p>", Labels: []string{"INBOX", "CATEGORY_PROMOTIONS"}, Date: start.AddDate(0, 0, -10), Headers: map[string]string{"List-Id": "<weekly.example.org>"}},
		"sent":  {From: "sales@example.com", To: "ida@example.net", Cc: "ben@example.org", Subject: "Quote", Text: "Friday, by noon", MessageID: "<q@example.com>"},
		"done":  {Subject: "Benefits", Labels: []string{"Postern/Done"}},
		"spam":  {Subject: "Lease a car", Labels: []string{"SPAM"}},
	} {
		names[f.box.Deliver(m).ID] = name
	}
	for query, want := range map[string]string{
		"": "done lease news sent", "in:anywhere lease": "lease spam", "in:spam": "spam", "in:inbox is:read": "news", "is:unread": "lease",
		"from:ben": "lease", "from:me": "sent", "to:ben@example.org": "sent", "ben": "lease sent", "FRIDAY": "lease sent", `"by friday"`: "lease",
		"三時": "news", "style": "", `subject:"lease renewal"`: "lease", "subject:(quote OR weekly)": "news sent", "{from:ben subject:quote}": "lease sent",
		"friday from:ben OR from:me -has:attachment": "sent", "-(friday OR weekly)": "done", "-{in:inbox in:sent}": "done",
		"label:needs-reply": "lease", `label:"Needs Reply"`: "lease", "label:postern-done": "done", "label:done": "", "label:" + f.box.Label("Needs Reply"): "",
		"in:inbox category:primary": "lease", "category:promotions": "news", "list:weekly.example.org": "news", "rfc822msgid:q@example.com": "sent",
		"filename:pdf": "lease", "larger:4k": "lease", "older_than:7d": "news", "newer_than:1d in:inbox": "lease", "before:2026/03/05": "news",
		fmt.Sprint("in:inbox after:", start.Unix()-1): "lease", "colour:red": "", `(("friday`: "lease sent", "from:": "done lease news sent",
	} {
		var got []string
		for _, m := range must(f.Messages.List(me).Q(query).Do()).Messages {
			got = append(got, names[m.Id])
		}
		slices.Sort(got)
		equal(t, query, strings.Join(got, " "), want)
	}
	refused(t, errOf(f.Messages.List(me).LabelIds("Needs Reply").Do()), http.StatusBadRequest, "Invalid label")
}

func TestPagesHoldStillWhenMailArrives(t *testing.T) {
	f := setup(t)
	var want, got []string
	for i := range 7 {
		want = append(want, f.box.Deliver(gmailsim.Mail{Date: start.Add(-time.Duration(i+1) * time.Hour)}).ID)
	}
	err := f.Messages.List(me).MaxResults(3).Pages(t.Context(), func(page *gmail.ListMessagesResponse) error {
		for _, m := range page.Messages {
			got = append(got, m.Id)
		}
		f.box.Deliver(gmailsim.Mail{})
		return nil
	})
	equal(t, "error", err, nil)
	equal(t, "ids", got, want)
	equal(t, "calls", f.box.Usage().Calls, 3)
}

func TestThreadsAndLabels(t *testing.T) {
	f := setup(t)
	first := f.box.Deliver(gmailsim.Mail{Subject: "Lease", Text: "one"})
	done := must(f.Labels.Create(me, &gmail.Label{Name: "Done"}).Do())
	open := func() []*gmail.Thread { return must(f.Threads.List(me).Q("in:inbox -label:done").Do()).Threads }

	must(f.Threads.Modify(me, first.ThreadID, &gmail.ModifyThreadRequest{AddLabelIds: []string{done.Id}}).Do())
	equal(t, "open threads once it is done", open(), nil)
	reply := f.box.Deliver(gmailsim.Mail{Answers: first.ID, Text: "two"})
	equal(t, "after a reply", open(), []*gmail.Thread{{Id: first.ThreadID, Snippet: "two", HistoryId: reply.HistoryID}})
	must(f.Messages.Modify(me, first.ID, &gmail.ModifyMessageRequest{RemoveLabelIds: []string{"UNREAD"}}).Do())
	if open()[0].HistoryId <= reply.HistoryID {
		t.Error("a label on an old message did not move the thread's history id")
	}
	inbox := must(f.Labels.Get(me, "INBOX").Do())
	equal(t, "counts", []int64{inbox.MessagesTotal, inbox.MessagesUnread, inbox.ThreadsTotal}, []int64{2, 1, 1})

	refused(t, errOf(f.Labels.Create(me, &gmail.Label{Name: "done"}).Do()), http.StatusConflict, "exists")
	refused(t, errOf(f.Messages.Modify(me, first.ID, &gmail.ModifyMessageRequest{AddLabelIds: []string{"SENT"}}).Do()), http.StatusBadRequest, "Invalid label")
	refused(t, f.Messages.Delete(me, first.ID).Do(), http.StatusForbidden, "ACCESS_TOKEN_SCOPE_INSUFFICIENT")

	equal(t, "deleting the label", f.Labels.Delete(me, done.Id).Do(), nil)
	equal(t, "starring both", f.Messages.BatchModify(me, &gmail.BatchModifyMessagesRequest{Ids: []string{first.ID, reply.ID, "abc"}, AddLabelIds: []string{"STARRED"}}).Do(), nil)
	equal(t, "labels in the bin", must(f.Threads.Trash(me, first.ThreadID).Do()).Messages[0].LabelIds, []string{"STARRED", "TRASH"})
}

func TestImport(t *testing.T) {
	f := setup(t)
	parent := f.box.Deliver(gmailsim.Mail{Subject: "Lease", MessageID: "<a@example.org>"})
	raw := encoded("Subject: Re: Lease", "In-Reply-To: <a@example.org>", "Date: Mon, 9 Mar 2026 08:00:00 +0000", "", "Hello")

	imported, _ := f.box.Message(must(f.client(f.box.Token()).Messages.Import(me, &gmail.Message{Raw: raw}).Do()).Id)
	equal(t, "thread", imported.ThreadID, parent.ThreadID)
	equal(t, "labels", imported.Labels, []string{"UNREAD", "INBOX"})
	equal(t, "date", imported.Date, time.Date(2026, 3, 9, 8, 0, 0, 0, time.UTC))
	equal(t, "calls counted for another app", f.sim.Usage().Calls, 0)
	refused(t, errOf(f.Messages.Import(me, &gmail.Message{Raw: "!!!!"}).Do()), http.StatusBadRequest, "Base64")
}
