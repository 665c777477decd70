package webhook_test

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/internal/webhook/webhooktest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
)

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func (f *fixture) events(n int) []event.Event {
	events := make([]event.Event, n)
	for i := range events {
		events[i] = event.New(f.owner.Principal, event.TaskCreated, event.Change{Ref: fmt.Sprint("task:", i)})
	}
	return events
}

func TestAnEventOutlastsItsReceiverBeingDown(t *testing.T) {
	t.Parallel()
	f := setup(t)
	receiver, hook := f.Subscribe(f.owner, f.key.ID)
	receiver.Answer(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "back\x00\xff\nsoon", http.StatusBadGateway)
	})
	f.change()
	first := receiver.Next()
	// The first retry takes its own five seconds, and needs nobody to wake it.
	second := receiver.Next()
	if !bytes.Equal(first.Body, second.Body) || first.Header.Get("Webhook-Timestamp") == second.Header.Get("Webhook-Timestamp") {
		t.Errorf("a retry must keep the id and renew the time: %v %s, then %v %s", first.Header, first.Body, second.Header, second.Body)
	}
	f.pass(16 * time.Minute)
	waiting := f.history(hook.ID)
	d := waiting.Deliveries[0]
	if len(d.Attempts) != 3 || d.Attempts[2].Status != 502 || d.Attempts[2].Answer != "back soon" || time.Until(*d.Due) < 23*time.Minute || waiting.FailingSince == nil {
		t.Errorf("after 16 minutes: %+v", waiting)
	}

	receiver.Rest()
	receiver.AnswerWith(http.StatusNoContent)
	f.restart(servertest.AllowLoopback)
	f.pass(40 * time.Minute)
	same(t, "the id that arrives", receiver.Next().ID, first.ID)
	if h := f.history(hook.ID); !h.Deliveries[0].Delivered || h.FailingSince != nil || h.Waiting != 0 {
		t.Errorf("once it is back: %+v", h)
	}
	f.pass(100 * time.Hour)
	same(t, "afterwards", f.types(receiver), "")
	f.check(f.Webhooks.Resend(t.Context(), f.owner.Principal, hook.ID, d.ID))
	same(t, "the id that is resent", receiver.Next().ID, first.ID)
}

func TestFiveDaysOfFailureDisable(t *testing.T) {
	t.Parallel()
	f := setup(t)
	receiver, hook := f.Subscribe(f.owner, f.key.ID)
	state := func() string {
		h := f.history(hook.ID)
		return fmt.Sprintf("%q, %d waiting, %d given up", h.Disabled, h.Waiting, h.GivenUp)
	}
	receiver.AnswerWith(http.StatusInternalServerError)
	f.change()
	for _, hours := range []int{1, 1, 1, 3, 7, 13, 17, 25, 29} {
		f.pass(time.Duration(hours) * time.Hour)
	}
	same(t, "attempts in four days", len(receiver.Rest()), 10)
	same(t, "after them", state(), `"", 0 waiting, 1 given up`)

	receiver.AnswerWith(http.StatusOK)
	f.change()
	f.pass(2 * 24 * time.Hour)
	receiver.AnswerWith(http.StatusInternalServerError)
	f.change()
	same(t, "six days on, with one success between", state(), `"", 1 waiting, 1 given up`)

	f.pass(121 * time.Hour)
	receiver.Rest()
	f.change()
	same(t, "after five days without one", state(), `"failing", 2 waiting, 1 given up`)
	same(t, "events while disabled", f.types(receiver), "")
	if list := f.call(`webhook_list {}`).OK(); !strings.Contains(list, `"active":false,"disabled_reason":"Every attempt failed`) {
		t.Errorf("the list is %s", list)
	}

	receiver.AnswerWith(http.StatusOK)
	f.check(f.Webhooks.Resume(t.Context(), f.owner.Principal, hook.ID, true))
	same(t, "once resumed", state(), `"", 0 waiting, 0 given up`)
	same(t, "the missed events", len(receiver.Rest()), 3)
}

func TestOldTroubleIsNotHeldAgainstAnEndpoint(t *testing.T) {
	t.Parallel()
	f := setup(t)
	receiver, hook := f.Subscribe(f.owner, f.key.ID)
	receiver.AnswerWith(http.StatusBadGateway)
	f.check(f.Webhooks.SendTest(t.Context(), f.owner.Principal, hook.ID))
	same(t, "events missed, after a failed test", f.history(hook.ID).GivenUp, 0)

	// Its last event failed a month ago, and there has been none since.
	f.exec(`UPDATE webhooks SET failing_since = now() - interval '33 days', last_attempt = jsonb_build_object('at', now() - interval '30 days')`)
	f.change()
	if h := f.history(hook.ID); h.Disabled != "" || time.Since(*h.FailingSince) > time.Hour {
		t.Errorf("after one more failure it is %q, failing since %v", h.Disabled, h.FailingSince)
	}
	f.check(f.Webhooks.Resume(t.Context(), f.owner.Principal, hook.ID, false))
	same(t, "retries left by resuming what is not disabled", f.history(hook.ID).Waiting, 1)
}

