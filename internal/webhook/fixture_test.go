package webhook_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/internal/webhook/webhooktest"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// fixture is a server that reaches loopback, with a workspace and its owner's key.
type fixture struct {
	*servertest.Server

	t     *testing.T
	owner servertest.User
	key   credential.Issued
}

func setup(t *testing.T, configure ...func(*server.Config)) *fixture {
	t.Helper()
	f := &fixture{Server: servertest.Start(t, append([]func(*server.Config){servertest.AllowLoopback}, configure...)...), t: t}
	f.owner = f.Workspace("acme")
	f.key = f.Key(f.owner)
	return f
}

// restart stops the server, and starts another on its database.
func (f *fixture) restart(configure ...func(*server.Config)) {
	f.t.Helper()
	f.Stop()
	url := f.Config.DatabaseURL
	f.Server = servertest.Start(f.t, append(configure, func(c *server.Config) { c.DatabaseURL = url })...)
}

// callAs takes the tool's name and its arguments in one format.
func (f *fixture) callAs(key credential.Issued, format string, args ...any) mcptest.Response {
	f.t.Helper()
	name, arguments, _ := strings.Cut(fmt.Sprintf(format, args...), " ")
	return mcptest.New(f.t, f.URL+mcp.Path, key.Token).Call(name, arguments)
}

func (f *fixture) call(format string, args ...any) mcptest.Response {
	f.t.Helper()
	return f.callAs(f.key, format, args...)
}

// create returns the reference of a new record.
func (f *fixture) create(object, data string) string {
	f.t.Helper()
	var written struct {
		Records []struct {
			ID string `json:"id"`
		} `json:"records"`
	}
	f.call(`write {"action":"create","object":%q,"items":[{"data":%s}]}`, object, data).Into(&written)
	return written.Records[0].ID
}

func (f *fixture) change() { f.t.Helper(); f.create("contacts", `{"name":"Ida"}`) }

func (f *fixture) browser(user servertest.User) *webtest.Browser {
	f.t.Helper()
	b := webtest.NewBrowser(f.t, f.URL)
	b.SignIn(user.Email, user.Password)
	return b
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) exec(statement string, args ...any) {
	f.t.Helper()
	f.check(f.DB.Unscoped(f.t.Context(), func(tx *db.Tx) error { return tx.Exec(statement, args...).Error }))
}

func (f *fixture) count(from string, args ...any) (n int) {
	f.t.Helper()
	f.check(f.DB.Unscoped(f.t.Context(), func(tx *db.Tx) error { return tx.Raw(`SELECT count(*) FROM `+from, args...).Scan(&n).Error }))
	return n
}

// settle waits until nothing is being sent, and nothing could be.
func (f *fixture) settle() {
	f.t.Helper()
	deadline := time.After(time.Minute)
	for tick := time.Tick(10 * time.Millisecond); f.count(`webhooks w WHERE lease IS NOT NULL OR disabled_for = '' AND (paused_until > now()) IS NOT TRUE
		AND EXISTS (SELECT FROM webhook_deliveries WHERE webhook_id = w.id AND due_at <= now())`) > 0; {
		select {
		case <-tick:
		case <-deadline:
			f.t.Fatal("deliveries are still due")
		}
	}
}

// pass lets time go by for the webhooks, and has whatever falls due sent.
func (f *fixture) pass(d time.Duration) {
	f.t.Helper()
	f.settle()
	f.exec(`UPDATE webhooks SET failing_since = failing_since - $1::interval, paused_until = paused_until - $1::interval,
		old_secret_until = old_secret_until - $1::interval`, d)
	f.exec(`UPDATE webhook_deliveries SET due_at = due_at - $1::interval`, d)
	f.check(f.Webhooks.Wake(f.t.Context()))
	f.settle()
}

// types returns those of the events that receiver has got since it was last asked, sorted.
func (f *fixture) types(receiver *webhooktest.Receiver) string {
	f.t.Helper()
	f.settle()
	var types []string
	for _, e := range receiver.Rest() {
		types = append(types, e.Type)
	}
	slices.Sort(types)
	return strings.Join(types, " ")
}

func (f *fixture) history(id uuid.UUID) webhook.History {
	f.t.Helper()
	f.settle()
	history, err := f.Webhooks.History(f.t.Context(), f.owner.Principal, id, webhook.HistoryQuery{})
	f.check(err)
	return history
}

// stored counts the tables that hold text, plainly or as bytes.
func (f *fixture) stored(text string) (tables int) {
	f.t.Helper()
	for _, table := range []string{"webhooks", "webhook_deliveries", "webhook_requests", "river_job", "audit_entries", "idempotency_keys"} {
		tables += min(1, f.count(table+` t WHERE strpos(t::text, ?) > 0 OR strpos(t::text, ?) > 0`, text, fmt.Sprintf("%x", text)))
	}
	return tables
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func refused(t *testing.T, r mcptest.Response, code fault.Code, text string) {
	t.Helper()
	if refusal := r.Refusal(); refusal.Code != code || !strings.Contains(refusal.Error(), text) {
		t.Errorf("got %+v, want %s with %q", refusal, code, text)
	}
}
