package google_test

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/google"
)

// The simulator tests the calls, through package mailbox. These are about how they travel.

func open(t *testing.T, api *httptest.Server) *google.Account {
	t.Helper()
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"access_token":"access","expires_in":3600}`)
	}))
	t.Cleanup(tokens.Close)
	t.Cleanup(api.Close)
	client, err := google.New(google.Config{Version: "v1", Endpoints: google.Endpoints{API: api.URL, Token: tokens.URL}})
	if err != nil {
		t.Fatal(err)
	}
	return client.Open(google.Grant{RefreshToken: "refresh"})
}

func TestCallsSayWhoMakesThemAndShareAConnection(t *testing.T) {
	t.Parallel()
	requests := make(chan *http.Request, 2)
	account := open(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r
		_, _ = io.WriteString(w, `{"emailAddress":"mara@example.com"}`)
	})))
	for range 2 {
		if _, err := account.Profile(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	first, second := <-requests, <-requests
	got := strings.Join([]string{first.UserAgent(), first.Header.Get("Authorization"), first.Header.Get("Accept-Encoding"), first.URL.Query().Get("fields")}, " | ")
	if want := "Postern/v1 (MCP server for AI agents; gzip) | Bearer access | gzip | emailAddress,historyId"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if first.RemoteAddr != second.RemoteAddr {
		t.Error("the second call made a new connection")
	}
}

func TestASendFollowsNoRedirect(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	account := open(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "/again", http.StatusSeeOther)
	})))
	if _, err := account.SendDraft(t.Context(), "r1", backend.Outgoing{Raw: []byte("x")}); !errors.Is(err, backend.ErrOutcomeUnknown) || requests.Load() != 1 {
		t.Errorf("%v after %d requests", err, requests.Load())
	}
}

func TestASendThatNeverConnectedIsKnownNotToHaveGone(t *testing.T) {
	t.Parallel()
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	if _, err := open(t, untrusted).SendDraft(t.Context(), "r1", backend.Outgoing{Raw: []byte("x")}); !errors.Is(err, backend.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}
