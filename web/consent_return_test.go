package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/mailer/mailertest"
	"github.com/postern-mcp/postern/internal/base/sso/ssotest"
	"github.com/postern-mcp/postern/oauth"
	"github.com/postern-mcp/postern/oauth/oauthtest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestAMistakeLeavesForAnotherSiteOnlyByTheMembersChoice(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	b := stayingHome(browserOf(t, s, s.Workspace("acme")))
	for callback, asks := range map[string]bool{notesCallback: true, "cursor://notes/back": true, "http://localhost:9/back": false} {
		client := oauthtest.Register(t, s.URL, "Notes", callback)
		page := b.Get(client.AuthorizeURL("response_type", "token"))
		if asks {
			page = page.Expect(http.StatusBadRequest, "Unverified name", callback, "unsupported_response_type").Submit("Return to the app", nil)
		}
		if back := wayBack(t, page, client); !strings.Contains(back, "error=unsupported_response_type") {
			t.Errorf("the client is told %s", back)
		}
	}
}

func TestSigningUpReturnsToConsent(t *testing.T) {
	t.Parallel()
	s := startWithSSO(t, withOpenSignUp)
	client := oauthtest.Register(t, s.URL, "Notes", notesCallback)
	signUp := func() *webtest.Page {
		page := s.browser().Get(client.AuthorizeURL()).Follow("Create an account").Follow("Sign in").Follow("Create an account")
		if page.Header.Get("Cross-Origin-Opener-Policy") != "" {
			t.Error("signing up cuts a client's popup off from its opener")
		}
		return page
	}

	signUp().Submit("Create account", founderFields("short")).Expect(http.StatusUnprocessableEntity).
		Submit("Create account", webtest.Fields{"password": {servertest.Password}}).Expect(http.StatusOK, "Connect “Notes”?", "Acme Labs")

	bob := ssotest.Verified("bob", "Bob", "bob@acme.example")
	s.as(bob, signUp(), webtest.Fields{"workspace": {"Bobs"}}).Expect(http.StatusOK, "Connect “Notes”?", "Bobs")
}

func TestAResetReturnsToConsentOnlyInTheBrowserThatAsked(t *testing.T) {
	t.Parallel()
	relay := mailertest.Start(t, nil, false)
	s := servertest.Start(t, mailingThrough(t, relay))
	owner, client := s.Workspace("acme"), oauthtest.Register(t, s.URL, "Notes", notesCallback)
	asking := webtest.NewBrowser(t, s.URL)
	resetIn := func(b *webtest.Browser) *webtest.Page {
		asking.Get(client.AuthorizeURL()).Follow("Forgot your password?").Submit("Mail me a link", webtest.Fields{"email": {owner.Email}}).
			Follow("Back to sign in").Follow("Forgot your password?").Expect(http.StatusOK)
		return b.Get(mailedLink(t, s, relay.Next(), owner.Email)).Submit("Set password", webtest.Fields{"password": {anotherPassword}})
	}

	expectAt(t, resetIn(webtest.NewBrowser(t, s.URL)), "/w/acme")
	resetIn(asking).Expect(http.StatusOK, "Connect “Notes”?", owner.Email)
}

func TestOnlyPagesOnTheWayToConsentAreOpenToAClient(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	b := browserOf(t, s, s.Workspace("acme"))
	for _, path := range []string{keysPath, "/account"} {
		header := b.Get(path + "?next=" + url.QueryEscape(oauth.AuthorizePath+"?a=b")).Expect(http.StatusOK).Header
		if header.Get("Cross-Origin-Opener-Policy") == "" || !strings.Contains(header.Get("Content-Security-Policy"), "form-action") {
			t.Errorf("a parameter loosens %s: %v", path, header)
		}
	}
}
