package pdf_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/postern-mcp/postern/internal/base/blob"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/base/pdfengine/popplertest"
	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/pdf"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

func fillsAFormAllOrNothing(f fixture) {
	opened := f.call(`pdf_open {"source":%s}`, source(registration))
	var d pdf.Description
	opened.Into(&d)
	f.contains(opened.OK(), `"status":"open","filename":"form.pdf","page_count":1,"page_sizes":[{"page":1,"width":612,"height":792}]`,
		`{"name":"f1","label":"Company name","field_type":"text","value":"","page":1,"rect":[200,630,540,650],"required":true}`,
		`"options":["CA","MX","US"],"option_labels":["Canada","Mexico","United States"]`, `"max_length":9`, `{"page":1,"text":"Supplier registration","rect":[72,`)
	if images := opened.Images(); len(images) != 1 || images[0].Type != "image/png" || !bytes.HasPrefix(images[0].Data, []byte("\x89PNG")) {
		f.Errorf("got %d images", len(images))
	}

	f.set(d.DocID, "f2", "A mistake").OK()
	edited := f.call(`pdf_edit {"doc_id":%q,"render_pages":[1],"ops":[{"op":"set_field","name":"f2","value":"null"},{"op":"set_field","name":"f1","value":12.50},
		{"op":"set_field","name":"f8","value":true},{"op":"set_field","name":"f6","value":60},{"op":"set_field","name":"f5","value":"Mexico"}]}`, d.DocID)
	f.contains(edited.OK(), `"applied_ops":5`, `{"name":"f5","field_type":"choice","value":"MX"}`)
	f.same("images", len(edited.Images()), 1)
	const want = "f1=12.50 f2=null f5=MX f6=60 f8=true"
	f.same("values", f.values(d.DocID), want)
	file := f.download(d.DocID)
	f.contains(popplertest.Of(f, file).Sound().Page(1).Text(), "12.50 null Mexico")
	if bytes.Contains(file, fmt.Appendf(nil, "%x", "A mistake")) || !bytes.Contains(file, fmt.Appendf(nil, "%x", "12.50")) {
		f.Error("the file holds a value that was corrected, or this check cannot see values")
	}

	f.refused(f.call(`pdf_edit {"doc_id":%q,"ops":[{"op":"set_field","name":"f1","value":"Fine"},{"op":"add_text","page":1,"x":9999,"y":0,"text":"x"},
		{"op":"set_field","name":"f99","value":"x"},{"op":"set_field","name":"f2","value":"王小雨"},{"op":"set_field","name":"f3","value":true},
		{"op":"remove_text","text_id":"t7"},{"op":"set_field","name":"f10"},{"op":"add_text","text":"x"},{"op":"set_field","name":"f9","value":"Ida"}]}`, d.DocID),
		fault.ValueInvalid, "Nothing was changed. ops[1] (add_text): the point (9999, 0) is off page 1", "ops[2] (set_field f99): there is no such field",
		"ops[3] (set_field f2): the characters '王'", "ops[4]", "ops[5]", "ops[6]", "ops[7]", "ops[8] (set_field f9): it is for a signature")
	f.same("values after a refusal", f.values(d.DocID), want)
	f.same("the file is as it was", bytes.Equal(f.download(d.DocID), file), true)

	f.set(d.DocID, "f1", "").OK()
	f.same("values after clearing one", f.values(d.DocID), strings.TrimPrefix(want, "f1=12.50 "))
}

