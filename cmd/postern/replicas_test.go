package main

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/webhook/webhooktest"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/oauth/oauthtest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestThreeReplicas(t *testing.T) {
	t.Parallel()
	crossEveryFeature(t, startFleet(t, 3, "DATABASE_URL="+dbtest.UnmigratedURL(t)))
}

func TestThreeReplicasThroughPgBouncer(t *testing.T) {
	t.Parallel()
	direct := dbtest.UnmigratedURL(t)
	crossEveryFeature(t, startFleet(t, 3, "DATABASE_URL="+servertest.StartPgBouncer(t, direct), "POSTERN_DATABASE_DIRECT_URL="+direct))
}

// crossEveryFeature takes a fleet that started on an empty database.
func crossEveryFeature(t *testing.T, f *fleet) {
	s := f.open()
	if twice := column(t, s, `SELECT version_id FROM goose_db_version GROUP BY 1 HAVING count(*) > 1`); len(twice) > 0 {
		t.Errorf("the migrations %v ran more than once", twice)
	}
	setUpLink := f.replicas[0].await("/setup/")
	t.Run("set-up, import and records", func(t *testing.T) { setUpImportAndWork(t, f.url, setUpLink) })

	report := f.addDemo(s)
	useDemoData(t, report)
	t.Run("OAuth", func(t *testing.T) { connectAndLoseAccess(t, f, report.Workspaces[1].Owner) })
	t.Run("modules", func(t *testing.T) {
		f.foundWithMailbox(t).UseModules(func(dotted string) string { return dotted })
	})
	t.Run("late indexes", func(t *testing.T) { indexALargeObject(t, f.in(t), s) })
	t.Run("tenants", func(t *testing.T) { keepTenantsApart(t, report) })
	t.Run("doctor", func(t *testing.T) { f.in(t).ok("doctor") })

	if failed := column(t, s, `SELECT kind || ': ' || errors[1]::text FROM river_job WHERE errors <> '{}'`); len(failed) > 0 {
		t.Errorf("jobs failed: %q", failed)
	}
	for _, r := range f.replicas {
		r.stop(syscall.SIGTERM)
		if log := r.stderr.String(); r.requests.Load() == 0 || strings.Contains(log, `"level":"ERROR"`) {
			t.Errorf("a replica was given %d requests, and logged:\n%s", r.requests.Load(), log)
		}
	}
}

func connectAndLoseAccess(t *testing.T, f *fleet, owner demo.Login) {
	app, browser := oauthtest.Register(t, f.url, "Notes", "https://notes.example/back"), webtest.NewBrowser(t, f.url)
	browser.SignIn(owner.Email, owner.Password)
	consent := browser.Get(app.AuthorizeURL())
	browser.Client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	first := app.Redeem(consent.Submit("Allow", webtest.Fields{"level": {"write"}}).Expect(http.StatusSeeOther).Header.Get("Location"))
	second := app.Refresh(first.RefreshToken)
	client := mcptest.New(t, f.url+mcp.Path, second.AccessToken)
	client.Call("write", `{"action":"create","object":"contacts","data":{"name":"Ida"}}`).OK()

	// One replica makes each change, and the other two hear of it.
	browser.Client.CheckRedirect, browser.Client.Transport = nil, f.replicas[0].only()
	streams := []*mcptest.Stream{
		client.Through(&http.Client{Transport: f.replicas[1].only()}).Listen(),
		client.Through(&http.Client{Transport: f.replicas[2].only()}).In(mcptest.Legacy).Listen(),
	}
	apps := browser.Get("/w/globex/apps").Within("tr", "Notes").Follow("Change").Submit("Save changes", webtest.Fields{"level": {"read"}})
	for range f.replicas {
		if got := strings.Join(client.Names(), " "); got != "search query read" {
			t.Errorf("at Read the app lists %s", got)
		}
	}
	for _, stream := range streams {
		stream.Changed()
	}
	apps.Submit("Revoke access", nil).Expect(http.StatusOK)
	for range f.replicas {
		if got := client.Request("tools/list", nil).Status; got != http.StatusUnauthorized {
			t.Errorf("once revoked, the app gets %d", got)
		}
	}
	for _, stream := range streams {
		stream.Ended()
	}
	if got := app.Refresh(second.RefreshToken); got.Error != "invalid_grant" {
		t.Errorf("once revoked, a refresh gets %s", got.Body)
	}
}

func (f *fleet) in(t *testing.T) shell {
	sh := f.shell
	sh.t = t
	return sh
}

const umbrellaOwner = "owner@umbrella.example"

