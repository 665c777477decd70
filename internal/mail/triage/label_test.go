package triage_test

import (
	"slices"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/server/servertest/inboxtest"
)

func TestLabellingSeveralThreads(t *testing.T) {
	t.Parallel()
	d := inboxtest.Start(t)
	mails := d.Fill(3)
	other := d.Server.Link(d.User, "mara@work.example")
	work := other.Deliver(gmailsim.Mail{})
	d.Inject(gmailsim.Fault{Method: "threads.modify", ID: mails[2].ThreadID, Times: gmailsim.Always, Error: gmailsim.RateLimited})

	marked := d.Ask(`gmail_mark_thread_read {"thread_ids":[%q,"nope",%q,%q]}`, mails[0].ThreadID, work.ThreadID, mails[2].ThreadID)
	same(t, "the outcome", []any{marked.MarkedRead, marked.ThreadIDs, marked.Errors},
		[]any{false, []string{mails[0].ThreadID, work.ThreadID}, "[{1 NOT_FOUND} {3 GMAIL_QUOTA_EXCEEDED}]"})
	same(t, "still unread", []int{len(d.Search("is:unread")), len(other.Search("is:unread"))}, "[2 0]")
	d.Ask(`gmail_mark_thread_read {"thread_id":%q,"undo":true}`, mails[0].ThreadID)
	same(t, "unread after an undo", len(d.Search("is:unread")), 3)
	same(t, "all marked", d.Ask(`gmail_mark_thread_read {"thread_ids":[%q,%q]}`, mails[0].ThreadID, mails[1].ThreadID).MarkedRead, true)

	d.Ask(`gmail_mark_thread_done {"thread_id":%q}`, mails[0].ThreadID)
	done, _ := d.Message(mails[0].ID)
	same(t, "done, and still in the inbox", slices.Sorted(slices.Values(done.Labels)), []string{"INBOX", d.Label("MCP/Done")})
	d.Refused(fault.NotFound, `gmail_archive_thread {"thread_id":"nope"}`)
	d.Refused(fault.ValueInvalid, `gmail_archive_thread {}`)
}

func TestTheIntentIsRecordedFirstAndTheOutcomeAfter(t *testing.T) {
	t.Parallel()
	d := inboxtest.Start(t)
	m := d.Fill(1)[0]
	log := func() string {
		return d.SQL(`SELECT string_agg(concat_ws(' ', nullif(action, ''), nullif(tool, ''), outcome), ', ' ORDER BY id) FROM audit_entries
			WHERE action LIKE 'thread.%' OR tool LIKE 'gmail_archive%'`)
	}
	hold, answered := d.Hold("threads.modify"), make(chan struct{})
	go func() {
		defer close(answered)
		d.Ask(`gmail_archive_thread {"thread_id":%q}`, m.ThreadID)
	}()
	<-hold.Arrived
	same(t, "while Gmail is asked", log(), "thread.intent ok")
	hold.Release()
	<-answered
	const archived = "thread.intent ok, thread.archive gmail_archive_thread ok"
	same(t, "after", log(), archived)

	d.Inject(gmailsim.Fault{Times: gmailsim.Always, Error: gmailsim.Unavailable})
	d.Refused(mailbox.Unavailable, `gmail_archive_thread {"thread_id":%q,"undo":true}`, m.ThreadID)
	same(t, "after a failure", log(), archived+", thread.intent ok, gmail_archive_thread refused")
}
