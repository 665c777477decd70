package mailbox_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server"
)

func TestTheLimitsHoldAcrossReplicasAndWorkspaces(t *testing.T) {
	t.Parallel()
	w := setup(t, func(c *server.Config) { c.GmailQuota, c.GmailConcurrency = 2000, 6 })
	twin := w
	twin.owner = w.Workspace("globex")
	w.Link(twin.owner, "mara@example.com")
	boxes, ids := []*mailbox.Mailbox{w.open(w.Gmail), twin.open(w.Replica())}, w.deliver(80)
	w.mara.SetLatency(5 * time.Millisecond)
	same(t, "what fits", get(boxes[0].Affords(t.Context(), 20))(t), 95)

	var (
		fetched [2]int
		both    sync.WaitGroup
	)
	for i, box := range boxes {
		both.Go(func() { fetched[i] = fetchAll(t, box, ids) })
	}
	both.Wait()

	used := w.mara.Usage()
	same(t, "fetched", fetched[0]+fetched[1], 100)
	same(t, "units", used.Units, 2000)
	if used.PeakInFlight > 6 {
		t.Errorf("%d calls were in flight", used.PeakInFlight)
	}
	w.Advance(30 * time.Second)
	refusal := w.assistant(w.owner).Call("gmail_list_inbox", `{}`).Refusal()
	if refusal.Code != mailbox.QuotaExceeded || !regexp.MustCompile(`^Try again in \d+ s\.$`).MatchString(refusal.Next) || w.mara.Usage().Calls != used.Calls {
		t.Errorf("over the budget: %+v, after %d more calls", refusal, w.mara.Usage().Calls-used.Calls)
	}
	w.Advance(33 * time.Second)
	same(t, "a minute later", fetchAll(t, boxes[1], ids[:10]), 10)
}

func TestAStalledMailboxDelaysNobodyElse(t *testing.T) {
	t.Parallel()
	w := setup(t)
	colleague := w.Member(w.owner, access.MemberRole)
	other, client := w.Link(colleague, "ben@example.com"), w.assistant(colleague)
	box, ids := w.open(w.Gmail), w.deliver(60)

	// More calls wait than the pool has connections.
	stall, fetched := w.mara.Hold("messages.get"), make(chan int)
	go func() { fetched <- fetchAll(t, box, ids) }()
	for range 25 {
		<-stall.Arrived
	}
	impatient, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := box.Profile(impatient)
	same(t, "a call that gives up waiting", errors.Is(err, context.DeadlineExceeded), true)

	// All ten are at Gmail together, or they would never be released.
	together := other.Hold("messages.list")
	var calls sync.WaitGroup
	for range 10 {
		calls.Go(func() { client.Call("gmail_list_inbox", `{}`) })
	}
	for range 10 {
		<-together.Arrived
	}
	together.Release()
	calls.Wait()

	stall.Release()
	same(t, "fetched in the end", <-fetched, 60)
	same(t, "at Gmail", fmt.Sprint(w.mara.Usage().PeakInFlight, w.mara.Usage().Refused), "25 0")
	w.await(`SELECT bool_and(convert_from(usage, 'UTF8')::jsonb -> 'flights' = '{}') FROM mailbox_usage`)
}

func TestALimitThatLastsHoursSaysWhenItEnds(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.mara.Inject(gmailsim.Fault{Error: gmailsim.SendingLimit, Times: gmailsim.Always})
	_, err := w.open(w.Gmail).ListMessages(t.Context(), backend.Query{})
	refusal, _ := fault.As(err)
	if refusal == nil || !regexp.MustCompile(`^Try again after 20`).MatchString(refusal.Next) || w.mara.Usage().Calls != 1 {
		t.Errorf("got %+v after %d calls", refusal, w.mara.Usage().Calls)
	}
}
