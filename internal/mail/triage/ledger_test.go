package triage_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/triage"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server/servertest/inboxtest"
)

// judge saves a verdict on each mail's thread, the first the most important.
func judge(d inboxtest.Desk, mails ...gmailsim.Message) {
	d.T.Helper()
	judgments := make([]string, len(mails))
	for i, m := range mails {
		judgments[i] = fmt.Sprintf(`{"thread_id":%q,"bucket":"needs_reply","importance":%g,"summary":"The walrus clause","last_message_id":%q}`, m.ThreadID, 1/float64(i+1), m.ID)
	}
	same(d.T, "saved", d.Ask(`inbox_save_curation {"judgments":[%s]}`, strings.Join(judgments, ",")).Saved, len(mails))
}

// standing returns the state and status of a thread's verdict. It holds the search's status to the same.
func standing(d inboxtest.Desk, m gmailsim.Message) string {
	d.T.Helper()
	var records []inboxtest.Row
	if units := d.Spend(func() { records = d.Ask(`inbox_get_curation {"include_inactive":true}`).Records }).Units; units > 25 {
		d.T.Errorf("the ledger cost %d units", units)
	}
	for _, r := range records {
		if r.ThreadID != m.ThreadID {
			continue
		}
		for _, item := range d.Ask(`inbox_search {"query":"in:anywhere"}`).Items {
			if item.ThreadID == m.ThreadID {
				same(d.T, "the status in a search", item.Status, r.Status)
			}
		}
		return strings.TrimSpace(r.State + " " + r.Status + " " + r.DraftID)
	}
	return "none"
}

func TestOnlyNewIncomingMailMakesAVerdictStale(t *testing.T) {
	t.Parallel()
	d := inboxtest.Start(t)
	m := d.Fill(1)[0]
	same(t, "before a verdict", d.Ask(`inbox_search {}`).Items[0].Status, "uncurated")
	same(t, "threads fetched to save it", d.Spend(func() { judge(d, m) }).Methods["threads.get"], 0)
	d.Ask(`gmail_mark_thread_read {"thread_id":%q}`, m.ThreadID)
	d.Modify(m.ThreadID, []string{"STARRED"}, nil)
	same(t, "read and starred", standing(d, m), "curated curated")
	d.SaveDraft(gmailsim.Mail{Answers: m.ID})
	d.Deliver(gmailsim.Mail{Answers: m.ID, From: inboxtest.Owner})
	d.Deliver(gmailsim.Mail{Answers: m.ID, From: inboxtest.Alias, Labels: []string{"INBOX"}})
	d.Deliver(gmailsim.Mail{Answers: m.ID, Date: m.Date.Add(-time.Hour)})
	same(t, "after a draft, the owner's replies and older mail", standing(d, m), "curated curated")

	reply := d.Deliver(gmailsim.Mail{Answers: m.ID, Labels: []string{"Filtered"}})
	same(t, "after a reply that skipped the inbox", standing(d, m), "curated stale")
	judge(d, reply)
	same(t, "judged again", standing(d, m), "curated curated")

	late := d.Deliver(gmailsim.Mail{Answers: m.ID})
	d.Ask(`inbox_search {}`)
	judge(d, reply)
	same(t, "mail came before the verdict was saved", standing(d, m), "curated stale")
	d.Ask(`gmail_get_thread {"thread_id":%q}`, m.ThreadID)
	d.Deliver(gmailsim.Mail{Answers: m.ID})
	d.Ask(`inbox_save_curation {"judgments":[{"thread_id":%q,"bucket":"fyi"}]}`, m.ThreadID)
	same(t, "with no last_message_id", []string{d.Ask(`inbox_get_curation {}`).Records[0].LastMessageID, standing(d, m)}, []string{late.ID, "curated stale"})
}

