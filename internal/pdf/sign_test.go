package pdf_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/base/pdfengine/popplertest"
	"github.com/postern-mcp/postern/internal/pdf"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/web/webtest"
)

const onTheLine = `"placement":{"field_name":"f9"}`

var consenting = webtest.Fields{"name": {"Łukasz Żak"}, "consent": {"yes"}}

func (f fixture) request(id, arguments string) (r pdf.Requested) {
	f.Helper()
	f.call(`pdf_request_signature {"doc_id":%q,%s}`, id, arguments).Into(&r)
	return r
}

func (f fixture) sign(r pdf.Requested) {
	f.Helper()
	f.browser(f.owner).Get(r.URL).Submit("Sign", consenting).Expect(http.StatusOK, "Signature record")
}

func onlyThePersonSigns(f fixture) {
	id := f.open(registration)
	f.set(id, "f1", "Acme").OK()
	shown := f.download(id)
	asked := f.request(id, onTheLine+`,"date_at":{"field_name":"f10"},"date_format":"dd.mm.yyyy","signer_fields":["f7","f8"]`)
	f.contains(fmt.Sprint(asked), "awaiting_signature", "self-signed")
	f.same("a repeat", f.request(id, `"placement":{"page":1,"x":1,"y":1}`), asked)
	f.refused(f.set(id, "f1", "Other"), fault.Conflict, "locked")

	b := f.browser(f.owner)
	page := b.Get("/w/sign/signatures").Expect(http.StatusOK, "Waiting for you").Follow("form.pdf").Expect(http.StatusOK, fmt.Sprintf("%x", sha256.Sum256(shown)), "Tax number")
	picture := page.Find(".sheet img").AttrOr("src", "")
	f.same("the picture", b.Get(picture).Header.Get("Content-Type"), "image/png")

	// Neither the link, nor the key, nor another member gets anywhere.
	p, err := f.s.Credentials.Authenticate(f.Context(), f.token)
	f.check(err)
	act := pdf.Signing{Shown: page.Find("[name=shown]").AttrOr("value", ""), Name: "Assistant", Consents: true}
	f.same("the key", fault.CodeOf(f.s.PDFs.Sign(f.Context(), p, uuid.MustParse(id), act)), fault.AccessDenied)
	f.same("the key on the page", f.fetch(asked.URL).URL.Path, "/sign-in")
	admin := f.browser(f.s.Member(f.owner, access.AdminRole))
	for _, address := range []string{asked.URL, asked.URL + "/file", picture} {
		admin.Get(address).Expect(http.StatusNotFound)
	}
	admin.Post(asked.URL, webtest.Fields{"shown": {act.Shown}, "name": {"Admin"}, "consent": {"yes"}}).Expect(http.StatusNotFound)

	f.contains(page.Submit("Sign", webtest.Fields{"name": {"Ida"}}).FieldError("consent"), "Tick this")
	f.contains(page.Submit("Sign", webtest.Fields{"name": {"山田"}, "consent": {"yes"}}).FieldError("name"), "'山', '田' cannot be drawn")
	f.contains(page.Submit("Sign", webtest.Fields{"name": {"Ida"}, "consent": {"yes"}, "field0": {"12-3456789"}}).FieldError("field0"), "at most 9")
	f.same("the state so far", f.request(id, onTheLine).Status, pdf.Awaiting)

	receiver, _ := f.s.Subscribe(f.owner, p.Credential.ID, event.PDFSigned)
	receipt := page.Submit("Sign", webtest.Fields{"name": {"Łukasz Żak"}, "consent": {"yes"}, "field0": {"987654321"}, "field1": {"true"}, "hand_over": {"yes"}})
	signed := f.download(id)
	hashes := fmt.Sprintf("%x %x", sha256.Sum256(shown), sha256.Sum256(signed))
	receipt.Expect(http.StatusOK, append(strings.Fields(hashes), "Łukasz Żak", f.owner.Email, "Self-signed")...)
	page.Submit("Sign", consenting).Expect(http.StatusConflict)
	checked := popplertest.Of(f, signed).Sound()
	f.same("the signatures", checked.Signatures(), "[whole]")
	f.same("it starts with what was shown", bytes.HasPrefix(signed, shown), true)
	f.contains(checked.Page(1).Text(), "Acme", "9 8 7 6 5 4 3 2 1", "Łukasz Żak Signed electronically", f.sql(`SELECT to_char(signed_at AT TIME ZONE 'UTC', 'DD.MM.YYYY') FROM pdf_signatures`))
	f.same("the audit row", f.sql(`SELECT concat_ws(' ', details->0->>'to', details->1->>'to') FROM audit_entries WHERE action = 'pdf.sign'`), hashes)

	f.contains(string(receiver.Next().Data), "pdf:"+id)
	f.same("the state", f.request(id, onTheLine).Status, pdf.Signed)
	f.refused(f.set(id, "f1", "Other"), fault.Conflict, "signed")
	f.same("what the assistant is told", f.values(id), "f1=Acme f9=true")

	again := f.open(signed)
	f.refused(f.set(again, "f1", "Other"), fault.ValueInvalid, "an earlier signature locks it")
	f.set(again, "f2", "Left blank for the next signer").OK()
	f.sign(f.request(again, `"placement":{"page":1,"x":72,"y":200},"date_at":{"page":1,"x":300,"y":210}`))
	f.same("a countersignature", popplertest.Of(f, f.download(again)).Sound().Signatures(), "[earlier whole]")

	receipt.Submit("Delete for good", nil).Expect(http.StatusOK, "deleted")
	f.refused(f.set(id, "f1", "x"), fault.NotFound)
}

