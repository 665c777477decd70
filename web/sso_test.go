package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/sso/ssotest"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web"
	"github.com/postern-mcp/postern/web/webtest"
)

const (
	viaProvider = "Continue with Acme ID"
	notLinked   = "No account here is linked"
)

var adaAtProvider = ssotest.Verified("ada", "Ada Lovelace", "ada@acme.example")

// ssoServer is a server with a provider of its own.
type ssoServer struct {
	*servertest.Server

	t        *testing.T
	provider *ssotest.Provider
}

func trusting(provider *ssotest.Provider) func(*server.Config) {
	return func(c *server.Config) {
		c.OIDCIssuer, c.OIDCClientID, c.OIDCClientSecret, c.OIDCName = provider.Issuer(), provider.ClientID, provider.ClientSecret, "Acme ID"
	}
}

func withoutPasswords(c *server.Config) { c.OIDCOnly = true }

func startWithSSO(t *testing.T, configure ...func(*server.Config)) ssoServer {
	t.Helper()
	provider := ssotest.Start(t)
	return ssoServer{Server: servertest.Start(t, append(configure, trusting(provider))...), t: t, provider: provider}
}

func (s ssoServer) browser() *webtest.Browser { return webtest.NewBrowser(s.t, s.URL) }

// as presses the provider's button on a page, and signs in there as person.
func (s ssoServer) as(person ssotest.Person, page *webtest.Page, fields webtest.Fields) *webtest.Page {
	s.t.Helper()
	s.provider.QueueUser(person)
	return page.Submit(viaProvider, fields)
}

func (s ssoServer) signInAs(person ssotest.Person) *webtest.Page {
	s.t.Helper()
	return s.as(person, s.browser().Get("/sign-in"), nil)
}

func (s ssoServer) link(b *webtest.Browser, person ssotest.Person) *webtest.Page {
	s.t.Helper()
	s.provider.QueueUser(person)
	return b.Get("/account").Submit("Link", webtest.Fields{"current": {servertest.Password}})
}

// callbackAfter runs begin as far as the provider's answer, and returns that unopened.
func (s ssoServer) callbackAfter(b *webtest.Browser, begin func() *webtest.Page) string {
	s.t.Helper()
	b.Client.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		if r.URL.Path == web.SSOCallbackPath {
			return http.ErrUseLastResponse
		}
		return nil
	}
	defer func() { b.Client.CheckRedirect = nil }()
	return begin().Expect(http.StatusFound).Header.Get("Location")
}

func (s ssoServer) invitation(from servertest.User, email string) string {
	s.t.Helper()
	_, token, err := s.Accounts.Invite(s.t.Context(), from.Principal, email, access.MemberRole)
	if err != nil {
		s.t.Fatal(err)
	}
	return web.InvitationPath(token)
}

func (s ssoServer) resetLink(email string) string {
	s.t.Helper()
	token, err := s.Accounts.Operator().IssueReset(s.t.Context(), email)
	if err != nil {
		s.t.Fatal(err)
	}
	return web.ResetPath(token)
}

func (s ssoServer) expectAudited(want string) {
	s.t.Helper()
	var got string
	err := s.DB.Unscoped(s.t.Context(), func(tx *db.Tx) error {
		return tx.Raw(`SELECT string_agg(action, ' ' ORDER BY id) FROM audit_entries WHERE action LIKE 'sso.%'`).Scan(&got).Error
	})
	if err != nil || got != want {
		s.t.Errorf("audited %q (error: %v), want %q", got, err, want)
	}
}

