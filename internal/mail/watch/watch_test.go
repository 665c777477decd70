package watch_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/watch"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server"
)

func TestNewMailInTheInboxIsAnnouncedUntilTheWatchStops(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.deliver("before")
	same(t, "at first", w.settings(), "watching false, pushed false")
	s := w.start()
	expires, _ := w.mara.Watch()
	same(t, "the start", fmt.Sprint(s.Watching, " ", s.Mode, " ", s.HistoryID, " ", s.Expiration.Equal(expires)), fmt.Sprint("true push ", w.mara.HistoryID(), " true"))
	same(t, "then", w.settings(), "watching true, pushed true")

	mail := w.mara.Deliver(gmailsim.Mail{From: "Zoë <zoe@example.org>", Subject: "請求書", Text: "it's due", KeepEncodedWords: true})
	same(t, "the event", string(w.receiver.Next().Data), fmt.Sprintf(
		`{"untrusted":%q,"message_id":%q,"thread_id":%q,"label_ids":["UNREAD","INBOX"],"from":"Zoë <zoe@example.org>","subject":"請求書","snippet":"it's due","date":%q,"account":"mara@example.com"}`,
		inbox.UntrustedSnippets, mail.ID, mail.ThreadID, mail.Date.UTC().Format(time.RFC3339)))
	w.settle()
	w.mara.ResetUsage()
	w.Call("gmail_list_inbox", `{"limit":1}`).OK()
	same(t, "fetches to list it", w.mara.Usage().Methods["messages.get"], 0)

	w.unpushed(func() {
		w.mara.SendDraft(w.mara.SaveDraft(gmailsim.Mail{To: "ben@example.org", Subject: "sent"}).DraftID)
		w.mara.Deliver(gmailsim.Mail{From: "ben@example.org", Subject: "spam", Labels: []string{backend.LabelSpam}})
		w.mara.Delete(w.deliver("deleted").ID)
		w.mara.Modify(mail.ID, nil, []string{backend.LabelUnread})
		w.mara.Modify(w.deliver("archived").ID, nil, []string{backend.LabelInbox})
	})
	w.pass(6 * time.Minute)
	same(t, "what the slow poll finds", w.events(), "archived")

	same(t, "the stop", w.Call("gmail_watch_stop", `{}`).OK(), `{"stopped":true,"account":"mara@example.com"}`)
	_, running := w.mara.Watch()
	same(t, "at Google", running, false)
	w.deliver("after")
	w.push(w.mara.HistoryID())
	w.pass(time.Hour)
	same(t, "after the stop", w.events()+w.settings(), "watching false, pushed false")

	blind := mcptest.New(t, w.URL+mcp.Path, w.Key(w.user, access.WebhooksWrite, access.MailRead).Token)
	for _, name := range []string{"gmail_watch_start", "gmail_watch_stop"} {
		same(t, name+" without gmail:read", blind.Call(name, `{}`).Refusal().Message, `Access denied: not authorized to read "gmail"`)
		same(t, name+" for another address", w.Call(name, `{"account":"ben@example.org"}`).Refusal().Code, mailbox.NotConnected)
	}
}

func TestHistoryWithoutLabelsStillAnnouncesOnlyTheInbox(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.start()
	w.mara.OmitHistoryLabels()
	w.mara.SendDraft(w.mara.SaveDraft(gmailsim.Mail{To: "ben@example.org", Subject: "sent"}).DraftID)
	w.deliver("received")
	same(t, "events", w.events(), "received")
}

func TestNoRenewalMovesTheCursor(t *testing.T) {
	t.Parallel()
	w := setup(t)
	first := w.start()
	w.unpushed(func() {
		w.deliver("one")
		same(t, "the cursor after a second start", w.start().HistoryID, first.HistoryID)
		w.deliver("two")
		w.pass(25 * time.Hour)
	})
	same(t, "renewals", w.mara.Usage().Methods["watch"], 3)
	same(t, "events", w.events(), "one two")
}

func TestThePushThatARenewalCausesRenewsNothing(t *testing.T) {
	t.Parallel()
	w := setup(t)
	reply, started := w.mara.HoldReply("watch"), make(chan error, 1)
	defer reply.Release()
	go func() {
		_, err := w.Watches.Start(t.Context(), w.user.Principal, "")
		started <- err
	}()
	<-reply.Arrived
	w.settle()
	same(t, "syncs before Gmail has answered", w.mara.Usage().Methods["history.list"], 1)
	reply.Release()
	w.check(<-started)
	same(t, "renewals", w.mara.Usage().Methods["watch"], 1)
}

func TestAWatchStaysAliveFor30Days(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.start()
	for day := range 30 {
		w.pass(24 * time.Hour)
		if expires, ok := w.mara.Watch(); !ok || expires.Sub(w.Now()) < 6*24*time.Hour {
			t.Fatalf("on day %d Google's watch ends at %v", day, expires)
		}
		if day%10 == 9 {
			w.check(w.Watches.Sweep(t.Context()))
			w.deliver("pushed")
			same(t, fmt.Sprint("day ", day), w.events()+", "+w.settings(), "pushed, watching true, pushed true")
		}
	}
	same(t, "renewals", w.mara.Usage().Methods["watch"], 31)
}

func TestExpiredHistoryGivesABoundedResyncAndAGap(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.mara.Deliver(gmailsim.Mail{From: "ben@example.org", Subject: "old", Date: w.Now().Add(-time.Minute)})
	w.start()
	w.deliver("announced")
	same(t, "at first", w.events(), "announced")

	w.unpushed(func() { w.deliver("missed") })
	w.mara.ExpireHistory()
	w.deliver("newest")
	same(t, "after a gap", w.events(), "missed newest gap")

	w.unpushed(func() {
		for range 110 {
			w.deliver("x")
		}
	})
	w.mara.ExpireHistory()
	w.pass(10 * time.Minute)
	same(t, "after a large one", w.events(), strings.Repeat("x ", 100)+"gap")
	w.deliver("next")
	same(t, "from then on", w.events()+", "+w.settings(), "next, watching true, pushed true")
}