func writesOnAFlatForm(f fixture) {
	flat := pdftest.New("Name: ______________ City: ______")
	d := f.describe(`"source":%s`, source(flat))
	blank := d.TextLayout[1]
	f.same("the layout", []string{d.TextLayout[0].Text, blank.Text, d.TextLayout[2].Text}, "[Name: ______________ City:]")
	f.contains(fmt.Sprint(d.Warnings), "It has no fields")

	var e pdf.Edited
	f.call(`pdf_edit {"doc_id":%q,"ops":[{"op":"add_text","page":1,"x":%v,"y":722,"text":"Олена"},{"op":"add_text","page":1,"x":0,"y":9,"text":"stray","font_size":8}]}`,
		d.DocID, blank.Rect[0]).Into(&e)
	f.call(`pdf_edit {"doc_id":%q,"ops":[{"op":"remove_text","text_id":%q}]}`, d.DocID, e.Texts[1].ID).OK()
	f.same("the texts", f.describe(`"doc_id":%q`, d.DocID).Texts, e.Texts[:1])
	if text := popplertest.Of(f, f.download(d.DocID)).Sound().Page(1).Text(); !strings.Contains(text, "Олена") || strings.Contains(text, "stray") {
		f.Errorf("the page reads %q", text)
	}
	f.call(`pdf_edit {"doc_id":%q,"ops":[{"op":"remove_text","text_id":%q}]}`, d.DocID, e.Texts[0].ID).OK()
	f.same("with no edit left, it is the original", bytes.Equal(f.download(d.DocID), flat), true)
}

func manyFields(count int) (file []byte, names []string) {
	page := pdftest.Page{Content: pdftest.At(72, 780, "The end")}
	for i := range count {
		names = append(names, fmt.Sprintf("topmostSubform[0].Page1[0].f1_%03d[0]", i))
		page.Annotations = append(page.Annotations, pdftest.Widget(names[i], 20+i%6*95, 750-i/6*14, 90, 12, fmt.Sprintf("/FT /Tx /TU (Line %d, with a label of a usual length)", i)))
	}
	slices.Reverse(page.Annotations)
	return pdftest.File{Pages: []pdftest.Page{page}}.Bytes(), names
}

func pagesALongForm(f fixture) {
	file, want := manyFields(300)
	var d pdf.Description
	var got []string
	for r := f.call(`pdf_open {"source":%s}`, source(file)); ; r = f.call(`pdf_open {"cursor":%q}`, d.NextCursor) {
		d = pdf.Description{}
		r.Into(&d)
		if len(r.OK()) > 30_000 || (len(r.Images()) > 0) != (got == nil) {
			f.Errorf("a result has %d bytes and %d images", len(r.OK()), len(r.Images()))
		}
		for _, field := range d.Fields {
			got = append(got, field.Name)
		}
		if d.NextCursor == "" {
			break
		}
	}
	f.same("the fields", got, want)
	f.same("the text", d.TextLayout[0].Text, "The end")
	f.same("what is stored", f.stored(), "1 sessions, 1 files")
	f.contains(f.set(d.DocID, "f1_007[0]", "short").OK(), want[7])

	field := func(name string) pdftest.Page {
		return pdftest.Page{Annotations: []string{pdftest.Widget(name, 72, 700, 99, 16, "/FT /Tx")}}
	}
	second := f.describe(`"doc_id":%q,"render_pages":[2]`, f.open(pdftest.File{Pages: []pdftest.Page{field("a"), field("b")}}.Bytes()))
	f.same("a second look at one page", []any{second.FieldCount, len(second.Fields), second.Fields[0].Name}, "[2 1 b]")
}

