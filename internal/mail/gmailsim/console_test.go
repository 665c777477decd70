package gmailsim_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/go-json-experiment/json"
	"google.golang.org/api/gmail/v1"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
)

func getJSON[T any](url string) (document T) {
	must(0, json.Unmarshal(fetch(http.MethodGet, url, "", nil).body, &document))
	return document
}

func TestConsoleDeliversAndShowsWhatWasSent(t *testing.T) {
	f := setup(t)
	deliver := func(filename, content string) *goquery.Document {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		must(0, form.WriteField("to", f.box.Address))
		must(0, form.WriteField("subject", "Typed"))
		must(io.WriteString(must(form.CreateFormFile("file", filename)), content))
		must(0, form.Close())
		return show(f.url + fetch(http.MethodPost, f.url+"/_sim/deliver", form.FormDataContentType(), &body).Header.Get("Location"))
	}
	equal(t, "usage at first", getJSON[map[string]int](f.url+"/_sim/usage"), map[string]int{"calls": 0, "units": 0, "sent": 0})

	equal(t, "for an .eml", deliver("a.eml", "Subject: Saved\n\nHello").Find("[role=status]").Text(), "Delivered “Saved”.")
	equal(t, "for a PDF", deliver("form.pdf", "%PDF").Find("[role=status]").Text(), "Delivered “Typed”.")
	equal(t, "status for a stranger", postForm(f.url+"/_sim/deliver", url.Values{"to": {"nobody@example.org"}}).StatusCode, http.StatusBadRequest)
	equal(t, "mails, and those with the PDF", []int{len(f.box.Search("in:inbox")), len(f.box.Search("filename:form.pdf"))}, []int{2, 1})

	must(f.Messages.Send(me, &gmail.Message{Raw: encoded("To: ida@example.net", "Subject: Quote", "", "<b>Hello</b>")}).Do())
	equal(t, "shown", show(f.url).Find("details pre").Text(), "<b>Hello</b>")
	want := f.box.Sent()
	want[0].Submitted = nil
	equal(t, "listed", getJSON[[]gmailsim.Sent](f.url+"/_sim/sent"), want)
	equal(t, "usage", getJSON[map[string]int](f.url+"/_sim/usage"), map[string]int{"calls": 1, "units": 100, "sent": 1})
}

func TestListenAnswersOnlyToItsOwnAddress(t *testing.T) {
	t.Parallel()
	origin, stop, err := gmailsim.New(gmailsim.Options{}).Listen(t.Context())
	must(0, err)
	defer func() { must(0, stop()) }()
	for host, want := range map[string]int{"": http.StatusOK, "rebound.example": http.StatusMisdirectedRequest} {
		request := must(http.NewRequest(http.MethodGet, origin, nil))
		request.Host = host
		equal(t, "status for the host "+host, send(request).StatusCode, want)
	}
}
