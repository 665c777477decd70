package main

import (
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/internal/webhook/webhooktest"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/web/webtest"
)

func followAMailToAReceiver(t *testing.T, report demoReport) {
	acme, receiver := report.Workspaces[0], webhooktest.New(t)
	client := mcptest.New(t, report.MCPURL, acme.Key)

	var answer struct {
		ApprovalURL string `json:"approval_url"`
		Secret      string `json:"secret"`
	}
	subscribe := func() {
		text := client.Call("webhook_subscribe", map[string]any{"url": receiver.URL, "event_types": []string{"gmail.message.new"}}).OK()
		check(t, json.Unmarshal([]byte(text), &answer))
	}
	subscribe()
	browser := webtest.NewBrowser(t, report.URL)
	browser.SignIn(acme.Owner.Email, acme.Owner.Password)
	browser.Get(answer.ApprovalURL).Submit("Subscribe", nil)
	subscribe()
	receiver.Secret = answer.Secret
	wantIn(t, client.Call("gmail_watch_start", `{}`).OK(), `"watching":true`, `"mode":"push"`)

	importMail(t, report.Gmail.URL, report.Gmail.Token, "From: ida@example.net\r\nSubject: Pickup at nine\r\n\r\nHello")

	event := receiver.Next() // which verifies the signature
	wantIn(t, string(event.Body), `"type":"gmail.message.new"`, `"subject":"Pickup at nine"`, `"account":"`+report.Gmail.Address+`"`)
}