func TestLinkSignInAndUnlink(t *testing.T) {
	t.Parallel()
	s := startWithSSO(t)
	b, elsewhere := browserOf(t, s.Server, s.Workspace("acme")), s.browser()
	wrong := webtest.Fields{"current": {"not the password"}}

	if page := b.Get("/account").Submit("Link", wrong); page.FieldError("current") == "" {
		t.Fatalf("linking took a wrong password: %s", page.Text("main"))
	}
	s.link(b, adaAtProvider).Expect(http.StatusOK, "Single sign-on is linked.", "ada@acme.example")

	const wanted = "/w/acme/objects/deals?q=big+one"
	expectAt(t, s.as(ssotest.Verified("ada", "Ada King", "king@acme.example"), elsewhere.Get(wanted), nil), wanted)
	expectAt(t, s.as(adaAtProvider, s.browser().Get("/sign-in"), webtest.Fields{"next": {"//evil.example"}}), "/w/acme")
	expectAt(t, s.as(adaAtProvider, s.browser().Get(wanted+strings.Repeat("e", 3000)), nil), "/w/acme")
	s.link(browserOf(t, s.Server, s.Workspace("globex")), adaAtProvider).Expect(http.StatusConflict, "already linked")

	b.Get("/account").Submit("Unlink", wrong).Expect(http.StatusUnprocessableEntity, "not your current password").
		Submit("Unlink", webtest.Fields{"current": {servertest.Password}}).Expect(http.StatusOK, "is unlinked")
	expectAt(t, elsewhere.Get("/"), "/sign-in")
	s.signInAs(adaAtProvider).Expect(http.StatusUnauthorized, notLinked)
	s.expectAudited("sso.link sso.unlink")
}

func TestAnAddressNeverOpensAnExistingAccount(t *testing.T) {
	t.Parallel()
	s := startWithSSO(t, withOpenSignUp)
	owner := s.Workspace("acme")
	namesake := ssotest.Verified("someone", "Someone", owner.Email)

	s.as(namesake, s.browser().Get("/sign-up"), webtest.Fields{"workspace": {"Mine"}}).Expect(http.StatusConflict, "already an account")
	s.as(namesake, s.browser().Get(s.invitation(s.Workspace("globex"), owner.Email)), nil).Expect(http.StatusConflict, "already an account")
	s.signInAs(namesake).Expect(http.StatusUnauthorized, notLinked)
}

func TestASubjectMeansNothingAtAnotherIssuer(t *testing.T) {
	t.Parallel()
	s := startWithSSO(t)
	s.link(browserOf(t, s.Server, s.Workspace("acme")), adaAtProvider).Expect(http.StatusOK, "is linked")

	moved := startWithSSO(t, func(c *server.Config) { c.DatabaseURL = s.Config.DatabaseURL })
	moved.signInAs(adaAtProvider).Expect(http.StatusUnauthorized, notLinked)
}

func TestAnAnswerWorksOnceAndOnlyInItsOwnBrowser(t *testing.T) {
	t.Parallel()
	s := startWithSSO(t)
	s.link(browserOf(t, s.Server, s.Workspace("acme")), adaAtProvider)
	begin := func(b *webtest.Browser) string {
		return s.callbackAfter(b, func() *webtest.Page { return s.as(adaAtProvider, b.Get("/sign-in"), nil) })
	}
	own, busy := s.browser(), s.browser()
	answer, busyAnswer := begin(own), begin(busy)

	for _, other := range []*webtest.Browser{s.browser(), busy} {
		other.Get(answer).Expect(http.StatusForbidden, "started in another browser")
		expectAt(t, other.Get("/"), "/sign-in")
	}
	expectAt(t, own.Get(answer), "/w/acme")
	own.Get(answer).Expect(http.StatusForbidden, "has expired")
	expectAt(t, busy.Get(busyAnswer), "/w/acme")
}