func TestResolvedThreadsLeaveAndComeBack(t *testing.T) {
	t.Parallel()
	d := inboxtest.Start(t)
	mails := d.Fill(2)
	m := mails[0]
	judge(d, mails...)
	shown := func(what string, want []string) {
		t.Helper()
		for _, name := range []string{"inbox_get_curation", "inbox_search", "gmail_curate_inbox"} {
			same(t, what+": "+name, len(subjects(d.Ask(`%s {}`, name))), len(want))
		}
		same(t, what, subjects(d.Ask(`inbox_get_curation {}`)), want)
	}

	same(t, "archived", d.Ask(`gmail_archive_thread {"thread_id":%q}`, m.ThreadID).Archived, true)
	shown("archived", filled(1, 2))
	same(t, "dismissed ones", subjects(d.Ask(`inbox_get_curation {"state":"dismissed"}`)), filled(0, 1))
	same(t, "undone", d.Ask(`gmail_archive_thread {"thread_id":%q,"undo":true}`, m.ThreadID).Archived, false)
	same(t, "unarchived", standing(d, m), "curated curated")

	d.Modify(m.ThreadID, nil, []string{"INBOX"})
	same(t, "archived in Gmail", standing(d, m), "dismissed curated")
	d.Modify(m.ThreadID, []string{"INBOX"}, nil)

	same(t, "done", d.Ask(`gmail_mark_thread_done {"thread_id":%q}`, m.ThreadID).MarkedDone, true)
	shown("done", filled(1, 2))
	same(t, "asked for by its label", subjects(d.Ask(`inbox_search {"query":"label:mcp-done"}`)), filled(0, 1))
	same(t, "not done", d.Ask(`gmail_unmark_thread_done {"thread_id":%q}`, m.ThreadID).UnmarkedDone, true)
	shown("not done", filled(0, 2))

	d.Ask(`gmail_mark_thread_done {"thread_id":%q}`, m.ThreadID)
	d.Deliver(gmailsim.Mail{Answers: m.ID, From: inboxtest.Owner})
	shown("done, and the owner wrote", filled(1, 2))
	d.Deliver(gmailsim.Mail{Answers: m.ID})
	shown("done, and someone wrote", filled(0, 2))
	same(t, "its verdict", standing(d, m), "curated stale")

	sent := d.Deliver(gmailsim.Mail{Subject: "Waiting", From: inboxtest.Owner, To: "ben@example.org"})
	judge(d, sent)
	same(t, "a thread that was never in the inbox", standing(d, sent), "curated curated")
	d.Ask(`gmail_mark_thread_done {"thread_id":%q}`, sent.ThreadID)
	same(t, "that one, done", standing(d, sent), "dismissed curated")
	d.Ask(`gmail_unmark_thread_done {"thread_id":%q}`, sent.ThreadID)
	same(t, "that one, not done", standing(d, sent), "curated curated")
}

func TestTheLedgerFiltersBeforeItLimits(t *testing.T) {
	t.Parallel()
	d := inboxtest.Start(t)
	mails := d.Fill(400)
	judge(d, mails[0], mails[1], mails[399])
	d.Deliver(gmailsim.Mail{Answers: mails[0].ID})
	same(t, "the first fresh row", subjects(d.Ask(`inbox_get_curation {"fresh_only":true,"limit":1}`)), "[Mail 1]")
	same(t, "another bucket", subjects(d.Ask(`inbox_get_curation {"bucket":"noise"}`)), "[]")
	pages := d.Pages(`inbox_get_curation {"limit":2}`)
	same(t, "pages", subjects(pages...), "[Mail 0 Mail 1 Mail 399]")
	same(t, "coverage", pages[0].Coverage, "{2 1 397 false}")

	for range 1200 {
		d.Deliver(gmailsim.Mail{Raw: []byte("From: a@example.org\r\n\r\n")})
	}
	var deep inboxtest.Answer
	same(t, "units", d.Spend(func() { deep = d.Ask(`inbox_get_curation {}`) }).Units, 20)
	same(t, "coverage of a large inbox", deep.Coverage, "{1 1 1497 true}")
	same(t, "a verdict past the lists' reach", []string{deep.Records[2].State, deep.Records[2].Status}, "[curated curated]")
}

func TestSavingVerdicts(t *testing.T) {
	t.Parallel()
	d := inboxtest.Start(t)
	mails := d.Fill(2)
	work := d.Server.Link(d.User, "mara@work.example").Deliver(gmailsim.Mail{Subject: "Work"})
	saved := d.Ask(`inbox_save_curation {"judgments":[{"thread_id":"nope","bucket":"fyi"},{"thread_id":%q,"bucket":"fyi","summary":"The walrus clause"},
		{"thread_id":%q,"bucket":"fyi","last_message_id":%q},{"thread_id":%q,"bucket":"fyi"},{"thread_id":"a/b","bucket":"fyi"}]}`,
		mails[0].ThreadID, mails[1].ThreadID, mails[0].ID, work.ThreadID)
	same(t, "the outcome", []any{saved.Saved, saved.ThreadIDs, saved.Errors}, []any{2, []string{mails[0].ThreadID, work.ThreadID}, "[{0 NOT_FOUND} {2 VALUE_INVALID} {4 NOT_FOUND}]"})
	offScale := d.Send(`inbox_save_curation {"judgments":[{"thread_id":%q,"bucket":"fyi","importance":65}]}`, work.ThreadID).OK()
	same(t, "a score in the place of an importance is pointed out", strings.Contains(offScale, "runs from 0 to 1"), true)
	alone := d.Ask(`inbox_save_curation {"judgments":[{"thread_id":"nope","bucket":"fyi"}]}`)
	same(t, "an unknown thread alone", []any{alone.Saved, alone.Errors}, "[0 [{0 NOT_FOUND}]]")
	same(t, "each in its mailbox", subjects(d.Ask(`inbox_get_curation {}`), d.Ask(`inbox_get_curation {"account":"mara@work.example"}`)), "[Mail 0 Work]")
	again := d.Spend(func() { d.Ask(`inbox_save_curation {"judgments":[{"thread_id":%q,"bucket":"noise"}]}`, work.ThreadID) })
	same(t, "what a known thread of the second mailbox costs the first", again.Units, 0)
	same(t, "the text", d.Ask(`inbox_get_curation {}`).Records[0].Summary, "The walrus clause")
	same(t, "rows that are sealed and end within 30 days",
		d.SQL(`SELECT count(*) FROM mail_verdicts WHERE position('walrus' IN sealed) = 0 AND expires_at < now() + '30 days'`), 2)

	colleague := d.Server.Member(d.User, access.AdminRole)
	d.Server.Link(colleague, inboxtest.Owner)
	same(t, "another member's ledger of the same mailbox", d.As(colleague).Ask(`inbox_get_curation {}`).Coverage, "{0 0 2 false}")

	d.SQL(fmt.Sprintf(`UPDATE mail_verdicts SET expires_at = now() WHERE thread_id = '%s' RETURNING 1`, mails[0].ThreadID))
	same(t, "an expired verdict", standing(d, mails[0]), "none")
	check(t, triage.Sweep(t.Context(), d.Server.DB))
	same(t, "rows after a sweep", d.SQL(`SELECT count(*) FROM mail_verdicts`), 1)
	_, err := d.Server.Mailboxes.Disconnect(t.Context(), d.User.Principal, "mara@work.example")
	check(t, err)
	same(t, "rows after a disconnect", d.SQL(`SELECT count(*) FROM mail_verdicts`), 0)
}

