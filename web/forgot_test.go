package web_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/mailer/mailertest"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func mailingThrough(t *testing.T, relay *mailertest.Relay) func(*server.Config) {
	t.Helper()
	loaded, err := server.LoadConfig([]string{"POSTERN_SMTP_URL=" + relay.URL(), "POSTERN_SMTP_FROM=Postern <postern@acme.example>"})
	if err != nil {
		t.Fatal(err)
	}
	return func(c *server.Config) { c.Mailer = loaded.Mailer }
}

// mailedLink returns the link in a mail, which must be for to and whose token must be nowhere on the server.
func mailedLink(t *testing.T, s *servertest.Server, mail mailertest.Mail, to string) string {
	t.Helper()
	found := regexp.MustCompile(regexp.QuoteMeta(s.URL) + `/\w+/(pstn_\w+)`).FindStringSubmatch(mail.Body)
	if found == nil || !slices.Equal(mail.Recipients, []string{to}) {
		t.Fatalf("want a link for %s, got %+v", to, mail)
	}
	if tenanttest.New(t, s.DB, nil).Stores(found[1]) || strings.Contains(s.Logs(), found[1]) {
		t.Error("the token is in the database or the log")
	}
	return found[0]
}

// mailJobsDone waits for every mail job to complete, and returns how many there were.
func mailJobsDone(t *testing.T, s *servertest.Server) int {
	t.Helper()
	var jobs struct{ Total, Done int }
	for tick, deadline := time.Tick(20*time.Millisecond), time.Now().Add(time.Minute); ; <-tick {
		err := s.DB.Unscoped(t.Context(), func(tx *db.Tx) error {
			return tx.Raw(`SELECT count(*) AS total, count(*) FILTER (WHERE state = 'completed') AS done FROM river_job WHERE queue = 'mail'`).Scan(&jobs).Error
		})
		if err != nil || time.Now().After(deadline) {
			t.Fatalf("mail jobs: %+v (error: %v)", jobs, err)
		}
		if jobs.Done == jobs.Total {
			return jobs.Total
		}
	}
}

func TestAForgottenPasswordIsResetByMail(t *testing.T) {
	t.Parallel()
	relay := mailertest.Start(t, nil, false)
	s := servertest.Start(t, mailingThrough(t, relay))
	owner, b := s.Workspace("acme"), webtest.NewBrowser(t, s.URL)
	ask := func(email string) *webtest.Page {
		return b.Get("/sign-in").Follow("Forgot your password?").Submit("Mail me a link", webtest.Fields{"email": {email}})
	}

	for _, status := range []int{http.StatusOK, http.StatusOK, http.StatusOK, http.StatusTooManyRequests} {
		known, unknown := ask(strings.ToUpper(owner.Email)).Expect(status), ask("nobody@acme.example").Expect(status)
		if known.Text("body") != unknown.Text("body") {
			t.Errorf("the answer tells which address exists:\n%s\n%s", known.Text("main"), unknown.Text("main"))
		}
	}
	if jobs := mailJobsDone(t, s); jobs != 6 || relay.Unread() != 3 {
		t.Fatalf("%d jobs sent %d mails, want 6 and 3", jobs, relay.Unread())
	}
	first, second := mailedLink(t, s, relay.Next(), owner.Email), mailedLink(t, s, relay.Next(), owner.Email)
	earlier := browserOf(t, s, owner)

	b.Get(first).Submit("Set password", webtest.Fields{"password": {"a newer password"}}).Expect(http.StatusOK, "Your password is changed")
	b.Get(first).Expect(http.StatusNotFound)
	b.Get(second).Expect(http.StatusNotFound)
	expectAt(t, earlier.Get("/"), "/sign-in")
}

func TestOneNetworkCannotMailEveryone(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, mailingThrough(t, mailertest.Start(t, nil, false)))
	form := webtest.NewBrowser(t, s.URL).Get("/forgot")
	for i := range 20 {
		form.Submit("Mail me a link", webtest.Fields{"email": {fmt.Sprint(i, "@acme.example")}}).Expect(http.StatusOK)
	}
	form.Submit("Mail me a link", webtest.Fields{"email": {"ada@acme.example"}}).Expect(http.StatusTooManyRequests)
}

func TestAnInvitationIsMailedOnceTheRelayTakesIt(t *testing.T) {
	t.Parallel()
	relay := mailertest.Start(t, nil, false)
	relay.Busy.Store(1)
	s := servertest.Start(t, mailingThrough(t, relay))

	page := browserOf(t, s, s.Workspace("acme")).Get("/w/acme/members/invite").
		Submit("Create invitation", webtest.Fields{"email": {"ada@acme.example"}}).Expect(http.StatusOK, "on its way to ada@acme.example")
	mail := relay.Next()
	if mail.Subject != "Join acme on Postern" || !strings.Contains(mail.Body, "owner (owner@acme.example)") || !strings.Contains(s.Logs(), "job failed") {
		t.Errorf("after one refusal came %+v", mail)
	}
	b, shown := webtest.NewBrowser(t, s.URL), regexp.MustCompile(`/invite/pstn_\w+`).FindString(page.Body)
	b.Get(shown).Expect(http.StatusOK, "Join acme")
	b.Get(mailedLink(t, s, mail, "ada@acme.example")).
		Submit("Create account and join", webtest.Fields{"name": {"Ada"}, "password": {servertest.Password}}).Expect(http.StatusOK, "Welcome to acme.")
	b.Get(shown).Expect(http.StatusNotFound)
}

func TestInvitationsMadeWhileNoWorkersRun(t *testing.T) {
	t.Parallel()
	relay := mailertest.Start(t, nil, false)
	stopped := servertest.Start(t, mailingThrough(t, relay))
	owner := stopped.Workspace("acme")
	stopped.Stop()

	// Each of Ada's withdraws the one before, and the fourth is past the limit.
	var mailed []bool
	for _, name := range []string{"ada", "ada", "ada", "ada", "bob"} {
		invitation, _, err := stopped.Accounts.Invite(t.Context(), owner.Principal, name+"@acme.example", access.MemberRole)
		if err != nil {
			t.Fatal(err)
		}
		mailed = append(mailed, invitation.Mailed)
	}
	s := servertest.Start(t, mailingThrough(t, relay), func(c *server.Config) { c.DatabaseURL = stopped.Config.DatabaseURL })

	if jobs := mailJobsDone(t, s); jobs != 4 || relay.Unread() != 1 || !slices.Equal(mailed, []bool{true, true, true, false, true}) {
		t.Fatalf("mailed: %v; %d jobs sent %d mails, want 4 and 1", mailed, jobs, relay.Unread())
	}
	mailedLink(t, s, relay.Next(), "bob@acme.example")
}

func TestResetsAreNotOfferedWithoutMailOrPasswords(t *testing.T) {
	t.Parallel()
	for _, address := range []string{servertest.Start(t).URL, startWithSSO(t, withoutPasswords, mailingThrough(t, mailertest.Start(t, nil, false))).URL} {
		webtest.NewBrowser(t, address).Get("/forgot").Expect(http.StatusNotFound)
	}
}