func TestLinkingNeedsTheSameUserToComeBack(t *testing.T) {
	t.Parallel()
	s := startWithSSO(t)
	owner := s.Workspace("acme")
	member := s.Member(owner, access.MemberRole)

	for _, meanwhile := range []func(*webtest.Browser){
		func(b *webtest.Browser) { b.Post("/sign-out", nil) },
		func(b *webtest.Browser) { b.Post("/sign-out", nil).Submit("Sign in", credentialsOf(member)) },
		func(b *webtest.Browser) {
			b.Post("/account/password", webtest.Fields{"current": {owner.Password}, "password": {"a newer password"}})
		},
	} {
		b := browserOf(t, s.Server, owner)
		answer := s.callbackAfter(b, func() *webtest.Page { return s.link(b, adaAtProvider) })
		meanwhile(b)
		b.Get(answer).Expect(http.StatusForbidden, "Start again")
	}
	s.signInAs(adaAtProvider).Expect(http.StatusUnauthorized, notLinked)
}

func TestJoiningThroughTheProvider(t *testing.T) {
	t.Parallel()
	s := startWithSSO(t)
	b, link := s.browser(), s.invitation(s.Workspace("acme"), "ada@acme.example")

	refusal := s.as(ssotest.Verified("bob", "Bob", "bob@acme.example"), b.Get(link), nil).Expect(http.StatusForbidden, "is for ada@acme.example")
	s.as(adaAtProvider, refusal.Follow("Go back"), nil).Expect(http.StatusOK, "Welcome to acme.", "Ada Lovelace")
	b.Get(link).Expect(http.StatusNotFound)

	b.Get("/account").Expect(http.StatusOK, "You have none.", "your only way in")
	b.Post("/account/sso/unlink", webtest.Fields{"current": {""}}).Expect(http.StatusUnprocessableEntity)
	b.Post("/account/password", webtest.Fields{"current": {""}, "password": {servertest.Password}}).Expect(http.StatusUnprocessableEntity)
	s.browser().Post("/sign-in", webtest.Fields{"email": {"ada@acme.example"}, "password": {""}}).Expect(http.StatusUnauthorized)

	second := s.browser().Get(s.invitation(s.Workspace("globex"), "ada@acme.example"))
	s.as(adaAtProvider, second, nil).Submit("Accept invitation", nil).Expect(http.StatusOK, "Welcome to globex.")
}

func TestSigningUpThroughTheProvider(t *testing.T) {
	t.Parallel()
	s := startWithSSO(t, withOpenSignUp)
	mine := webtest.Fields{"workspace": {"Mine"}}
	unverified := ssotest.Person{Subject: "ada", Token: jwt.MapClaims{"email": "ada@acme.example"}}

	s.signInAs(adaAtProvider).Expect(http.StatusUnauthorized, notLinked)
	s.as(unverified, s.browser().Get("/sign-up"), mine).Expect(http.StatusForbidden, "has not verified")
	unnamed := s.browser().Get("/sign-up").Submit(viaProvider, nil)
	if unnamed.FieldError("workspace") == "" {
		t.Fatalf("a workspace with no name was taken: %s", unnamed.Text("main"))
	}
	s.as(ssotest.Verified("ada", "\x00", "Ada@acme.example"), unnamed, mine).Expect(http.StatusOK, "Welcome to Mine.", "ada@acme.example")

	// The errand's cookie outlives the setting.
	closed := ssoServer{servertest.Start(t, trusting(s.provider)), t, s.provider}
	b := s.browser()
	answer := s.callbackAfter(b, func() *webtest.Page { return s.as(adaAtProvider, b.Get("/sign-up"), mine) })
	b.Get(strings.Replace(answer, s.URL, closed.URL, 1)).Expect(http.StatusForbidden, "Sign-up is closed")
}

func TestAResetShutsOutWhoeverTookTheAddress(t *testing.T) {
	t.Parallel()
	s := startWithSSO(t)
	squatter, b := ssotest.Person{Subject: "eve", Info: jwt.MapClaims{"sub": "eve"}}, s.browser()
	s.as(squatter, b.Get(s.invitation(s.Workspace("acme"), "ada@acme.example")), nil).Expect(http.StatusOK, "Welcome")

	s.browser().Get(s.resetLink("ada@acme.example")).Submit("Set password", webtest.Fields{"password": {servertest.Password}}).Expect(http.StatusOK)

	expectAt(t, b.Get("/"), "/sign-in")
	s.signInAs(squatter).Expect(http.StatusUnauthorized, notLinked)
}

