package web_test

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func credentialsOf(user servertest.User) webtest.Fields {
	return webtest.Fields{"email": {user.Email}, "password": {user.Password}}
}

func expectAt(t *testing.T, page *webtest.Page, address string) {
	t.Helper()
	if got := page.URL.RequestURI(); got != address {
		t.Fatalf("ended at %s (status %d), want %s; it says: %s", got, page.Status, address, page.Text("main"))
	}
}

func TestSignInLeadsBackToThePageAskedFor(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	const wanted = "/w/acme/objects/deals?q=big+one"

	page := webtest.NewBrowser(t, s.URL).Get(wanted).Submit("Sign in", webtest.Fields{"email": {owner.Email}, "password": {"not the password"}}).
		Expect(http.StatusUnauthorized, "The email address or the password is wrong.")
	if strings.Contains(page.Body, "not the password") {
		t.Error("the password was written back into the page")
	}
	expectAt(t, page.Submit("Sign in", webtest.Fields{"password": {owner.Password}}), wanted)
}

func TestReturnAddressesAreLocal(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	for _, next := range []string{
		"https://evil.example", "//evil.example", `/\evil.example`, "/\t/evil.example", "///evil.example",
		"javascript:alert(1)", "evil.example", " //evil.example", "/a\r\nSet-Cookie: a=b", "/#\r\nSet-Cookie: a=b",
	} {
		b := webtest.NewBrowser(t, s.URL)
		fields := credentialsOf(owner)
		fields.Set("next", next)
		form := b.Get("/sign-in")
		stopAtRedirects(b)
		for _, page := range []*webtest.Page{
			form.Submit("Sign in", fields),
			b.Get("/sign-in?next=" + url.QueryEscape(next)),
			b.Post("/sign-out", webtest.Fields{"next": {next}}),
		} {
			if got := page.Expect(http.StatusSeeOther).Header.Get("Location"); got != "/" {
				t.Errorf("%s with next=%q goes to %q", page.URL.Path, next, got)
			}
		}
	}
}

func TestSignOutEndsTheSessionItself(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	b, copied := browserOf(t, s, s.Workspace("acme")), webtest.NewBrowser(t, s.URL)
	copied.Client.Jar.SetCookies(s.Config.URL, b.Client.Jar.Cookies(s.Config.URL))
	expectAt(t, copied.Get("/"), "/w/acme")

	b.Get("/").Submit("Sign out", nil).Expect(http.StatusOK, "You are signed out.")
	if page := b.Get("/sign-in"); strings.Contains(page.Body, "You are signed out.") {
		t.Error("the message showed twice")
	}
	expectAt(t, copied.Get("/"), "/sign-in")
}

func TestGuessingIsThrottledWhateverTheHeadersSay(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	regular, guesser := browserOf(t, s, owner), webtest.NewBrowser(t, s.URL)
	regular.Get("/").Submit("Sign out", nil)

	for i := range 10 {
		request := guesser.NewPost("/sign-in", webtest.Fields{"email": {owner.Email}, "password": {"a guess"}})
		request.Header.Set("X-Forwarded-For", "192.0.2."+strconv.Itoa(i))
		guesser.Do(request).Expect(http.StatusUnauthorized)
	}
	guesser.Post("/sign-in", credentialsOf(owner)).Expect(http.StatusTooManyRequests, "Too many attempts")
	expectAt(t, regular.SignIn(owner.Email, owner.Password), "/w/acme")
}

func TestCookiesUnderHTTPS(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(c *server.Config) { c.URL = &url.URL{Scheme: "https", Host: "postern.example"} })
	owner := s.Workspace("acme")
	b := stopAtRedirects(webtest.NewBrowser(t, s.URL))
	b.Client.Jar = nil // this is a proxy's plain connection, over which a jar keeps secure cookies back

	form := b.Get("/sign-in")
	fields := credentialsOf(owner)
	fields.Set("csrf_token", form.Find("[name=csrf_token]").AttrOr("value", ""))
	request := b.NewRequest(http.MethodPost, "/sign-in", "application/x-www-form-urlencoded", strings.NewReader(fields.Encode()))
	request.Header.Set("Cookie", "__Host-postern_csrf="+fields.Get("csrf_token"))
	request.Header.Set("Origin", "https://postern.example")
	request.Header.Del("Sec-Fetch-Site")
	signedIn := b.Do(request).Expect(http.StatusSeeOther)

	lines := append(form.Header.Values("Set-Cookie"), signedIn.Header.Values("Set-Cookie")...)
	if !strings.Contains(strings.Join(lines, " "), "__Host-postern_session=") || signedIn.Header.Get("Strict-Transport-Security") == "" {
		t.Errorf("no session or no HSTS in %v", signedIn.Header)
	}
	for _, line := range lines {
		c, err := http.ParseSetCookie(line)
		if err != nil || !strings.HasPrefix(c.Name, "__Host-") || !c.Secure || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.Path != "/" || c.Domain != "" {
			t.Errorf("Set-Cookie: %s (%v)", line, err)
		}
	}
}
