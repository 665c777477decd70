package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
)

const (
	longThread  = 100 // messages, at which Gmail starts another
	receiptRows = 10_000
	manualPages = 200
)

// mailRead is a call, and a text that its answer must hold.
type mailRead struct{ what, tool, arguments, answer string }

// largeMail measures the first answer on the largest threads and files.
func (b *bench) largeMail(ctx context.Context, g *gmailSite) error {
	t := &table{
		title:   "Reading large mail",
		note:    fmt.Sprintf("In the simulator, with %s of latency a call. Times are medians, and include the simulator's own work.", gmailLatency),
		columns: []string{"What", "Gmail calls", "Units", "ms"},
	}
	costs := g.newCosts()
	var reads []mailRead
	for range 1 + b.Rounds {
		u, err := g.newMailUser(ctx) // with a quota of their own
		if err != nil {
			return err
		}
		reads = b.deliverLargeMail(u.box)
		for _, read := range reads {
			if err := costs.take(ctx, read.what, u.call(read.tool, read.arguments, holds(read.answer)).send); err != nil {
				return err
			}
		}
	}
	for _, read := range reads {
		cost, _ := costs.of(read.what)
		t.add(read.what, fmt.Sprint(cost.Calls), fmt.Sprint(cost.Units), wholeMillis(cost.took))
	}
	return b.print(t)
}

func (b *bench) deliverLargeMail(box *gmailsim.Account) []mailRead {
	var last gmailsim.Message
	var html string
	for n := range b.scaled(longThread) {
		html = fmt.Sprintf(`<div>Answer %d. %s</div><blockquote class="gmail_quote">%s</blockquote>`, n, strings.Repeat("We should talk this over. ", 12), html)
		last = box.Deliver(gmailsim.Mail{Subject: "The lease", HTML: html, Answers: last.ID})
	}
	receipt := box.Deliver(gmailsim.Mail{
		HTML: "<table>" + strings.Repeat(`<tr><td style="font-family:Arial,sans-serif;padding:4px 8px;color:#333">Tea</td><td>4.00</td></tr>`, b.scaled(receiptRows)),
	})
	files := box.Deliver(gmailsim.Mail{Text: "Both are attached.", Files: []gmailsim.File{
		{Name: "manual.pdf", Type: "application/pdf", Data: pdftest.New(slices.Repeat([]string{"Keep it dry."}, b.scaled(manualPages))...)},
		{Name: "scans.bin", Type: "application/octet-stream", Data: make([]byte, b.scaled(largeAttachment))},
	}})
	thread := func(m gmailsim.Message, strip bool) string {
		return fmt.Sprintf(`{"thread_id":%q,"strip_quoted_replies":%t}`, m.ThreadID, strip)
	}
	file := func(id string) string {
		return fmt.Sprintf(`{"message_id":%q,"attachment_id":%q,"max_bytes":1}`, files.ID, id)
	}
	newest := fmt.Sprintf(`"body_text":"Answer %d.`, b.scaled(longThread)-1)
	return []mailRead{
		{"A thread of one short mail", "gmail_get_thread", thread(files, false), "Both are attached."},
		{fmt.Sprintf("A thread of %d, each quoting all before", b.scaled(longThread)), "gmail_get_thread", thread(last, false), newest},
		{"The same, without its quotations", "gmail_get_thread", thread(last, true), newest},
		{fmt.Sprintf("An HTML table of %d rows", b.scaled(receiptRows)), "gmail_get_thread", thread(receipt, false), "Tea | 4.00"},
		{fmt.Sprintf("The text of a PDF of %d pages", b.scaled(manualPages)), "gmail_get_attachment", file("p1"), "Keep it dry."},
		{fmt.Sprintf("The link to a file of %d MiB", b.scaled(largeAttachment)>>20), "gmail_get_attachment", file("p2"), `"url":"`},
	}
}
