package web_test

import (
	"net/http"
	"testing"

	"github.com/postern-mcp/postern/internal/base/mailer/mailertest"
	"github.com/postern-mcp/postern/internal/base/sso/ssotest"
	"github.com/postern-mcp/postern/web/webtest"
)

// Only a real browser applies form-action to the redirects that follow a form.
func TestSingleSignOnInChromium(t *testing.T) {
	t.Parallel()
	s := startWithSSO(t, withOpenSignUp, mailingThrough(t, mailertest.Start(t, nil, false)))
	owner := s.Workspace("acme")
	c := webtest.NewChromium(t, s.URL)
	c.DisableScripts()
	const providerButton = `button[formaction$="/sso"]`
	expect := func(status int, path string) {
		t.Helper()
		if status != http.StatusOK || c.Path() != path {
			t.Fatalf("ended at %s with status %d, want %s: %s", c.Path(), status, path, c.Text("main"))
		}
	}
	wrongInvitation := s.invitation(owner, "carol@acme.example")
	signOut := func() {
		c.Open(wrongInvitation)
		c.Follow(`form[action="/sign-out"] button`)
	}

	c.Open("/sign-up")
	c.Screenshot("sso-sign-up")
	c.Open("/forgot")
	c.Screenshot("forgot")
	c.Open(s.invitation(owner, "bob@acme.example"))
	s.provider.QueueUser(ssotest.Verified("bob", "Bob", "bob@acme.example"))
	expect(c.Follow(providerButton), "/w/acme")
	signOut()

	c.SignIn(owner.Email, owner.Password)
	c.Open("/account")
	c.Fill("#sso-password", owner.Password)
	s.provider.QueueUser(adaAtProvider)
	expect(c.Follow(`form[action="/account/sso"] button`), "/account")
	c.Screenshot("sso-account")
	signOut()

	c.Open("/w/acme/keys")
	c.Screenshot("sso-sign-in")
	s.provider.QueueUser(adaAtProvider)
	expect(c.Follow(providerButton), "/w/acme/keys")
}