func refusesBadFiles(f fixture) {
	for _, tc := range []struct {
		file []byte
		code fault.Code
		says string
	}{
		{[]byte("Dear Ida"), fault.WrongKind, "not a PDF"},
		{registration[:len(registration)/2], fault.ValueInvalid, "truncated"},
		{pdftest.Locked(), fault.ValueInvalid, "password"},
		{pdftest.File{Form: "/XFA []", Pages: []pdftest.Page{{}}}.Bytes(), fault.WrongKind, "XFA-only"},
		{pdftest.File{Pages: make([]pdftest.Page, 501)}.Bytes(), fault.TooLarge, "500 pages"},
	} {
		f.refused(f.call(`pdf_open {"source":%s}`, source(tc.file)), tc.code, tc.says)
	}
	p, err := f.s.Credentials.Authenticate(f.Context(), f.token)
	f.check(err)
	_, err = f.s.PDFs.Open(f.Context(), p, pdf.Opening{Source: &document.Source{Text: strings.Repeat("%", blob.MaxSize+1)}})
	f.same("past 25 MB", err, blob.ErrTooLarge)
	f.refused(f.call(`pdf_open {"source":%s,"render_pages":[2]}`, source(registration)), fault.ValueInvalid, "no page 2")
	f.refused(f.call(`pdf_open {"source":%s,"render_pages":[0]}`, source(registration)), fault.ValueInvalid, "no page 0")
	f.refused(f.call(`pdf_open {}`), fault.ValueInvalid, "either source")
	f.same("what is stored", f.stored(), "0 sessions, 0 files")
}

func losesNoOverlappingEdit(f fixture) {
	id := f.open(registration)
	var edits sync.WaitGroup
	for _, name := range []string{"f1", "f2", "f3", "f7"} {
		edits.Go(func() { f.set(id, name, "x").OK() })
	}
	edits.Wait()
	f.same("values", f.values(id), "f1=x f2=x f3=x f7=x")
}

func followsTheCredentialsRights(f fixture) {
	id := f.open(registration)
	var made record.Written
	f.call(`write {"action":"create","object":"companies","items":[{"data":{"name":"Harborlight"}}]}`).Into(&made)
	onRecord := fmt.Sprintf(`{"type":"record","ref":%q,"filename":"../Registration"}`, made.Records[0].ID)
	filed := f.export(id, onRecord)
	f.same("a second export", f.export(id, onRecord).File, filed.File)
	f.same("its name", filed.Filename, "Registration.pdf")

	other := f.with(access.PDFWrite)
	f.refused(other.set(id, "f1", "x"), fault.NotFound)
	f.same("another key's link", other.fetch(f.export(id, `{"type":"download"}`).URL).Status, http.StatusNotFound)
	f.refused(other.call(`pdf_open {"source":{"file":%q}}`, filed.File), fault.NotFound)
	if _, isError := other.call(`pdf_export {"doc_id":%q,"destination":%s}`, other.open(registration), onRecord).Text(); !isError {
		f.Error("a key that cannot write records filed a PDF")
	}

	copied := f.describe(`"source":{"file":%q}`, filed.File)
	f.same("the copy's name", copied.Filename, "Registration.pdf")
	f.call(`delete {"ref":%q}`, filed.Document).OK()
	f.refused(f.set(copied.DocID, "f1", "x"), "", "can no longer read")
}

func goesFromAMailToADraft(f fixture) {
	account := f.s.Link(f.owner, "mara@example.com")
	mail := account.Deliver(gmailsim.Mail{Subject: "Please fill", Text: "Attached.", Files: []gmailsim.File{{Name: "Lease.pdf", Type: "application/pdf", Data: registration}}})
	var thread struct {
		Messages []struct {
			Attachments []struct {
				ID string `json:"attachment_id"`
			} `json:"attachments"`
		} `json:"messages"`
	}
	f.call(`gmail_get_thread {"thread_id":%q}`, mail.ThreadID).Into(&thread)
	fromMail := fmt.Sprintf(`"source":{"message_id":%q,"attachment_id":%q}`, mail.ID, thread.Messages[0].Attachments[0].ID)
	id := f.describe("%s", fromMail).DocID

	var reply draft.Draft
	f.call(`gmail_reply_to_thread {"thread_id":%q,"body":"Here it is."}`, mail.ThreadID).Into(&reply)
	toDraft := fmt.Sprintf(`{"type":"gmail_draft","draft_id":%q}`, reply.ID)
	f.export(id, toDraft)
	f.same("attachments after two exports", len(f.export(id, toDraft).Attachments), 1)
	f.set(id, "f1", "Acme").OK()
	if again := f.export(id, toDraft); len(again.Attachments) != 1 || again.Filename != "Lease.pdf" || again.Size <= len(registration) {
		f.Errorf("after an edit, the draft has %+v", again)
	}

	signed := f.describe("%s", fromMail).DocID
	f.sign(f.request(signed, onTheLine))
	f.call(`gmail_disconnect {}`).OK()
	f.refused(f.set(id, "f1", "x"), fault.NotFound)
	f.same("what outlasts the mailbox", f.stored(), "1 sessions, 1 files")
	f.same("its signatures", popplertest.Of(f, f.download(signed)).Signatures(), "[whole]")
}