func TestWithPasswordsOff(t *testing.T) {
	t.Parallel()
	before := servertest.Start(t)
	owner := before.Workspace("acme")
	member := before.Member(owner, access.MemberRole)
	signedIn := browserOf(t, before, member)
	s := startWithSSO(t, withoutPasswords, withOpenSignUp, func(c *server.Config) { c.DatabaseURL = before.Config.DatabaseURL })
	reset, b := s.resetLink(owner.Email), s.browser()

	fields := webtest.Fields{"name": {"Ada"}, "workspace": {"Mine"}, "email": {owner.Email}, "password": {owner.Password}}
	for _, path := range []string{"/sign-in", "/sign-up", reset, s.invitation(owner, "ada@acme.example")} {
		if b.Get(path).Expect(http.StatusOK, viaProvider).Find("[type=password]").Length() > 0 {
			t.Errorf("%s asks for a password", path)
		}
		b.Post(path, fields).Expect(http.StatusForbidden, "switched off")
	}

	s.as(adaAtProvider, b.Get(reset), nil).Expect(http.StatusOK, "Single sign-on is linked", owner.Email)
	b.Get(reset).Expect(http.StatusNotFound)
	expectAt(t, s.signInAs(adaAtProvider), "/w/acme")
	webtest.NewBrowser(t, before.URL).Post("/sign-in", credentialsOf(owner)).Expect(http.StatusUnauthorized)

	// Someone who is still signed in can link, but not go back.
	b = s.browser()
	b.Client.Jar = signedIn.Client.Jar
	s.link(b, ssotest.Verified("bob", "Bob", member.Email)).Expect(http.StatusOK, "your only way in")
	b.Post("/account/sso/unlink", webtest.Fields{"current": {member.Password}}).Expect(http.StatusConflict)
}

func TestAProviderThatIsDownStopsNothingElse(t *testing.T) {
	t.Parallel()
	provider := ssotest.Start(t)
	provider.Down.Store(true)
	s := ssoServer{servertest.Start(t, trusting(provider)), t, provider}
	b := browserOf(t, s.Server, s.Workspace("acme"))
	const wanted = "/w/acme/keys"

	visitor := s.browser()
	form := visitor.Get(wanted).Submit(viaProvider, nil).Expect(http.StatusBadGateway, "no usable answer from Acme ID").Follow("Go back")
	if !strings.Contains(s.Logs(), "discover the provider: 503") {
		t.Error("the log does not give the cause")
	}

	provider.Down.Store(false)
	s.link(b, adaAtProvider).Expect(http.StatusOK, "is linked")
	answer, _ := url.Parse(s.callbackAfter(visitor, func() *webtest.Page { return s.as(adaAtProvider, form, nil) }))
	answer.RawQuery = url.Values{"state": answer.Query()["state"], "error": {"access_denied"}}.Encode()
	form = visitor.Get(answer.String()).Expect(http.StatusForbidden, "was cancelled").Follow("Go back")
	expectAt(t, s.as(adaAtProvider, form, nil), wanted)
}

func TestSettingUpThroughTheProvider(t *testing.T) {
	t.Parallel()
	s := startWithSSO(t, withoutPasswords)
	link, err := s.SetUpLink(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	acme := webtest.Fields{"workspace": {"Acme"}}
	s.as(ssotest.Person{Subject: "x", Info: jwt.MapClaims{"sub": "x"}}, s.browser().Get(link), acme).Expect(http.StatusUnprocessableEntity, "no email address")
	s.as(adaAtProvider, s.browser().Get(link), acme).Expect(http.StatusOK, "Welcome to Acme.")
	s.browser().Post(link+"/sso", acme).Expect(http.StatusNotFound)
}
