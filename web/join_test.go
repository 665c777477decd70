package web_test

import (
	"net/http"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web"
	"github.com/postern-mcp/postern/web/webtest"
)

// invitationTo returns the path of a new invitation to owner's workspace.
func invitationTo(t *testing.T, s *servertest.Server, owner servertest.User, email string) string {
	t.Helper()
	_, token, err := s.Accounts.Invite(t.Context(), owner.Principal, email, access.ViewerRole)
	if err != nil {
		t.Fatal(err)
	}
	return web.InvitationPath(token)
}

func TestJoinAsANewUser(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	link := invitationTo(t, s, owner, "new@acme.example")

	// Opened in someone else's browser, it cannot be accepted until they sign out.
	b := browserOf(t, s, s.Workspace("globex"))
	b.Post(link, nil).Expect(http.StatusForbidden, "You are signed in as owner@globex.example")
	page := b.Get(link).Submit("Sign out and continue", nil).Expect(http.StatusOK, "Join acme", "new@acme.example", "viewer").
		Submit("Create account and join", webtest.Fields{"name": {"Nia Sample"}, "password": {"short"}}).Expect(http.StatusUnprocessableEntity).
		Submit("Create account and join", webtest.Fields{"password": {servertest.Password}}).Expect(http.StatusOK, "Welcome to acme.", "Nia Sample")
	expectAt(t, page, "/w/acme")
	b.Get(link).Expect(http.StatusNotFound, "has been used")
}

func TestJoinWithAnExistingAccount(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	guest := s.Workspace("globex")
	b := webtest.NewBrowser(t, s.URL)

	page := b.Get(invitationTo(t, s, s.Workspace("acme"), guest.Email)).
		Submit("Create account and join", webtest.Fields{"name": {"Impostor"}, "password": {anotherPassword}}).
		Expect(http.StatusConflict, "already an account").
		Follow("Sign in to accept").Submit("Sign in", credentialsOf(guest)).
		Submit("Accept invitation", nil)
	expectAt(t, page, "/w/acme")
	expectTexts(t, page, "#workspace-menu .switcher", "acme", "globex")
}
