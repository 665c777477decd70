package web_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/policy"
	"github.com/postern-mcp/postern/mcp/tool"
	"github.com/postern-mcp/postern/oauth"
	"github.com/postern-mcp/postern/oauth/oauthtest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

const (
	notesCallback = "https://notes.example/back"
	chosenLevel   = ".levels label:has([checked]) input"
)

// stayingHome makes b stop at a redirect to any other server.
func stayingHome(b *webtest.Browser) *webtest.Browser {
	b.Client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if next.URL.Host != via[0].URL.Host {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return b
}

// wayBack returns where page sends the browser, which must be to the client.
func wayBack(t *testing.T, page *webtest.Page, client oauthtest.Client) string {
	t.Helper()
	address := page.Expect(http.StatusSeeOther).Header.Get("Location")
	if !strings.HasPrefix(address, client.RedirectURI+"?") {
		t.Fatalf("the browser is sent to %q", address)
	}
	return address
}

func expectLevel(t *testing.T, page *webtest.Page, want string) {
	t.Helper()
	if got := page.Find(chosenLevel).AttrOr("value", ""); got != want {
		t.Errorf("the form is at the level %q, want %q", got, want)
	}
}

func connectionsOf(t *testing.T, s *servertest.Server, p access.Principal) []credential.Credential {
	t.Helper()
	page, err := s.Credentials.Page(t.Context(), p, credential.Query{Kind: credential.Connection})
	if err != nil {
		t.Fatal(err)
	}
	return slices.Concat(page.Active, page.Ended)
}

func TestConsentSaysWhoAsksAndGrantsOnlyWhatWasChosen(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	client := oauthtest.Register(t, s.URL, "<b>Notes</b>", notesCallback)
	b := stayingHome(browserOf(t, s, owner))

	expectLevel(t, b.Get(client.AuthorizeURL()), "read")
	page := b.Get(client.AuthorizeURL("scope", "mcp:read mcp:delete")).
		Expect(http.StatusOK, "<b>Notes</b> Unverified name", "Returns to notes.example", owner.Email, "Workspace acme", "can copy whatever it reads")
	expectLevel(t, page, "write")
	expectTexts(t, page, "#grant-preview li code", "search", "query", "read", "write", "edit_content", "organize", "propose_memory")
	expectTexts(t, page, ".notice")
	expectTexts(t, page, ".decision", "Deny", "Allow")
	if page.Header.Get("X-Frame-Options") != "DENY" || !strings.Contains(page.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'") {
		t.Errorf("consent can be framed: %v", page.Header)
	}
	crossOrigin := b.NewRequest(http.MethodGet, client.AuthorizeURL(), "", nil)
	crossOrigin.Header.Set("Origin", "https://notes.example")
	if got := b.Do(crossOrigin).Header.Get("Access-Control-Allow-Origin"); got != "" {
		t.Errorf("consent can be read from %s", got)
	}
	for _, toolset := range page.Find("[name=toolsets]").EachIter() {
		if name := access.Toolset(toolset.AttrOr("value", "")); !slices.ContainsFunc(s.Tools.All(), func(t tool.Tool) bool { return t.Toolset == name }) {
			t.Errorf("%s is offered, but has no tools", name)
		}
	}

	if denied := wayBack(t, page.Submit("Deny", nil), client); !strings.Contains(denied, "error=access_denied") {
		t.Errorf("Deny leads to %s", denied)
	}
	page.Submit("Update preview", webtest.Fields{"role": {"viewer"}}).Expect(http.StatusOK, "This app will see 3 tools")
	if page.Submit("Allow", webtest.Fields{"toolsets": {}}).Expect(http.StatusUnprocessableEntity).FieldError("scopes") == "" {
		t.Error("allowing nothing shows no error beside the toolsets")
	}
	if made := connectionsOf(t, s, owner.Principal); len(made) > 0 {
		t.Fatalf("connected without consent: %+v", made)
	}

	back := wayBack(t, page.Submit("Allow", webtest.Fields{"level": {"full"}, "scopes": {"mcp:read", "mcp:delete"}}), client)
	expectTools(t, s, client.Redeem(back).AccessToken, "search", "query", "read", "delete")

	again := b.Get(client.AuthorizeURL()).Expect(http.StatusOK, "You last connected this app just now", "It had Full")
	expectLevel(t, again, "write")
	expectTexts(t, again, "#grant-preview li code", "search", "query", "read")
}

func TestABadRequestForConsentRedirectsOnlyASignedInBrowserToAKnownClient(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	client := oauthtest.Register(t, s.URL, "Notes", notesCallback)
	b := stayingHome(webtest.NewBrowser(t, s.URL))

	signIn := b.Get(client.AuthorizeURL("code_challenge", "")).Expect(http.StatusOK, "Sign in")
	back := wayBack(t, signIn.Submit("Sign in", credentialsOf(owner)).Submit("Return to the app", nil), client)
	if !strings.Contains(back, "error=invalid_request") {
		t.Errorf("a request without PKCE leads to %s", back)
	}
	for _, change := range [][]string{{"client_id", "unknown"}, {"redirect_uri", "https://elsewhere.example/back"}} {
		if page := b.Get(client.AuthorizeURL(change...)); page.Status/100 != 4 || page.Header.Get("Location") != "" || page.Find(".decision").Length() > 0 {
			t.Errorf("%v: status %d: %s", change, page.Status, page.Text("main"))
		}
	}
}

func TestFlowsInTwoTabsStayApart(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner, other := s.Workspace("acme"), s.Workspace("globex")
	notes := oauthtest.Register(t, s.URL, "Notes", notesCallback)
	local := oauthtest.Register(t, s.URL, "Terminal", "http://localhost:9/callback")
	b := stayingHome(browserOf(t, s, owner))
	b.Get("/workspaces/new").Submit("Create workspace", webtest.Fields{"workspace": {"Initech"}})

	inAcme := b.Get(notes.AuthorizeURL()).Follow("acme")
	inInitech := b.Get(local.AuthorizeURL()).Expect(http.StatusOK, "a program on this device, at localhost")
	b.Get("/w/acme")
	for slug, token := range map[string]string{
		"initech": local.Redeem(wayBack(t, inInitech.Submit("Allow", nil), local)).AccessToken,
		"acme":    notes.Redeem(wayBack(t, inAcme.Submit("Allow", nil), notes)).AccessToken,
	} {
		if p, err := s.Credentials.Authenticate(t.Context(), token); err != nil || p.Workspace.Slug != slug {
			t.Errorf("the token for %s acts in %q (%v)", slug, p.Workspace.Slug, err)
		}
	}

	// Another tab signs out, and then in as someone else.
	b.Post("/sign-out", nil)
	page := inAcme.Submit("Allow", nil).Submit("Sign in", webtest.Fields{"email": {other.Email}, "password": {other.Password}})
	if page.Expect(http.StatusOK, other.Email, "Workspace globex").URL.Path != oauth.AuthorizePath {
		t.Errorf("signing in led to %s", page.URL)
	}
	inAcme.Submit("Allow", nil).Expect(http.StatusConflict, "nothing was granted", other.Email)
	if made := connectionsOf(t, s, other.Principal); len(made) > 0 {
		t.Errorf("a form shown to one user connected another: %+v", made)
	}
}

func TestSingleSignOnReturnsToConsent(t *testing.T) {
	t.Parallel()
	s := startWithSSO(t)
	owner := s.Workspace("acme")
	s.link(browserOf(t, s.Server, owner), adaAtProvider)
	client := oauthtest.Register(t, s.URL, "Notes", notesCallback)
	s.as(adaAtProvider, s.browser().Get(client.AuthorizeURL()), nil).Expect(http.StatusOK, "Connect “Notes”?", owner.Email)
}

func TestSomeoneInNoWorkspaceCanOnlyDeny(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	client := oauthtest.Register(t, s.URL, "Notes", notesCallback)
	page := stayingHome(browserOf(t, s, loner(t, s))).Get(client.AuthorizeURL()).Expect(http.StatusForbidden, "You belong to no workspace")
	expectTexts(t, page, ".decision", "Deny")
	wayBack(t, page.Submit("Deny", nil), client)
}

func TestConsentObeysPolicy(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	member := s.Member(owner, access.MemberRole)
	notes := oauthtest.Register(t, s.URL, "Notes", notesCallback)
	namesake := oauthtest.Register(t, s.URL, "Notes", "https://elsewhere.example/back")
	b := stayingHome(browserOf(t, s, member))
	opened := b.Get(namesake.AuthorizeURL())
	s.SetPolicy(owner, policy.Settings{
		OnlyListed: true, Clients: []string{"notes.example"}, MaxLevel: access.LevelRead, Role: access.ViewerRole, Off: []string{"mcp:delete"},
	})

	expectTexts(t, b.Get(namesake.AuthorizeURL()).Expect(http.StatusForbidden, "does not admit this app"), ".decision", "Deny")
	opened.Submit("Allow", nil).Expect(http.StatusForbidden, "does not admit this app")

	page := b.Get(notes.AuthorizeURL("scope", "mcp:write")).Expect(http.StatusOK, "allows no level above Read", "the role “viewer”", "switches off mcp:delete")
	expectLevel(t, page, "read")
	expectList(t, "disabled", page.Find("#grant [disabled]").Map(func(_ int, s *goquery.Selection) string { return s.AttrOr("value", "") }), "write", "full", "mcp:delete")
	for field, value := range map[string]string{"level": "write", "scopes": "mcp:delete"} {
		if got := page.Submit("Allow", webtest.Fields{field: {value}}).Expect(http.StatusForbidden).FieldError(field); !strings.Contains(got, "policy") {
			t.Errorf("%s beyond policy: %q", field, got)
		}
	}
	expectTools(t, s, notes.Redeem(wayBack(t, page.Submit("Allow", nil), notes)).AccessToken, "search", "query", "read")
	if made := connectionsOf(t, s, member.Principal); len(made) != 1 {
		t.Errorf("there are %d connections, want 1", len(made))
	}
}
