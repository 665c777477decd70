package web_test

import (
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func founderFields(password string) webtest.Fields {
	return webtest.Fields{"name": {"Ada Sample"}, "email": {"ada@acme.example"}, "password": {password}, "workspace": {"Acme Labs"}}
}

func TestSetUpWorksOnce(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	link, err := s.SetUpLink(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	b, late := webtest.NewBrowser(t, s.URL), webtest.NewBrowser(t, s.URL)
	b.Get("/setup/guess").Expect(http.StatusNotFound)
	lateForm := late.Get(link)

	page := b.Get(link).Submit("Create workspace", founderFields("short")).Expect(http.StatusUnprocessableEntity)
	if got := page.FieldError("password"); got != "Use at least 12 characters." {
		t.Errorf("the password's error is %q", got)
	}
	// The other fields are kept.
	page = page.Submit("Create workspace", webtest.Fields{"password": {servertest.Password}}).Expect(http.StatusOK, "Welcome to Acme Labs.", "Ada Sample")
	expectAt(t, page, "/w/acme-labs")

	lateForm.Submit("Create workspace", founderFields(servertest.Password)).Expect(http.StatusNotFound, "has been used")
	if strings.Contains(s.Logs(), path.Base(link)) {
		t.Error("the link's token is in the log")
	}
}

func TestSignUpExistsOnlyWhenOpen(t *testing.T) {
	t.Parallel()
	closed := servertest.Start(t)
	closed.Workspace("acme")
	b := webtest.NewBrowser(t, closed.URL)
	b.Get("/sign-up").Expect(http.StatusNotFound)
	b.Post("/sign-up", founderFields(servertest.Password)).Expect(http.StatusNotFound)
	if strings.Contains(b.Get("/sign-in").Body, "/sign-up") {
		t.Error("the sign-in page offers a closed sign-up")
	}

	open := servertest.Start(t, withOpenSignUp)
	signUp := func() *webtest.Page {
		return webtest.NewBrowser(t, open.URL).Get("/").Follow("Create an account").Submit("Create account", founderFields(servertest.Password))
	}
	expectAt(t, signUp(), "/w/acme-labs")
	if got := signUp().Expect(http.StatusConflict).FieldError("email"); !strings.Contains(got, "already an account") {
		t.Errorf("the address's error is %q", got)
	}
}
