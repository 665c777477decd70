package main

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/postern-mcp/postern/internal/base/pdfengine/popplertest"
	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/pdf"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/web/webtest"
)

func fillAndSignAForm(t *testing.T, report demoReport) {
	acme := report.Workspaces[0]
	assistant := mcptest.New(t, report.MCPURL, acme.Key)

	var mail struct {
		Messages []struct {
			ID          string `json:"message_id"`
			Thread      string `json:"thread_id"`
			Attachments []struct {
				ID string `json:"attachment_id"`
			} `json:"attachments"`
		} `json:"messages"`
	}
	assistant.Call("gmail_list_inbox", `{"query":"subject:registration"}`).Into(&mail)
	thread := mail.Messages[0].Thread
	assistant.Call("gmail_get_thread", fmt.Sprintf(`{"thread_id":%q}`, thread)).Into(&mail)
	var form pdf.Description
	assistant.Call("pdf_open", fmt.Sprintf(`{"source":{"message_id":%q,"attachment_id":%q}}`, mail.Messages[0].ID, mail.Messages[0].Attachments[0].ID)).Into(&form)

	named := map[string]string{}
	for _, field := range form.Fields {
		named[field.Label] = field.Name
	}
	var ops []map[string]any
	for label, value := range map[string]any{
		"Company name": "Acme", "Contact person": "Maya Okafor", "Address": "12 Pier Road\nOakland, CA 94607", "Country": "United States",
		"Payment terms": "30 days", "We accept the supplier code of conduct": true,
	} {
		ops = append(ops, map[string]any{"op": "set_field", "name": named[label], "value": value})
	}
	assistant.Call("pdf_edit", map[string]any{"doc_id": form.DocID, "ops": ops}).OK()
	var asked pdf.Requested
	assistant.Call("pdf_request_signature", fmt.Sprintf(`{"doc_id":%q,"placement":{"field_name":%q},"date_at":{"field_name":%q},"signer_fields":[%q]}`,
		form.DocID, named["Signature"], named["Date"], named["Tax number"])).Into(&asked)

	c := webtest.NewChromium(t, report.URL)
	c.SignIn(acme.Owner.Email, acme.Owner.Password)
	c.Open(asked.URL)
	c.Until(`document.querySelector('.sheet img').naturalWidth > 0`)
	c.Screenshot("signing")
	c.Fill("[name=field0]", "941234567")
	c.Fill("[name=name]", "Maya Okafor")
	c.Click("[name=consent]")
	c.Follow("#sign .primary")
	c.AwaitText("#sign", "Signature record")
	c.Until(`document.querySelector('.sheet img').naturalWidth > 0`)
	c.Screenshot("signed")
	c.Follow("form[action$=hand-over] button")
	c.Open("/w/acme/signatures")
	c.AwaitText("table", "Signed")
	c.Screenshot("signatures")

	var reply draft.Draft
	assistant.Call("gmail_reply_to_thread", fmt.Sprintf(`{"thread_id":%q,"body":"Signed and attached."}`, thread)).Into(&reply)
	var exported pdf.Exported
	assistant.Call("pdf_export", fmt.Sprintf(`{"doc_id":%q,"destination":{"type":"gmail_draft","draft_id":%q}}`, form.DocID, reply.ID)).Into(&exported)
	if exported.Status != pdf.Signed || len(exported.Attachments) != 1 {
		t.Fatalf("the export is %+v", exported)
	}
	assistant.Call("gmail_list_inbox", `{"query":"in:drafts subject:registration"}`).Into(&mail)
	var attachment struct {
		Data string `json:"data_base64"`
	}
	assistant.Call("gmail_get_attachment", fmt.Sprintf(`{"message_id":%q,"attachment_id":%q,"max_bytes":1000000}`, mail.Messages[0].ID, exported.Attachments[0].ID)).Into(&attachment)
	file, err := base64.StdEncoding.DecodeString(attachment.Data)
	check(t, err)
	sent := popplertest.Of(t, file).Sound()
	wantIn(t, fmt.Sprint(sent.Signatures(), sent.Page(1).Text()), "[whole]", "Oakland, CA 94607", "United States", "9 4 1 2 3 4 5 6 7", "Maya Okafor Signed electronically")
}
