package web_test

import (
	"net/http"
	"testing"

	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

const anotherPassword = "another long password"

func TestRenameYourself(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	page := browserOf(t, s, s.Workspace("acme")).Get("/").Follow("Account").
		Submit("Save name", webtest.Fields{"name": {"  "}}).Expect(http.StatusUnprocessableEntity)
	if page.FieldError("name") == "" {
		t.Error("an empty name has no error beside it")
	}
	page = page.Submit("Save name", webtest.Fields{"name": {"Ada Sample"}}).Expect(http.StatusOK, "Your name is saved.")
	if got := page.Text("[popovertarget=user-menu]"); got != "Ada Sample" {
		t.Errorf("the sidebar names %q", got)
	}
}

func TestChangingAPasswordSignsOutOtherBrowsers(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b, other := browserOf(t, s, owner), browserOf(t, s, owner)

	page := b.Get("/account").Submit("Change password", webtest.Fields{"current": {"a guess"}, "password": {anotherPassword}})
	if got := page.FieldError("current"); got != "This is not your current password." {
		t.Errorf("the error is %q", got)
	}
	expectAt(t, other.Get("/"), "/w/acme")

	page.Submit("Change password", webtest.Fields{"current": {owner.Password}, "password": {anotherPassword}}).Expect(http.StatusOK, "Your password is changed")
	expectAt(t, b.Get("/"), "/w/acme")
	other.Get("/").Submit("Sign in", credentialsOf(owner)).Expect(http.StatusUnauthorized)
	other.SignIn(owner.Email, anotherPassword)
}

func TestResetLinkWorksOnce(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	token, err := s.Accounts.Operator().IssueReset(t.Context(), owner.Email)
	if err != nil {
		t.Fatal(err)
	}
	b, other := webtest.NewBrowser(t, s.URL), browserOf(t, s, owner)

	form := b.Get(s.ResetLink(token)).Expect(http.StatusOK, owner.Email).
		Submit("Set password", webtest.Fields{"password": {"short"}}).Expect(http.StatusUnprocessableEntity, "at least 12")
	expectAt(t, form.Submit("Set password", webtest.Fields{"password": {anotherPassword}}).Expect(http.StatusOK, "Your password is changed"), "/w/acme")

	form.Submit("Set password", webtest.Fields{"password": {"yet another password"}}).Expect(http.StatusNotFound, "has been used")
	expectAt(t, other.Get("/"), "/sign-in")
	other.SignIn(owner.Email, anotherPassword)
}