func TestAWatchThatDoesNotRunSaysSoAndIsRetried(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.mara.Inject(gmailsim.Fault{Error: gmailsim.BackendError, Times: gmailsim.Always})
	s := w.start()
	same(t, "a start that fails", fmt.Sprint(s.Watching, s.Problem != "", " ", w.settings()), "false true watching false, pushed false")
	w.deliver("meanwhile")
	w.mara.ClearFaults()
	w.pass(6 * time.Minute)
	same(t, "once Gmail is back", w.events()+", "+w.settings(), "meanwhile gap, watching true, pushed true")

	w.Advance(8 * 24 * time.Hour)
	same(t, "after a week in which no job ran", w.settings(), "watching false, pushed false")
	w.mara.Inject(gmailsim.Fault{Method: "watch", Error: gmailsim.DomainPolicy, Times: gmailsim.Always})
	w.pass(0)
	w.deliver("polled")
	w.pass(time.Minute)
	same(t, "while Google refuses pushes", w.events()+", "+w.settings(), "polled, watching true, pushed false")
	s = w.start()
	same(t, "what a start says then", fmt.Sprint(s.Mode, " ", strings.Contains(s.Problem, "Pub/Sub topic")), "poll true")
	w.mara.ClearFaults()
	w.pass(6 * time.Minute)
	same(t, "once it takes them", w.settings(), "watching true, pushed true")
}

func TestAMessageThatFailsHoldsUpNoOtherAndIsNotLost(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.start()
	w.unpushed(func() {
		w.mara.Inject(gmailsim.Fault{Method: "messages.get", ID: w.deliver("stuck").ID, Error: gmailsim.BackendError, Times: gmailsim.Always})
	})
	w.deliver("fine")
	same(t, "while it fails", w.events()+", "+w.settings(), "fine, watching false, pushed true")
	w.mara.ClearFaults()
	w.pass(time.Minute)
	same(t, "afterwards", w.events()+", "+w.settings(), "stuck, watching true, pushed true")
}

func TestPollingAloneWorksThroughABacklogAndLeavesQuota(t *testing.T) {
	t.Parallel()
	w := setup(t, func(c *server.Config) { c.GoogleTopic, c.GmailQuota = "", 1000 })
	s := w.start()
	same(t, "the start", fmt.Sprint(s.Watching, " ", s.Mode, " ", s.Expiration, " ", s.Problem), "true poll <nil> ")
	var want []string
	for i := range 60 {
		want = append(want, fmt.Sprint(i))
		w.deliver(want[i])
	}
	w.pass(time.Minute)
	if units := w.mara.Usage().Units; units < 400 || units > 500 {
		t.Errorf("the first minute took %d of 1000 units", units)
	}
	same(t, "in the backlog", w.settings(), "watching true, pushed false")
	w.pass(2 * time.Minute)
	w.pass(2 * time.Minute)
	same(t, "events", w.events(), strings.Join(want, " "))
	same(t, "calls", fmt.Sprint(w.mara.Usage().Methods["messages.get"], w.mara.Usage().Methods["watch"]), "60 0")
}

func TestTwoMembersOnOneAccountShareItsWatch(t *testing.T) {
	t.Parallel()
	first := setup(t)
	second := join(t, first.Gmail, "globex")
	first.start()
	second.start()
	first.deliver("both")
	same(t, "events", first.events()+" "+second.events(), "both both")

	first.Call("gmail_watch_stop", `{}`).OK()
	first.deliver("second")
	same(t, "after one has stopped", first.events()+"|"+second.events(), "|second")
	second.Call("gmail_watch_stop", `{}`).OK()
	_, running := first.mara.Watch()
	same(t, "running after both have", running, false)
}

func TestAWatchResumesWhenARevokedMailboxIsLinkedAgain(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.start()
	w.mara.Revoke()
	w.pass(6 * time.Minute)
	same(t, "revoked", w.settings(), "watching false, pushed false")
	same(t, "a start", w.Call("gmail_watch_start", `{}`).Refusal().Code, fault.Code("GMAIL_RECONNECT_REQUIRED"))

	w.Link(w.user, "mara@example.com")
	w.pass(time.Minute)
	w.deliver("again")
	same(t, "linked again", w.events(), "gap again")

	w.mara.Revoke()
	w.pass(6 * time.Minute)
	w.deliver("missed")
	w.Advance(time.Second)
	w.Link(w.user, "mara@example.com")
	w.start()
	w.start()
	same(t, "linked again, and started by hand", w.events(), "gap")
}

func TestAStalledSyncLosesItsWatchToTheNext(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.start()
	w.unpushed(func() { w.deliver("once") })
	box, err := w.Mailboxes.Open(t.Context(), w.user.Principal, access.GmailRead, "")
	w.check(err)
	job := watch.SyncJob{Workspace: box.Workspace, Mailbox: box.ID}

	stall, ended := w.mara.HoldReply("messages.get"), make(chan error, 2)
	sync := func() { ended <- w.Watches.Sync(t.Context(), job) }
	go sync()
	<-stall.Arrived
	w.mara.ResetUsage()
	w.check(w.Watches.Sync(t.Context(), job))
	same(t, "calls by a second sync", w.mara.Usage().Calls, 0)

	w.Advance(3 * time.Minute)
	go sync()
	<-stall.Arrived
	stall.Release()
	w.check(<-ended)
	w.check(<-ended)
	same(t, "events", w.events(), "once")
}
