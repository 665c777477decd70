package inbox_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/letter"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest/inboxtest"
	"github.com/postern-mcp/postern/web/webtest"
)

func download(d inboxtest.Desk, url string) mcptest.Response {
	d.T.Helper()
	return mcptest.New(d.T, url, d.Token).Do(http.MethodGet, nil)
}

func signed(pdf []byte) []byte {
	return []byte(strings.ReplaceAll(`From: ben@example.org
Subject: Quote
Content-Type: multipart/signed; boundary=a

--a
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/plain

Here it is.
--b
Content-Type: application/pdf; name=quote.pdf
Content-Transfer-Encoding: base64

`+base64.StdEncoding.EncodeToString(pdf)+`
--b--
--a
Content-Type: application/pkcs7-signature; name=smime.p7s

signature
--a--
`, "\n", "\r\n"))
}

func TestAnAttachmentKeepsItsIdNameAndBytes(t *testing.T) {
	t.Parallel()
	d := inboxtest.Start(t)
	pdf := pdftest.New("Twelve desks")
	m := d.Import(signed(pdf))
	listed := d.Ask(`gmail_get_thread {"thread_id":%q}`, m.ThreadID).Messages[0].Attachments[0]
	same(t, "as listed", listed, inboxtest.File{ID: "p0.1", Name: "quote.pdf", Type: "application/pdf", Size: len(pdf)})
	listed.Data = pdf
	same(t, "again, with its data", d.Ask(`gmail_get_thread {"thread_id":%q,"include_attachment_data":true}`, m.ThreadID).Messages[0].Attachments[0], listed)

	ids := fmt.Sprintf(`"message_id":%q,"attachment_id":%q`, m.ID, listed.ID)
	fetched := d.Ask(`gmail_get_attachment {%s}`, ids)
	same(t, "fetched", []any{fetched.Name, fetched.Data}, []any{"quote.pdf", pdf})
	asText := d.Ask(`gmail_get_attachment {%s,"max_bytes":10}`, ids)
	same(t, "past max_bytes", []any{asText.Text, asText.Data == nil, strings.Contains(asText.Note, "text stands in")}, "[Twelve desks true true]")
	d.Refused(fault.NotFound, `gmail_get_attachment {"message_id":%q,"attachment_id":"p0.0"}`, m.ID)

	same(t, "opened as a form", d.Ask(`pdf_open {"source":{%s}}`, ids).Name, "quote.pdf")

	var written record.Written
	d.Send(`write {"action":"create","object":"deals","items":[{"data":{"name":"Desks"}}]}`).Into(&written)
	attach := fmt.Sprintf(`organize {"action":"attach","target":%q,"file":{%s`, written.Records[0].ID, ids)
	var entry document.Entry
	d.Send(`%s}}`, attach).Into(&entry)
	var stored struct {
		Results []inboxtest.File `json:"results"`
	}
	d.Send(`read {"refs":[%q]}`, entry.Files[0].ID).Into(&stored)
	same(t, "filed on a record", []any{stored.Results[0].Name, download(d, stored.Results[0].URL).Body}, []any{"quote.pdf", string(pdf)})
	d.Refused(fault.ValueInvalid, `%s,"text":"both"}}`, attach)
	denied := d.As(d.User, access.WorkspaceRead, access.WorkspaceWrite).Send(`%s}}`, attach).Refusal()
	same(t, "without the right to read mail", denied.Message, `Access denied: not authorized to read "gmail"`)

	draft := d.SaveDraft(gmailsim.Mail{Files: []gmailsim.File{{Name: "a.txt", Data: []byte("a")}, {Name: "b.txt", Data: []byte("b")}}})
	same(t, "a draft's file", string(d.Ask(`gmail_get_attachment {"message_id":%q,"attachment_id":%q}`, draft.ID, letter.ContentID("b.txt", []byte("b"))).Data), "b")
}

func TestSomethingStandsInForALargeFile(t *testing.T) {
	t.Parallel()
	d := inboxtest.Start(t)
	var picture bytes.Buffer
	check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1280, 40))))
	m := d.Deliver(gmailsim.Mail{Files: []gmailsim.File{
		{Name: "plan.png", Data: picture.Bytes()},
		{Name: "menu.csv", Type: "text/csv; charset=iso-8859-1", Data: bytes.Repeat([]byte("caf\xe9;"), 12_000)},
		{Name: "blob.bin", Data: bytes.Repeat([]byte{0, 1}, 100)},
	}})
	const fetch = `gmail_get_attachment {"message_id":%q,"attachment_id":%q,"max_bytes":10}`
	scaled, err := jpeg.DecodeConfig(bytes.NewReader(d.Send(fetch, m.ID, "p1").Images()[0].Data))
	check(t, err)
	same(t, "the picture", []int{scaled.Width, scaled.Height}, "[1024 32]")

	var text string
	for _, page := range d.Pages(fetch, m.ID, "p2") {
		text += page.Text
	}
	same(t, "the text", text, strings.Repeat("café;", 12_000))
	blob := d.Ask(fetch, m.ID, "p3")
	same(t, "neither", []any{strings.Contains(blob.Note, "No text"), len(download(d, blob.URL).Body)}, "[true 200]")
}

func TestALinkAuthorisesNothingAlone(t *testing.T) {
	t.Parallel()
	d := inboxtest.Start(t)
	const page = "<script>walrus</script>"
	m := d.Deliver(gmailsim.Mail{Files: []gmailsim.File{{Name: "a.html", Data: []byte(page)}}})
	url := d.Ask(`gmail_get_attachment {"message_id":%q,"attachment_id":"p1"}`, m.ID).URL
	got := download(d, url)
	same(t, "its own credential", []string{got.Body, got.Header.Get("Content-Type"), got.Header.Get("Content-Disposition")}, []string{page, "application/octet-stream", "attachment; filename=a.html"})
	same(t, "downloads audited", d.SQL(`SELECT count(*) FROM audit_entries WHERE action = 'mail.download'`), 1)

	colleague := d.Server.Member(d.User, access.AdminRole)
	d.Server.Link(colleague, inboxtest.Owner)
	same(t, "no credential", mcptest.New(t, url, "").With("Authorization", "").Do(http.MethodGet, nil).Status, http.StatusUnauthorized)
	same(t, "another of the member's", download(d.As(d.User), url).Status, http.StatusNotFound)
	same(t, "another member's, with the same mailbox", download(d.As(colleague), url).Status, http.StatusNotFound)
	for email, want := range map[string]int{d.User.Email: http.StatusOK, colleague.Email: http.StatusNotFound} {
		browser := webtest.NewBrowser(t, d.Server.URL)
		browser.SignIn(email, d.User.Password)
		same(t, "the browser of "+email, browser.Get(url).Status, want)
	}

	_, err := d.Server.Mailboxes.Disconnect(t.Context(), d.User.Principal, "")
	check(t, err)
	if got := download(d, url); got.Status/100 != 4 || strings.Contains(got.Body, "walrus") {
		t.Errorf("after a disconnect: %d %s", got.Status, got.Body)
	}
}
