package web_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/static"
	"github.com/postern-mcp/postern/web"
	"github.com/postern-mcp/postern/web/webtest"
)

// The tests in this file walk every route, so they cover a new screen as soon as it is registered.

func TestMain(m *testing.M) { dbtest.Main(m) }

func withOpenSignUp(c *server.Config) { c.OpenSignUp = true }

// browserOf returns a browser in which user is signed in.
func browserOf(t *testing.T, s *servertest.Server, user servertest.User) *webtest.Browser {
	t.Helper()
	b := webtest.NewBrowser(t, s.URL)
	b.SignIn(user.Email, user.Password)
	return b
}

func stopAtRedirects(b *webtest.Browser) *webtest.Browser {
	b.Client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return b
}

type pageRoute struct{ method, path string }

// pageRoutes returns every route but the assets, with its parameters filled in for the workspace acme.
func pageRoutes(t *testing.T, s *servertest.Server) []pageRoute {
	t.Helper()
	e := echo.New()
	if err := (&web.Handler{URL: s.Config.URL, Accounts: s.Accounts}).Mount(e); err != nil {
		t.Fatal(err)
	}
	named, others := strings.NewReplacer(":workspace", "acme", ":object", "contacts"), regexp.MustCompile(`:\w+`)
	var routes []pageRoute
	for _, route := range e.Routes() {
		if route.Method != echo.RouteNotFound && !strings.HasPrefix(route.Path, "/static/") {
			routes = append(routes, pageRoute{route.Method, others.ReplaceAllString(named.Replace(route.Path), db.NewID().String())})
		}
	}
	for _, known := range []pageRoute{{http.MethodPost, "/sign-in"}, {http.MethodGet, "/w/acme/objects/contacts"}} {
		if !slices.Contains(routes, known) {
			t.Fatalf("%v is not among the routes %v", known, routes)
		}
	}
	return routes
}

func (r pageRoute) visit(b *webtest.Browser) *webtest.Page {
	if r.method == http.MethodGet {
		return b.Get(r.path)
	}
	request := b.NewPost(r.path, nil)
	request.Method = r.method
	return b.Do(request)
}

func TestEveryChangeRefusesForgery(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, withOpenSignUp)
	b := browserOf(t, s, s.Workspace("acme"))
	stranger := webtest.NewBrowser(t, s.URL)

	forgeries := map[string]func(path string) *http.Request{
		"another site":     withHeaders(b, "cross-site", "https://evil.example"),
		"a sibling domain": withHeaders(b, "same-site", "https://blog.postern.example"),
		"an old browser":   withHeaders(b, "", "https://evil.example"),
		"a sandboxed page": withHeaders(b, "", "null"),
		"no token": func(path string) *http.Request {
			return b.NewRequest(http.MethodPost, path, echo.MIMEApplicationForm, http.NoBody)
		},
		"another browser's token": func(path string) *http.Request {
			request := stranger.NewPost(path, nil)
			request.Header.Del("Cookie")
			return request
		},
	}
	for _, route := range pageRoutes(t, s) {
		if route.method == http.MethodGet {
			continue
		}
		for name, forge := range forgeries {
			request := forge(route.path)
			request.Method = route.method
			if page := b.Do(request); page.Status != http.StatusForbidden || !strings.Contains(page.Body, "came from another site") {
				t.Errorf("%v from %s: status %d: %s", route, name, page.Status, page.Text("main"))
			}
		}
	}
	// The same request passes without the forgery, even from a client that names no origin.
	b.Do(withHeaders(b, "", "")("/sign-out")).Expect(http.StatusOK, "You are signed out.")
}

func withHeaders(b *webtest.Browser, site, origin string) func(string) *http.Request {
	return func(path string) *http.Request {
		request := b.NewPost(path, nil)
		request.Header.Set("Sec-Fetch-Site", site)
		request.Header.Set("Origin", origin)
		return request
	}
}

func TestEveryWorkspaceRouteIsForMembersOnly(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Workspace("acme")
	outsider := browserOf(t, s, s.Workspace("globex"))
	signedOut := webtest.NewBrowser(t, s.URL)
	nowhere := outsider.Get("/w/nowhere").Expect(http.StatusNotFound)

	for _, route := range pageRoutes(t, s) {
		if !strings.HasPrefix(route.path, "/w/") {
			continue
		}
		if page := route.visit(signedOut); page.URL.Path != "/sign-in" {
			t.Errorf("%v, signed out: ended at %s with status %d", route, page.URL, page.Status)
		}
		if page := route.visit(outsider); page.Status != http.StatusNotFound || page.Body != nowhere.Body {
			t.Errorf("%v, as a non-member: status %d, unlike a missing workspace: %s", route, page.Status, page.Text("body"))
		}
	}
}