func keepsTheSignersFieldsFromTheAssistant(f fixture) {
	const secret = "Larkspur 987654321, which is a good deal longer than the box can hold at the size that the form asks for"
	var made record.Written
	f.call(`write {"action":"create","object":"companies","items":[{"data":{"name":"Harborlight"}}]}`).Into(&made)
	onRecord, b := fmt.Sprintf(`{"type":"record","ref":%q}`, made.Records[0].ID), f.browser(f.owner)

	id := f.open(registration)
	f.set(id, "f1", "Acme").OK()
	early := f.export(id, `{"type":"download"}`).URL
	asked := f.request(id, onTheLine+`,"signer_fields":["f2","f8"]`)
	picture := func() []byte { return f.call(`pdf_open {"doc_id":%q}`, id).Images()[0].Data }
	unsigned := picture()
	kept := b.Get(asked.URL).Submit("Sign", webtest.Fields{"name": {"Ida"}, "consent": {"yes"}, "field0": {secret}, "field1": {"true"}}).
		Expect(http.StatusOK, "Only you have this file")
	f.contains(f.request(id, onTheLine).Note, "kept the file back")
	for _, destination := range []string{`{"type":"download"}`, onRecord, `{"type":"gmail_draft","draft_id":"r1"}`} {
		f.contains(fmt.Sprint(f.call(`pdf_export {"doc_id":%q,"destination":%s}`, id, destination).Refusal()), "kept the signed file back", asked.URL)
	}
	f.same("it is pictured as before signing", bytes.Equal(picture(), unsigned), true)
	f.same("a link from before the signature", f.fetch(early).Status, http.StatusForbidden)
	f.contains(popplertest.Of(f, []byte(b.Get(asked.URL+"/file").Body)).Page(1).Text(), secret)

	kept.Submit("Let the assistant deliver it", nil).Expect(http.StatusOK, "can deliver it now")
	f.same("it is still pictured so", bytes.Equal(picture(), unsigned), false)
	filed := f.export(id, onRecord)
	for _, look := range []string{fmt.Sprintf(`"doc_id":%q`, id), fmt.Sprintf(`"source":{"file":%q}`, filed.File)} {
		r := f.call(`pdf_open {%s}`, look)
		f.contains(r.OK(), `"value":"Acme"`, `"private":true`, "A signer filled")
		f.same("the text is told", strings.Contains(r.OK(), "Larkspur"), false)
		f.same("the tick is told", strings.Contains(r.OK(), `"checkbox","value":true`), false)
	}
}

