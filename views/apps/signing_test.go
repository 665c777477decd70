package apps_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/pdf"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/views/apps/apptest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestSigningShowsThePlaceAndTheOutcome(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	token := s.Key(owner, access.PDFWrite).Token
	h := apptest.New(t, s.URL, token)
	person := webtest.NewBrowser(t, s.URL)
	person.SignIn(owner.Email, owner.Password)
	request := func(filename string) (id string) {
		var form pdf.Description
		mcptest.New(t, s.MCPURL(), token).Call("pdf_open", fmt.Sprintf(`{"source":{"filename":%q,"data_base64":%q},"render_pages":[]}`,
			filename, base64.StdEncoding.EncodeToString(pdftest.Registration("Northgate Freight")))).Into(&form)
		h.Run("pdf_request_signature", fmt.Sprintf(`{"doc_id":%q,"placement":{"field_name":"f9"},"signer_fields":["f7"]}`, form.DocID))
		h.AwaitText(".stamp", "Sign here")
		return form.DocID
	}

	// Its button would not do: the view may have noticed by itself, and hidden that.
	comeBack := func() {
		h.Until(`document.querySelector("iframe").contentDocument.dispatchEvent(new Event("visibilitychange"))`)
	}

	id := request("Supplier registration.pdf")
	h.Until(`(() => {
		const [stamp, paper] = ['.stamp', '.paper'].map((part) => document.querySelector('iframe').contentDocument.querySelector(part).getBoundingClientRect());
		return Math.round((stamp.left - paper.left) / paper.width * 612) === 130 && Math.round((paper.bottom - stamp.bottom) / paper.height * 792) === 332;
	})()`)
	h.Screenshot("signing-waiting")
	h.Click("[data-slot=sign]")
	record := person.Get(h.Opened()).Submit("Sign", webtest.Fields{"name": {"Maya Okafor"}, "consent": {"yes"}}).Expect(http.StatusOK)
	comeBack()
	h.AwaitText("#request", "only you have the file")
	h.Told("Signed the PDF " + id)
	record.Submit("Let the assistant deliver it", nil).Expect(http.StatusOK)
	h.Reopen()
	h.AwaitText("#request", "The assistant can now attach it")
	h.Screenshot("signing-signed")

	const hostile = `<img src=x onerror=alert(1)> and a name that goes on and on and on and on and on and on and on and on.pdf`
	id = request(hostile)
	h.AwaitText("h1", hostile)
	h.Hold("pdf_open", apptest.Request)
	h.Click("[data-slot=check]")
	h.Break()
	h.AwaitText("#problem", "")
	h.Screenshot("signing-problem")
	h.Click("[data-slot=sign]")
	person.Get(h.Opened()).Submit("Decline", nil).Expect(http.StatusOK)
	comeBack()
	h.Told("Declined to sign the PDF " + id)
	h.Reopen()
	h.AwaitText("#request", "Declined")
	if slices.ContainsFunc(h.Calls(), func(name string) bool { return name != "pdf_open" }) {
		t.Errorf("the view called %v, of which only pdf_open changes nothing", h.Calls())
	}

	h.Use(s.Key(owner, access.GmailRead).Token)
	h.Reopen()
	h.AwaitText("#problem", "no longer allowed")
}