// foundWithMailbox makes a workspace by command, and links its owner's mailbox in a browser. It returns a client with every right.
func (f *fleet) foundWithMailbox(t *testing.T) mcptest.Client {
	t.Helper()
	sh, browser := f.in(t), webtest.NewBrowser(t, f.url)
	browser.Get(sh.ok("workspace", "create", "umbrella", "--owner", umbrellaOwner)).
		Submit("Set password", webtest.Fields{"password": {servertest.Password}}).Expect(http.StatusOK)
	create := []string{"key", "create", "--workspace", "umbrella", "--member", umbrellaOwner, "--no-approval"}
	for _, scope := range access.AllScopes() {
		create = append(create, "--scopes", string(scope))
	}
	client := mcptest.New(t, f.url+mcp.Path, sh.ok(create...))

	f.sim.AddAccount(umbrellaOwner, "").Deliver(gmailsim.Mail{From: "ida@harbour.example", Subject: "Invoice", Text: "Please pay."})
	var offer mailbox.Offer
	client.Call("gmail_connect", `{}`).Into(&offer)
	back, err := f.sim.Consent(browser.Get(offer.URL).URL.String(), umbrellaOwner, gmailsim.Allow)
	check(t, err)
	browser.Get(back).Expect(http.StatusOK, umbrellaOwner+" is linked")
	return client
}

// indexALargeObject has a worker run CREATE INDEX CONCURRENTLY, the one statement outside any transaction.
func indexALargeObject(t *testing.T, sh shell, s *server.Server) {
	sh.piping("name\n"+strings.Repeat("Ida\n", record.LargeObject)).ok("import", "--workspace", "globex", "--object", "companies", "-")
	if !eventually(func() bool {
		return len(column(t, s, `SELECT id FROM river_job WHERE kind = 'record.index' AND state <> 'completed' AND errors IS NULL`)) == 0
	}) || len(column(t, s, `SELECT indexrelid::text FROM pg_index WHERE indisvalid AND indexrelid::regclass::text LIKE '%_late'`)) == 0 {
		t.Error("no index was built")
	}
}

// keepTenantsApart has two workspaces take turns on the same connections.
func keepTenantsApart(t *testing.T, report demoReport) {
	var callers sync.WaitGroup
	var written [2]record.Written
	for i, w := range report.Workspaces {
		mcptest.New(t, report.MCPURL, w.Key).Call("tasks_create_task", fmt.Sprintf(`{"title":"Walrus of %s"}`, w.Slug)).OK()
		mcptest.New(t, report.MCPURL, w.Key).Call("write", fmt.Sprintf(`{"action":"create","object":"contacts","data":{"name":"Walrus of %s"}}`, w.Slug)).Into(&written[i])
	}
	for caller := range 8 {
		own, other := report.Workspaces[caller%2], written[1-caller%2].Records[0].ID
		callers.Go(func() {
			t.Run(own.Slug, func(t *testing.T) {
				client := mcptest.New(t, report.MCPURL, own.Key)
				for range 5 {
					found := client.Call("search", `{"query":"walrus"}`).OK() + client.Call("tasks_list_tasks", `{}`).OK()
					if mine := strings.Count(found, "Walrus of "+own.Slug); mine < 2 || mine != strings.Count(found, "Walrus of") {
						t.Errorf("it found %s", found)
					}
					read, _ := client.Call("read", fmt.Sprintf(`{"refs":[%q]}`, other)).Text()
					wantIn(t, read, "NOT_FOUND")
				}
			})
		})
	}
	callers.Wait()
}

func TestSIGTERMDrainsCallsAndJobs(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 1, "DATABASE_URL="+dbtest.URL(t))
	client, only, receiver := f.foundWithMailbox(t), f.replicas[0], webhooktest.New(t)
	var mail draft.Draft
	client.Call("gmail_compose", `{"to":"ida@harbour.example","subject":"Paid","body":"Today."}`).Into(&mail)
	client.Call("webhook_subscribe", map[string]any{"url": receiver.URL, "event_types": []string{"task.created"}}).OK()

	// A job waits for the receiver and a call for Gmail, until the replica has stopped listening.
	delivering, stopping, sending := make(chan struct{}, 1), make(chan struct{}), f.sim.Account(umbrellaOwner).Hold("drafts.send")
	receiver.Answer(func(http.ResponseWriter, *http.Request) {
		delivering <- struct{}{}
		<-stopping
	})
	client.Call("tasks_create_task", `{"title":"Pay"}`).OK()
	<-delivering
	go func() {
		defer close(stopping)
		defer sending.Release()
		<-sending.Arrived
		if only.cmd.Process.Signal(syscall.SIGTERM) != nil || !eventually(func() bool { return !listens(only.addr) }) {
			t.Error("the replica did not stop listening")
		}
	}()
	wantIn(t, client.Call("gmail_send", map[string]any{"draft_id": mail.ID}).OK(), `"status":"sent"`)
	if err := only.cmd.Wait(); err != nil {
		t.Errorf("%v: %s", err, &only.stderr)
	}

	if left := column(t, f.open(), `SELECT kind FROM river_job WHERE state = 'running' OR errors <> '{}'
		UNION ALL SELECT 'a delivery' FROM webhook_deliveries WHERE due_at IS NOT NULL`); len(left) > 0 {
		t.Errorf("it left unfinished: %q", left)
	}
}

func listens(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	return err == nil && conn.Close() == nil
}