func TestSearchingSinceAHistoryID(t *testing.T) {
	t.Parallel()
	d := inboxtest.Start(t)
	old := d.Deliver(gmailsim.Mail{Subject: "Old", From: "bob@example.org"})

	hold, answered := d.HoldReply("threads.list"), make(chan inboxtest.Answer)
	go func() {
		defer close(answered)
		answered <- d.Ask(`inbox_search {}`)
	}()
	<-hold.Arrived
	d.Deliver(gmailsim.Mail{Subject: "During", From: "bob@example.org"})
	hold.Release()
	first := <-answered
	same(t, "the plain search", subjects(first), "[Old]")

	d.Deliver(gmailsim.Mail{Subject: "Other", From: "ida@example.net"})
	d.Deliver(gmailsim.Mail{Subject: "Filed", From: "bob@example.org", Labels: []string{"Filtered"}})
	d.Deliver(gmailsim.Mail{Subject: "Sale", From: "bob@example.org", Labels: []string{"INBOX", "CATEGORY_PROMOTIONS"}})
	d.Modify(old.ThreadID, []string{"STARRED"}, nil)
	d.SaveDraft(gmailsim.Mail{Answers: old.ID})
	since := func(query string) []inboxtest.Answer {
		return d.Pages(`inbox_search {"since_history_id":%q,"query":%q,"limit":1}`, first.HistoryID, query)
	}
	pages := since("")
	same(t, "all that is new, one to a page", []any{subjects(pages...), len(pages), pages[0].Reset}, "[[Sale Other During] 3 false]")
	same(t, "with a query", subjects(since("from:bob")...), "[Sale During]")
	same(t, "with a category", subjects(since("from:bob -category:promotions")...), "[During]")
	same(t, "nothing new", subjects(d.Ask(`inbox_search {"since_history_id":%q}`, pages[2].HistoryID)), "[]")

	d.ExpireHistory()
	pages = since("from:bob")
	same(t, "an expired id", []any{subjects(pages...), pages[0].Reset, pages[0].HistoryID}, []any{"[Sale During Old]", true, d.HistoryID()})
	d.Refused(fault.ValueInvalid, `inbox_search {"since_history_id":"yesterday"}`)
}

func TestAReplyActsOnAVerdictUntilItIsDiscarded(t *testing.T) {
	t.Parallel()
	d := inboxtest.Start(t)
	m := d.Fill(1)[0]
	judge(d, m)
	reply := func() string { return d.Ask(`gmail_reply_to_thread {"thread_id":%q,"body":"Yes"}`, m.ThreadID).DraftID }
	draft := reply()
	same(t, "drafted", standing(d, m), "acted curated "+draft)
	d.Ask(`gmail_discard_draft {"draft_id":%q}`, draft)
	same(t, "drafts that the ledger still names", d.SQL(`SELECT count(*) FROM mail_verdicts WHERE draft_id <> ''`), 0)
	same(t, "discarded", standing(d, m), "curated curated")
	d.DeleteDraft(reply())
	same(t, "discarded in Gmail", standing(d, m), "curated curated")
	d.SendDraft(reply())
	same(t, "sent in Gmail", standing(d, m), "acted curated")
	same(t, "and read again", standing(d, m), "acted curated")
	d.Deliver(gmailsim.Mail{Answers: m.ID})
	same(t, "answered", standing(d, m), "curated stale")
}
