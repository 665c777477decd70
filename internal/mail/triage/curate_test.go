package triage_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest/inboxtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

var (
	same     = inboxtest.Same
	subjects = inboxtest.Subjects
	filled   = inboxtest.Filled
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRankingNeedsNobodysLabels(t *testing.T) {
	t.Parallel()
	d := inboxtest.Start(t)
	read, daysAgo := []string{"INBOX"}, func(n int) time.Time { return d.Server.Now().AddDate(0, 0, -n).Add(-time.Minute) }
	asked := d.Deliver(gmailsim.Mail{Subject: "Talk", From: inboxtest.Owner, To: "ben@example.org", Date: daysAgo(1)})
	d.Deliver(gmailsim.Mail{Answers: asked.ID, Labels: []string{"INBOX", "UNREAD", "IMPORTANT"}})
	d.Deliver(gmailsim.Mail{Subject: "Starred", To: inboxtest.Alias, Labels: []string{"INBOX", "STARRED"}, Date: daysAgo(1)})
	drafted := d.Deliver(gmailsim.Mail{Subject: "Drafted", Labels: read, Date: daysAgo(4)})
	d.SaveDraft(gmailsim.Mail{Answers: drafted.ID, Text: "Soon"})
	answered := d.Deliver(gmailsim.Mail{Subject: "Answered", From: "ben@example.org", Labels: read, Date: daysAgo(9)})
	d.Deliver(gmailsim.Mail{Answers: answered.ID, From: inboxtest.Alias, Labels: read, Date: daysAgo(8)})
	d.Deliver(gmailsim.Mail{Subject: "Copied", To: "ida@example.net", Cc: inboxtest.Owner, Labels: read, Date: daysAgo(8)})
	d.Deliver(gmailsim.Mail{Subject: "Sale", Headers: map[string]string{"List-Unsubscribe": "<mailto:u@shop.example>"}, Labels: []string{"INBOX", "UNREAD", "CATEGORY_PROMOTIONS"}})

	var got []string
	threads := d.Ask(`gmail_curate_inbox {}`).Threads
	for _, thread := range threads {
		sum := 0
		for _, reason := range thread.Reasons {
			points, err := strconv.Atoi(strings.Fields(reason)[0])
			check(t, err)
			sum += points
		}
		same(t, thread.Subject+": the sum of its reasons", sum, thread.Score)
		got = append(got, thread.Subject+": "+strings.Join(thread.Reasons, ", "))
	}
	same(t, "the ranking", strings.Join(got, "\n"), `Talk: +15 unread, +20 active in the last day, +15 addressed to you, +15 they wrote last, +10 you took part, +10 important
Starred: +12 active in the last 3 days, +15 addressed to you, +15 they wrote last, +20 starred
Drafted: +6 active in the last week, +15 addressed to you, +15 they wrote last
Answered: +15 addressed to you, +10 you took part
Copied: +15 they wrote last
Sale: +15 unread, +20 active in the last day, -25 bulk mail, -30 Promotions`)
	same(t, "a draft does not count", []any{threads[2].HasDraft, threads[2].LastMessageID, threads[0].HasDraft}, []any{true, drafted.ID, false})
	same(t, "from is the other party", threads[3].From, "ben@example.org")
	same(t, "the prior of a search", d.Ask(`inbox_search {"query":"is:starred"}`).Items[0].Prior, threads[1].Score)
}

func TestRankingFindsLabelsAndPaysOnlyForChanges(t *testing.T) {
	t.Parallel()
	d := inboxtest.Start(t)
	mails := d.Fill(40)
	d.Modify(mails[39].ThreadID, []string{"Needs Reply"}, nil)
	var top []inboxtest.Row
	curate := func() { top = d.Ask(`gmail_curate_inbox {}`).Threads }
	curate()
	same(t, "a labelled thread past the newest 30", []any{len(top), top[0].Subject, top[0].Labels}, "[10 Mail 39 [INBOX Needs Reply UNREAD]]")
	same(t, "units again", d.Spend(curate).Units, 21)
	same(t, "units to list what was ranked", d.Spend(func() { d.Ask(`gmail_list_inbox {}`) }).Units, 5)

	d.Modify(mails[20].ThreadID, []string{"STARRED"}, nil)
	same(t, "units after one changed", d.Spend(curate).Units, 61)
	same(t, "the one that changed", top[1].Subject, "Mail 20")

	box, err := d.Server.Mailboxes.Open(t.Context(), d.User.Principal, access.GmailRead, "")
	check(t, err)
	check(t, d.Server.Mailboxes.Weigh(t.Context(), d.User.Principal, box.ID, "clients/key (EU)", 90))
	d.Modify(mails[35].ThreadID, []string{"Clients/Key (EU)"}, nil)
	curate()
	same(t, "the member's own weight", []string{top[0].Subject, top[0].Reasons[len(top[0].Reasons)-1]}, "[Mail 35 +90 labelled Clients/Key (EU)]")
}

func TestARankingPastTheBudgetSaysSoAndGoesOn(t *testing.T) {
	t.Parallel()
	d := inboxtest.Start(t, func(c *server.Config) { c.GmailQuota = 3000 })
	d.Fill(100)
	first := d.Ask(`gmail_curate_inbox {"limit":100}`)
	same(t, "the first answer", []any{first.Incomplete, first.Reason.Code, len(first.Threads) > 50}, []any{true, mailbox.QuotaExceeded, true})
	d.Server.Advance(2 * time.Minute)
	second := d.Ask(`gmail_curate_inbox {"limit":100,"cursor":%q}`, first.NextCursor)
	same(t, "both", []any{subjects(first, second), second.Incomplete, second.NextCursor}, []any{filled(0, 100), false, ""})

	pages := d.Pages(`gmail_curate_inbox {"limit":100}`)
	same(t, "cut by size alone", []any{subjects(pages...), len(pages), slices.ContainsFunc(pages, func(a inboxtest.Answer) bool { return a.Incomplete })}, []any{filled(0, 100), 2, false})
	same(t, "a search", subjects(d.Pages(`inbox_search {"limit":40}`)...), filled(0, 100))
}
