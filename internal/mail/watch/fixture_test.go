package watch_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook/webhooktest"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// world is a member who has linked mara@example.com, and has a webhook for its events.
type world struct {
	*servertest.Gmail
	mcptest.Client

	t        *testing.T
	user     servertest.User
	mara     *gmailsim.Account
	receiver *webhooktest.Receiver
}

func setup(t *testing.T, configure ...func(*server.Config)) world {
	t.Helper()
	return join(t, servertest.StartGmail(t, append(configure, servertest.AllowLoopback)...), "acme")
}

func join(t *testing.T, s *servertest.Gmail, workspace string) world {
	t.Helper()
	w := world{Gmail: s, t: t, user: s.Workspace(workspace)}
	w.mara = s.Link(w.user, "mara@example.com")
	key := s.Key(w.user)
	w.Client = mcptest.New(t, s.URL+mcp.Path, key.Token)
	w.receiver, _ = s.Subscribe(w.user, key.ID, event.MailReceived, event.MailGap)
	return w
}

type started struct {
	Watching   bool       `json:"watching"`
	Account    string     `json:"account"`
	Mode       string     `json:"mode"`
	HistoryID  string     `json:"history_id"`
	Expiration *time.Time `json:"expiration"`
	Problem    string     `json:"problem"`
}

func (w world) start() (s started) {
	w.t.Helper()
	w.Call("gmail_watch_start", `{}`).Into(&s)
	w.settle()
	return s
}

// settings returns whether webhook_settings says that the mailbox is watched, and whether by push.
func (w world) settings() string {
	w.t.Helper()
	text := w.Call("webhook_settings", `{}`).OK()
	return fmt.Sprint("watching ", strings.Contains(text, `"watching":true`), ", pushed ", !strings.Contains(text, `"watch_expiration":null`))
}

func (w world) deliver(subject string) gmailsim.Message {
	return w.mara.Deliver(gmailsim.Mail{From: "ben@example.org", Subject: subject, Text: "Hello"})
}

// unpushed runs change while Pub/Sub loses every push.
func (w world) unpushed(change func()) {
	w.Sim.Subscribe(gmailsim.Subscription{})
	change()
	w.Sim.Subscribe(gmailsim.Subscription{URL: w.URL + "/gmail/push", KeepAll: true})
}

// pass lets time go by, and runs what falls due.
func (w world) pass(d time.Duration) {
	w.t.Helper()
	w.Advance(d)
	w.check(w.Watches.Tick(w.t.Context()))
	w.settle()
}

// settle returns once no push, sync or delivery is under way.
func (w world) settle() {
	w.t.Helper()
	for tick, deadline := time.Tick(10*time.Millisecond), time.Now().Add(time.Minute); ; <-tick {
		// A sync that is over may have renewed the watch, and so caused a push.
		if w.idle() {
			if w.Sim.WaitForPushes(); w.idle() {
				return
			}
		}
		if time.Now().After(deadline) {
			w.t.Fatal("the jobs do not end")
		}
	}
}

func (w world) idle() (idle bool) {
	w.t.Helper()
	w.check(w.DB.Unscoped(w.t.Context(), func(tx *db.Tx) error {
		return tx.Raw(`SELECT NOT EXISTS (SELECT FROM river_job WHERE kind = 'watch_sync' AND finalized_at IS NULL)
			AND NOT EXISTS (SELECT FROM webhook_deliveries WHERE due_at IS NOT NULL)`).Scan(&idle).Error
	}))
	return idle
}

// events returns the subject of each event since it was last asked, or "gap", in the order that they were made.
func (w world) events() string {
	w.t.Helper()
	w.settle()
	var subjects []string
	for _, e := range slices.SortedFunc(slices.Values(w.receiver.Rest()), func(a, b webhooktest.Event) int { return cmp.Compare(a.ID, b.ID) }) {
		var message event.Message
		w.check(json.Unmarshal(e.Data, &message))
		if e.Type == string(event.MailGap) {
			message.Subject = "gap"
		}
		subjects = append(subjects, cmp.Or(message.Subject, "empty"))
	}
	return strings.Join(subjects, " ")
}

func (w world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
