package main

import (
	"bufio"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/web/webtest"
)

func triageAndReply(t *testing.T, report demoReport) {
	client := mcptest.Node(t, "triage.js")
	acme := report.Workspaces[0]

	client.Stderr = t.Output()
	tell, err := client.StdinPipe()
	check(t, err)
	output, err := client.StdoutPipe()
	check(t, err)
	check(t, client.Start())
	hear := func(lines *bufio.Scanner) string {
		if !lines.Scan() {
			t.Fatalf("the client has ended: %v", client.Wait())
		}
		return lines.Text()
	}
	lines := bufio.NewScanner(output)
	check(t, json.MarshalWrite(tell, map[string]string{
		"url": report.MCPURL, "key": acme.Key, "subject": "Van trial", "body": "Tuesday at 5:30 is confirmed, and the trial is free.",
	}))
	fmt.Fprintln(tell)
	link := hear(lines)

	c := webtest.NewChromium(t, report.URL)
	c.Open(link)
	c.Fill("[name=email]", acme.Owner.Email)
	c.Fill("[name=password]", acme.Owner.Password)
	c.PressEnter()
	wantIn(t, c.Text(".approval"), "ingrid.halvorsen@harborlight.example", "marcus.oyelaran@harborlight.example", "Outside")
	c.Screenshot("demo-approvals")
	if early := sentMail(t, report.Gmail); len(early) > 0 {
		t.Fatalf("mail went out before approval: %s", early[0].Raw)
	}
	c.Follow(".approval .primary")
	fmt.Fprintln(tell, "approved")
	outcome := hear(lines)
	check(t, client.Wait())

	sent := sentMail(t, report.Gmail)
	if len(sent) != 1 || outcome != "sent "+sent[0].ID ||
		!slices.Equal(sent[0].Recipients, []string{"ingrid.halvorsen@harborlight.example", "marcus.oyelaran@harborlight.example"}) {
		t.Fatalf("the client was told %q, and Gmail sent %+v", outcome, sent)
	}
	wantIn(t, string(sent[0].Raw), "Subject: Re: Van trial", "Tuesday at 5:30 is confirmed", "Maya Okafor")
}

func sentMail(t *testing.T, simulator demo.Gmail) (sent []gmailsim.Sent) {
	t.Helper()
	response, err := http.Get(simulator.URL + "/_sim/sent")
	check(t, err)
	defer response.Body.Close()
	check(t, json.UnmarshalRead(response.Body, &sent))
	return sent
}
