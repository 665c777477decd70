package oauth_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/oauth/oauthtest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

// browser is signed in as user, and stops at every redirect.
func (f *fixture) browser(user servertest.User) *webtest.Browser {
	b := webtest.NewBrowser(f.t, f.URL)
	b.SignIn(user.Email, user.Password)
	b.Client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return b
}

// Any other status would have the browser send the password, or the form, on to the client.
func TestSignInAndConsentRedirectWith303AndCannotBeFramed(t *testing.T) {
	f := setup(t)
	b := f.browser(f.owner)
	next := func(p *webtest.Page) string { return p.Expect(http.StatusSeeOther).Header.Get("Location") }
	next(b.Post("/sign-out", nil))

	signIn := b.Get(next(b.Get(f.app.AuthorizeURL())))
	consent := b.Get(next(signIn.Submit("Sign in", webtest.Fields{"email": {f.owner.Email}, "password": {f.owner.Password}})))
	if policy := consent.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "frame-ancestors 'none'") {
		t.Errorf("consent's policy is %q", policy)
	}
	if denied := next(consent.Submit("Deny", nil)); f.query(denied).Get("error") != "access_denied" {
		t.Errorf("Deny leads to %s", denied)
	}
	f.works(f.app.Redeem(next(consent.Submit("Allow", nil))))
}

func TestOneConsentApprovesNoOtherClientOrMember(t *testing.T) {
	f := setup(t)
	twin, stranger := oauthtest.Register(t, f.URL, "App", callback), f.Workspace("globex")
	for _, step := range []struct {
		user servertest.User
		app  oauthtest.Client
	}{{f.owner, f.app}, {f.owner, twin}, {stranger, f.app}} {
		address := f.browser(step.user).Get(step.app.AuthorizeURL()).Expect(http.StatusOK).Submit("Allow", nil).Header.Get("Location")
		pair := f.works(step.app.Refresh(step.app.Redeem(address).RefreshToken))
		if p, err := f.Credentials.Authenticate(t.Context(), pair.AccessToken); err != nil || p.Member.ID != step.user.Member.ID {
			t.Errorf("%s's token acts as %+v (error: %v)", step.user.Email, p.Member, err)
		}
	}
	if n := f.count("credentials"); n != 3 {
		t.Errorf("three consents made %d connections", n)
	}
}
