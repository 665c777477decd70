package server_test

import (
	"errors"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/oauth/oauthtest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestAClientThatLeavesIsNoErrorOfTheServers(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner, browser := s.Workspace("acme"), webtest.NewBrowser(t, s.URL)
	browser.SignIn(owner.Email, servertest.Password)
	app := oauthtest.Register(t, s.URL, "Notes", "https://notes.example/back")
	const form = "application/x-www-form-urlencoded"
	requests := []*http.Request{
		browser.NewRequest(http.MethodGet, "/w/acme/keys", "", nil),
		browser.NewRequest(http.MethodGet, "/mcp", "", nil),
		browser.NewRequest(http.MethodPost, "/oauth/token", form, strings.NewReader("grant_type=refresh_token&refresh_token=r&client_id="+app.ID)),
	}
	requests[1].Header.Set("Authorization", "Bearer "+s.Key(owner).Token)
	requests[1].Header.Set("Accept", "text/event-stream")

	err := s.DB.Unscoped(t.Context(), func(tx *db.Tx) error {
		// Each request waits for one of these until its client leaves.
		if err := tx.Exec(`LOCK credentials, users, oauth_clients`).Error; err != nil {
			return err
		}
		for _, request := range requests {
			sendAndLeave(t, browser.Client, request)
		}
		for tick, deadline := time.Tick(10*time.Millisecond), time.Now().Add(time.Minute); strings.Count(s.Logs(), "status=499") < len(requests); <-tick {
			if time.Now().After(deadline) {
				t.Error("not every request was logged as abandoned")
				break
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(s.Logs()) {
		if strings.Contains(line, "level=ERROR") && strings.Contains(line, "request_id") {
			t.Error(line)
		}
	}
}

func sendAndLeave(t *testing.T, client *http.Client, request *http.Request) {
	t.Helper()
	for _, cookie := range client.Jar.Cookies(request.URL) {
		request.AddCookie(cookie)
	}
	conn, err := net.Dial("tcp", request.URL.Host)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(request.Write(conn), conn.Close()); err != nil {
		t.Fatal(err)
	}
}