func endsOldSessions(f fixture) {
	idle, fresh, signed := f.open(registration), f.open(registration), f.open(registration)
	f.set(fresh, "f1", "Kept").OK()
	f.sign(f.request(signed, onTheLine))
	f.sql(`UPDATE pdf_sessions SET used_at = now() - interval '8 days' WHERE id <> ?`, fresh)
	f.check(pdf.Sweep(f.Context(), f.s.DB))
	f.refused(f.set(idle, "f1", "x"), fault.NotFound)
	f.same("what is left", f.stored(), "2 sessions, 2 files")
	f.same("the evidence", f.sql(`SELECT name FROM pdf_signatures`), "Łukasz Żak")

	spare := f.open(registration)
	f.sql(`INSERT INTO pdf_sessions SELECT workspace_id, gen_random_uuid(), member_id, credential_id, mailbox_id, file_id, filename, original_size,
		appendix, work, revision, state, lapses_at, spare, created_at, used_at FROM pdf_sessions, generate_series(1, 98) WHERE id = ?`, fresh)
	f.set(f.open(registration), "f1", "The last").OK()
	f.refused(f.set(spare, "f1", "x"), fault.NotFound)
	f.refused(f.call(`pdf_open {"source":%s}`, source(registration)), fault.Throttled, "not yet exported")
	f.same("an edited session", f.values(fresh), "f1=Kept")
}

func endsWithItsMember(f fixture) {
	leaver := f
	leaver.owner = f.s.Member(f.owner, access.MemberRole)
	leaver = leaver.with(access.PDFWrite)
	leaver.open(registration)
	leaver.sign(leaver.request(leaver.open(registration), onTheLine))
	owner, id := f.browser(f.owner), leaver.owner.Member.ID.String()
	erase := "/w/removal/signatures/former/" + id + "/delete"
	owner.Post(erase, nil).Expect(http.StatusNotFound) // not while they are a member
	owner.Get("/w/removal/members/"+id+"/remove").Expect(http.StatusOK, "1 unsigned form", "Access to 1 signed PDF")
	f.check(f.s.Accounts.Remove(f.Context(), f.owner.Principal, leaver.owner.Member.ID))
	f.check(pdf.Sweep(f.Context(), f.s.DB))
	f.same("what is left", f.stored()+", "+f.sql(`SELECT state FROM pdf_sessions`), "1 sessions, 1 files, signed")

	colleague := f.browser(f.s.Member(f.owner, access.MemberRole))
	f.same("a colleague sees them", strings.Contains(colleague.Get("/w/removal/signatures").Body, leaver.owner.Email), false)
	colleague.Post(erase, nil).Expect(http.StatusForbidden)
	f.open(registration)
	page := owner.Get("/w/removal/signatures").Expect(http.StatusOK, "Left by former members", leaver.owner.Email)
	f.same("the owner sees its name", strings.Contains(page.Body, "form.pdf"), false)
	page.Submit("Delete documents", nil).Expect(http.StatusOK, "The documents are deleted.")
	f.same("what is left then", f.stored()+", "+f.sql(`SELECT state FROM pdf_sessions`), "1 sessions, 1 files, open")
	owner.Get("/w/removal/activity").Expect(http.StatusOK, "Deleted the signed PDFs of a former member")
}
