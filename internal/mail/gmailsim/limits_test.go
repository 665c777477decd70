package gmailsim_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/gmail/v1"
	"google.golang.org/api/googleapi"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
)

func TestQuotaIsCountedInFixedWindows(t *testing.T) {
	f := setup(t)
	id := f.box.Deliver(gmailsim.Mail{}).ThreadID
	for range 50 {
		must(f.Threads.Get(me, id).Do())
	}
	f.wait(29 * time.Second)
	refused(t, errOf(f.GetProfile(me).Do()), http.StatusForbidden, "project_number")
	f.wait(time.Second)
	must(f.GetProfile(me).Do())

	equal(t, "usage", f.box.Usage(), gmailsim.Usage{
		Calls: 52, Units: 6001, Rounds: 52, PeakInFlight: 1, Refused: 1, Methods: map[string]int{"threads.get": 50, "getProfile": 2},
	})
}

func TestConcurrencyIsCappedForEachMailbox(t *testing.T) {
	f := setup(t)
	neighbour := f.client(must(f.refresh(f.sim.AddAccount("ben@example.org", "Ben").Grant())).AccessToken)
	hold := f.box.Hold("getProfile")
	var calls errgroup.Group
	for range 25 {
		calls.Go(func() error { return errOf(f.GetProfile(me).Do()) })
		<-hold.Arrived
	}
	refused(t, errOf(f.Labels.List(me).Do()), http.StatusTooManyRequests, "Too many concurrent requests")
	equal(t, "the neighbour's error", errOf(neighbour.GetProfile(me).Do()), nil)
	hold.Release()
	equal(t, "the held calls' error", calls.Wait(), nil)
	must(f.Labels.List(me).Do())

	u := f.box.Usage()
	equal(t, "peak, rounds and peak overall", []int{u.PeakInFlight, u.Rounds, f.sim.Usage().PeakInFlight}, []int{25, 2, 26})
}

func TestFaultsPickTheirCalls(t *testing.T) {
	f := setup(t)
	a, b := f.box.Deliver(gmailsim.Mail{}).ID, f.box.Deliver(gmailsim.Mail{}).ID
	f.box.Inject(gmailsim.Fault{Method: "messages.get", ID: a, Skip: 1, Times: 2, Error: gmailsim.Unavailable})
	var failed []bool
	for _, id := range []string{a, b, a, a, a} {
		failed = append(failed, errOf(f.Messages.Get(me, id).Do()) != nil)
	}
	equal(t, "failures", failed, []bool{false, false, true, true, false})

	f.box.Inject(gmailsim.Fault{Times: gmailsim.Always, Error: gmailsim.SendingLimit})
	for range 2 {
		refused(t, errOf(f.GetProfile(me).Do()), http.StatusTooManyRequests, "Retry after 2026-03-10T12:00:30.000Z")
	}
	f.box.ClearFaults()
	must(f.GetProfile(me).Do())
}

func TestALostSendMayOrMayNotHaveGone(t *testing.T) {
	for name, tc := range map[string]struct {
		fault    gmailsim.Fault
		answered bool
		sent     int
	}{
		"request dropped":     {gmailsim.Fault{Drop: gmailsim.DropRequest}, false, 0},
		"reply dropped":       {gmailsim.Fault{Drop: gmailsim.DropReply}, false, 1},
		"error":               {gmailsim.Fault{Error: gmailsim.BackendError}, true, 0},
		"error after sending": {gmailsim.Fault{Drop: gmailsim.DropReply, Error: gmailsim.BackendError}, true, 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			tc.fault.ID = f.box.SaveDraft(gmailsim.Mail{To: "ben@example.org"}).DraftID
			f.box.Inject(tc.fault)
			_, err := f.Drafts.Send(me, &gmail.Draft{Id: tc.fault.ID}).Do()
			if _, answered := errors.AsType[*googleapi.Error](err); err == nil || answered != tc.answered {
				t.Errorf("the error is %v", err)
			}
			equal(t, "sent", len(f.box.Sent()), tc.sent)
		})
	}
}

func TestAHeldCallActsEvenIfItsClientHasLeft(t *testing.T) {
	f := setup(t)
	send := func(ctx context.Context, hold *gmailsim.Hold) (result chan error) {
		draft := &gmail.Draft{Id: f.box.SaveDraft(gmailsim.Mail{To: "ben@example.org"}).DraftID}
		result = make(chan error, 1)
		go func() { result <- errOf(f.Drafts.Send(me, draft).Context(ctx).Do()) }()
		<-hold.Arrived
		return result
	}

	hold := f.box.HoldReply("drafts.send")
	result := send(t.Context(), hold)
	equal(t, "sent while the reply is held", len(f.box.Sent()), 1)
	hold.Release()
	equal(t, "error", <-result, nil)

	ctx, giveUp := context.WithCancel(t.Context())
	hold = f.box.Hold("drafts.send")
	result = send(ctx, hold)
	giveUp()
	equal(t, "the client gave up", errors.Is(<-result, context.Canceled), true)
	equal(t, "sent while the request is held", len(f.box.Sent()), 1)
	hold.Release()
	equal(t, "sent after its release", len(f.box.Sent()), 2)
}