func TestEveryPageIsLockedDown(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, withOpenSignUp)
	owner := s.Workspace("acme")
	routes := append(pageRoutes(t, s), pageRoute{http.MethodGet, "/nothing"}, pageRoute{http.MethodGet, "/w/acme/nothing"})

	for _, route := range routes {
		for _, b := range []*webtest.Browser{webtest.NewBrowser(t, s.URL), browserOf(t, s, owner)} {
			page := route.visit(b)
			if page.Status >= http.StatusInternalServerError {
				t.Errorf("%v: status %d", route, page.Status)
			}
			policy := page.Header.Get("Content-Security-Policy")
			if !strings.HasPrefix(policy, "default-src 'none';") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
				t.Errorf("%v: the policy is %q", route, policy)
			}
			for name, want := range map[string]string{"Cache-Control": "no-store", "Referrer-Policy": "same-origin", "X-Content-Type-Options": "nosniff"} {
				if got := page.Header.Get(name); got != want {
					t.Errorf("%v: %s is %q, want %q", route, name, got, want)
				}
			}
			for fault, selector := range map[string]string{
				"inline code":              "script:not([src]), style, [style]",
				"a form without its token": "form[method=post]:not(:haschild([name=csrf_token]))",
			} {
				if page.Find(selector).Length() > 0 {
					t.Errorf("%v has %s", route, fault)
				}
			}
		}
	}
}

func TestEveryRouteRefusesWhatIsNotText(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	b := browserOf(t, s, s.Workspace("acme"))
	for _, bad := range []string{"a\x00b", "a\xffb"} {
		for _, route := range pageRoutes(t, s) {
			route.path += "?q=" + url.QueryEscape(bad)
			route.visit(b).Expect(http.StatusUnprocessableEntity, "not text")
		}
		b.Post("/account/name", webtest.Fields{"name": {bad}}).Expect(http.StatusUnprocessableEntity, "not text")
		b.Get("/w/"+url.PathEscape(bad)).Expect(http.StatusUnprocessableEntity, "not text")
	}
}

func TestAFormPastTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	webtest.NewBrowser(t, s.URL).Get("/").Expect(http.StatusOK, "Open the set-up link")
	s.Workspace("acme")
	webtest.NewBrowser(t, s.URL).Post("/sign-in", webtest.Fields{"email": {strings.Repeat("a", 1<<20)}}).
		Expect(http.StatusRequestEntityTooLarge, "at most 1 MB")
}

func TestOnlyBrowsersGetPages(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	b := webtest.NewBrowser(t, s.URL)
	b.Get("/nothing").Expect(http.StatusNotFound, "There is nothing at this address")
	b.Get("/account/name").Expect(http.StatusMethodNotAllowed, "cannot be opened that way")

	register := b.NewRequest(http.MethodPost, "/register", echo.MIMEApplicationJSON, strings.NewReader("{}"))
	register.Header.Set("Accept", echo.MIMEApplicationJSON)
	for _, page := range []*webtest.Page{
		b.Do(register).Expect(http.StatusNotFound),
		b.Get("/.well-known/nothing").Expect(http.StatusNotFound),
		b.Get("/mcp/nothing").Expect(http.StatusNotFound),
		b.Get("/mcp"),
	} {
		if strings.Contains(page.Header.Get("Content-Type"), "html") || page.Header.Get("Set-Cookie") != "" {
			t.Errorf("%s was answered as a page: %v", page.URL.Path, page.Header)
		}
	}
}

func TestAnOutageSignsNobodyOut(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	b := browserOf(t, s, s.Workspace("acme"))

	restore := s.Outage()
	page := b.Get("/w/acme").Expect(http.StatusServiceUnavailable, "cannot reach its database")
	if page.Header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	restore()
	// Each pooled connection that the outage ended may fail one more request.
	for tries := 0; page.Status == http.StatusServiceUnavailable && tries < 50; tries++ {
		page = b.Get("/w/acme")
	}
	page.Expect(http.StatusOK, "Contacts")
}

func TestOurOwnFaultIsLoggedAndNotShown(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	b := browserOf(t, s, s.Workspace("acme"))
	if err := s.DB.Unscoped(t.Context(), func(tx *db.Tx) error { return tx.Exec(`ALTER TABLE members RENAME TO misplaced`).Error }); err != nil {
		t.Fatal(err)
	}
	const cause = "does not exist"
	if page := b.Get("/w/acme").Expect(http.StatusInternalServerError, "The fault is on our side"); strings.Contains(page.Body, cause) {
		t.Errorf("the page gives the cause: %s", page.Text("main"))
	}
	if !strings.Contains(s.Logs(), cause) {
		t.Error("the log does not give the cause")
	}
}

func TestAssetsAreKeptForGood(t *testing.T) {
	t.Parallel()
	b := webtest.NewBrowser(t, servertest.Start(t).URL)
	for _, asset := range static.All() {
		if got := b.Get(asset.Path).Expect(http.StatusOK).Header.Get("Cache-Control"); !strings.Contains(got, "immutable") {
			t.Errorf("%s: Cache-Control is %q", asset.Path, got)
		}
	}
	b.Get("/static/000000000000/app.css").Expect(http.StatusNotFound)
}
