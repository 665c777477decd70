package web_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func expectTexts(t *testing.T, page *webtest.Page, selector string, want ...string) {
	t.Helper()
	if got := page.Texts(selector); len(got)+len(want) > 0 && !cmp.Equal(got, want) {
		t.Errorf("%s on %s (-want +got):\n%s", selector, page.URL.RequestURI(), cmp.Diff(want, got))
	}
}

// loner returns a user who is in no workspace.
func loner(t *testing.T, s *servertest.Server) servertest.User {
	t.Helper()
	user, err := s.Accounts.Operator().CreateUser(t.Context(), account.NewUser{Name: "Lou Sample", Email: "lou@initech.example", Password: servertest.Password})
	if err != nil {
		t.Fatal(err)
	}
	return servertest.User{Email: user.Email, Password: servertest.Password}
}

func TestCreateAndSwitchWorkspaces(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Workspace("globex")
	b := browserOf(t, s, s.Workspace("acme"))

	page := b.Get("/").Follow("New workspace").Submit("Create workspace", webtest.Fields{"workspace": {"Zenith"}, "slug": {"globex"}}).Expect(http.StatusConflict)
	if page.FieldError("slug") == "" {
		t.Error("a taken short name has no error beside it")
	}
	page = page.Submit("Create workspace", webtest.Fields{"slug": {""}})
	expectTexts(t, page, "#workspace-menu a", "acme", "Zenith", "New workspace")
	expectAt(t, b.Get("/"), "/w/zenith")
	page.Follow("acme")
	expectAt(t, b.Get("/"), "/w/acme")
}

func TestAUserWithoutAWorkspace(t *testing.T) {
	t.Parallel()
	closed := servertest.Start(t)
	b := browserOf(t, closed, loner(t, closed))
	page := b.Get("/").Expect(http.StatusOK, "ask its admin to invite lou@initech.example")
	expectTexts(t, page, ".button", "Account", "Sign out")
	page.Follow("Account").Expect(http.StatusOK, "Change password")
	b.Post("/workspaces/new", webtest.Fields{"workspace": {"Initech"}}).Expect(http.StatusForbidden, "only the owner")

	open := servertest.Start(t, withOpenSignUp)
	page = browserOf(t, open, loner(t, open)).Get("/").Follow("Create a workspace").Submit("Create workspace", webtest.Fields{"workspace": {"Initech"}})
	expectAt(t, page, "/w/initech")
}

func TestSidebarFollowsRightsFromTheNextRequest(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	member := s.Member(owner, access.AdminRole)
	b := browserOf(t, s, member)
	work := []string{"Home", "Approvals", "Memory", "Tasks", "Calendar", "Chat", "Calls", "Teams", "Signatures"}
	own := []string{"Connected apps", "API keys", "Mailboxes", "Webhooks", "Activity", "History"}
	expectTexts(t, b.Get("/"), "#sidebar nav a", slices.Concat(work, []string{"Contacts", "Companies", "Deals"}, own, []string{"Members", "Roles", "Schema", "Policy", "Storage"})...)

	dealsOnly := s.Role(owner, access.Rights{Objects: map[string][]access.Action{"deals": {access.Read}}})
	if err := s.Accounts.ChangeRole(t.Context(), owner.Principal, member.Member.ID, dealsOnly); err != nil {
		t.Fatal(err)
	}
	page := b.Get("/")
	expectTexts(t, page, "#sidebar nav a", slices.Concat(work, []string{"Deals"}, own)...)
	expectTexts(t, page, "#workspace-menu a", "acme")
	expectTexts(t, page, ".steps h3", "Set your time zone", "Create an API key")
}

func TestHomeCountsRecordsAndSteps(t *testing.T) {
	t.Parallel()
	g := servertest.StartGmail(t)
	s := g.Server
	owner := s.Workspace("acme")
	b := browserOf(t, s, owner)
	expectTexts(t, b.Get("/").Expect(http.StatusOK, s.MCPURL()), ".steps h3", "Bring in your records", "Set your time zone", "Link your Gmail", "Create an API key")

	addRecords(t, s, owner.Principal, "companies", `{"name":"Initech"}`, `{"name":"Hooli"}`)
	s.Key(owner)
	g.Link(owner, "owner@acme.example")
	if err := s.Profiles.Set(t.Context(), owner.Principal, profile.Settings{TimeZone: "Europe/Oslo", Start: "09:00", End: "17:00"}); err != nil {
		t.Fatal(err)
	}
	page := b.Get("/")
	expectTexts(t, page, ".tile", "Contacts 0", "Companies 2", "Deals 0")
	expectTexts(t, page, ".steps h3", "Bring in your records Done", "Set your time zone Done", "Link your Gmail Done", "Create an API key Done")
	expectTexts(t, page, "main .card:first-of-type #endpoint pre", s.MCPURL())
}