// The form asks viewers to draw its fields anew, so signing would do that if nothing had before.
func signingRedrawsNothing(f fixture) {
	id := f.open(pdftest.File{Form: "/NeedAppearances true", Pages: []pdftest.Page{{Annotations: []string{pdftest.Widget("price", 72, 700, 99, 16, "/FT /Tx /V (900)")}}}}.Bytes())
	asked := f.request(id, `"placement":{"page":1,"x":72,"y":72}`)
	shown := f.download(id)
	f.sign(asked)
	added, _ := bytes.CutPrefix(f.download(id), shown)
	field := fmt.Appendf(nil, "/T <%x>", "price")
	f.same("the field is written before it is shown, and after", []bool{bytes.Contains(shown, field), bytes.Contains(added, field)}, "[true false]")
}

func unlocksWhenDeclinedOrLapsed(f fixture) {
	id, b := f.open(registration), f.browser(f.owner)
	first := b.Get(f.request(id, onTheLine).URL)
	first.Submit("Decline", webtest.Fields{"reason": {"Wrong company"}}).Expect(http.StatusOK, "Declined")
	f.contains(fmt.Sprint(f.describe(`"doc_id":%q`, id).Warnings), "Wrong company")
	f.contains(fmt.Sprint(f.request(id, onTheLine)), " open}", "Wrong company")

	// The file is the same, but the stamp is not where the first page showed it.
	second := b.Get(f.request(id, `"placement":{"page":1,"x":72,"y":72}`).URL)
	first.Submit("Sign", consenting).Expect(http.StatusConflict, "has changed")

	f.sql(`UPDATE pdf_sessions SET lapses_at = now() - interval '1 second'`)
	second.Submit("Sign", consenting).Expect(http.StatusConflict, "not waiting for a signature")
	f.set(id, "f1", "Acme").OK()

	third := b.Get(f.request(id, onTheLine).URL)
	f.sql(`UPDATE credentials SET revoked_at = now()`)
	third.Submit("Sign", consenting).Expect(http.StatusForbidden, "no longer holds")
	f.same("signatures", f.sql(`SELECT count(*) FROM pdf_signatures`), 0)
}

// Whichever of an edit and a request comes first, an edit that was acknowledged is in what is signed, and no other.
func signsWhatWasShown(f fixture) {
	for range 3 {
		id := f.open(registration)
		var asked pdf.Requested
		var both sync.WaitGroup
		both.Go(func() { asked = f.request(id, onTheLine) })
		_, refused := f.set(id, "f1", "Racing").Text()
		both.Wait()
		f.sign(asked)
		f.same("the edit is signed", strings.Contains(popplertest.Of(f, f.download(id)).Page(1).Text(), "Racing"), !refused)
	}
}

func refusesABadRequest(f fixture) {
	id := f.open(registration)
	for arguments, says := range map[string]string{
		`"placement":{}`:                                 "placement: it needs field_name",
		`"placement":{"page":1,"x":500,"y":72}`:          "placement: from (500, 72) it would run off page 1",
		`"placement":{"field_name":"f8"}`:                "placement: it is a checkbox",
		onTheLine + `,"date_at":{"field_name":"f7"}`:     "date_at: it takes at most 9 characters",
		onTheLine + `,"signer_fields":["f1","nonesuch"]`: "signer_fields[1]: there is no such field",
		onTheLine + `,"date_at":{"x":300,"y":210}`:       "date_at: it needs field_name, or else page",
		onTheLine + `,"signer_fields":["f9"]`:            "twice",
	} {
		f.refused(f.call(`pdf_request_signature {"doc_id":%q,%s}`, id, arguments), fault.ValueInvalid, says)
	}
	f.set(id, "f1", "Still open").OK()
}