func TestWhatEachAnswerLeadsTo(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.Webhooks.SetTimeout(3 * time.Second)
	elsewhere := webhooktest.New(t)
	var poured atomic.Int64
	cases := []struct {
		want   string
		answer http.HandlerFunc
	}{
		{"307, retry", func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		}},
		{"410, retry, gone", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGone) }},
		{"429, retry in 2h, paused", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7200")
			w.WriteHeader(http.StatusTooManyRequests)
		}},
		{"There was no answer in time., retry", hang},
		{"The connection failed before there was an answer., retry", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{"200", func(w http.ResponseWriter, _ *http.Request) { // endless
			for chunk := make([]byte, 32<<10); ; poured.Add(int64(len(chunk))) {
				if _, err := w.Write(chunk); err != nil {
					return
				}
			}
		}},
		{"200", func(w http.ResponseWriter, r *http.Request) { // a body that never comes
			_ = http.NewResponseController(w).Flush()
			hang(w, r)
		}},
	}
	receivers, hooks := make([]*webhooktest.Receiver, len(cases)), make([]webhook.Subscribed, len(cases))
	for i, tc := range cases {
		receivers[i], hooks[i] = f.Subscribe(f.owner, f.key.ID)
		receivers[i].Answer(tc.answer)
	}
	f.change()
	for i, tc := range cases {
		h := f.history(hooks[i].ID)
		d := h.Deliveries[0]
		got := strings.TrimPrefix(fmt.Sprint(d.Attempts[0].Status, d.Attempts[0].Error), "0")
		if d.Due != nil {
			got += ", retry"
		}
		if h.PausedUntil != nil {
			got += fmt.Sprintf(" in %.0fh, paused", time.Until(*d.Due).Hours())
		}
		same(t, "the outcome", strings.TrimSuffix(got+", "+string(h.Disabled), ", "), tc.want)
	}
	if len(elsewhere.Rest()) > 0 || poured.Load() > 64<<20 {
		t.Errorf("a redirect was followed, or %d bytes of an endless body were taken", poured.Load())
	}

	gone, busy := receivers[1], receivers[2]
	for i, receiver := range receivers {
		if receiver.AnswerWith(http.StatusOK); i == 1 || i == 2 {
			receiver.Rest()
		}
	}
	f.change()
	same(t, "new events for the gone and the busy", f.types(gone)+f.types(busy), "")
	f.pass(2 * time.Hour)
	same(t, "after the pause", f.types(gone)+"|"+f.types(busy), "|record.created record.created")
	f.check(f.Webhooks.Resume(t.Context(), f.owner.Principal, hooks[1].ID, false))
	f.change()
	same(t, "resumed without the missed events", f.types(gone), "record.created")
}

func TestEndpointsDoNotWaitForEachOther(t *testing.T) {
	t.Parallel()
	f := setup(t)
	healthy, _ := f.Subscribe(f.owner, f.key.ID)
	var hanging []*webhooktest.Receiver
	for range webhook.MaxPerMember - 1 {
		receiver, _ := f.Subscribe(f.owner, f.key.ID)
		receiver.Answer(hang)
		hanging = append(hanging, receiver)
	}
	f.Webhooks.SetTimeout(time.Hour)

	arrived := map[string]bool{}
	for range 3 {
		f.emit(f.events(100)...)
		for range 100 {
			arrived[healthy.Next().ID] = true
		}
	}
	same(t, "events at the healthy endpoint", len(arrived), 300)
	for _, receiver := range hanging {
		for range 4 {
			receiver.Next()
		}
		same(t, "attempts beyond four at a hanging endpoint", len(receiver.Rest()), 0)
	}
}

func TestAnEventThatCommitsLateIsNotPassedOver(t *testing.T) {
	t.Parallel()
	f := setup(t)
	receiver, _ := f.Subscribe(f.owner, f.key.ID)
	f.check(f.DB.Tenant(t.Context(), f.owner.Workspace.ID, func(tx *db.Tx) error {
		f.check(event.Emit(tx, f.events(1)...))
		f.emit(f.events(500)...)
		receiver.Next()
		return nil
	}))
	f.settle()
	same(t, "the other events, each once", len(receiver.Rest()), 500)
}

func TestEachDeliveryChecksTheAddressThatItDials(t *testing.T) {
	t.Parallel()
	receiver := webhooktest.New(t)
	var connections atomic.Int32
	secure, plain := httptest.NewUnstartedServer(receiver), httptest.NewUnstartedServer(receiver)
	for _, listener := range []*httptest.Server{secure, plain} {
		listener.Config.ConnState = func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				connections.Add(1)
			}
		}
		t.Cleanup(listener.Close)
	}
	secure.StartTLS()
	plain.Start()
	f := setup(t, func(c *server.Config) {
		c.OutboundRoots = x509.NewCertPool()
		c.OutboundRoots.AddCert(secure.Certificate())
	})
	var hooks []webhook.Subscribed
	byName := strings.NewReplacer("127.0.0.1", "localhost")
	for _, url := range []string{secure.URL, plain.URL, byName.Replace(plain.URL), byName.Replace(secure.URL)} {
		hook, err := f.Webhooks.Add(t.Context(), f.owner.Principal, f.key.ID, webhook.Request{URL: url})
		f.check(err)
		hooks = append(hooks, hook)
	}
	for _, hook := range hooks[:3] {
		receiver.Secret = hook.Secret
		f.check(f.Webhooks.SendTest(t.Context(), f.owner.Principal, hook.ID))
		same(t, hook.URL, receiver.Next().Type, "webhook.test")
	}
	f.check(f.Webhooks.SendTest(t.Context(), f.owner.Principal, hooks[3].ID))
	same(t, "a certificate for another name", f.history(hooks[3].ID).LastAttempt.Error, "The TLS certificate is not valid for the host.")

	// The same names now stand for an address that is out of bounds, as after DNS rebinding.
	f.restart()
	before := connections.Load()
	f.change()
	for _, hook := range hooks {
		same(t, hook.URL, f.history(hook.ID).LastAttempt.Error, "The host is at an address that webhooks may not reach.")
	}
	same(t, "connections under the default settings", connections.Load(), before)
}
