package web_test

import (
	"net/http"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestAResetEndsCredentialsUnlessTheyAreKept(t *testing.T) {
	t.Parallel()
	s := startWithSSO(t)
	owner := s.Workspace("acme")
	second, err := s.Accounts.Operator().CreateWorkspace(t.Context(), account.NewWorkspace{Name: "Globex"}, owner.Email)
	if err != nil {
		t.Fatal(err)
	}
	colleagues := s.Key(s.Member(owner, access.MemberRole), access.WorkspaceRead).Token

	for _, reset := range []func(*webtest.Page, webtest.Fields) *webtest.Page{
		func(page *webtest.Page, fields webtest.Fields) *webtest.Page {
			return s.as(adaAtProvider, page, fields)
		},
		func(page *webtest.Page, fields webtest.Fields) *webtest.Page {
			fields.Set("password", anotherPassword)
			return page.Submit("Set password", fields)
		},
	} {
		key := s.Key(servertest.User{Principal: second.Owner}, access.WorkspaceRead).Token
		_, app := connect(t, s.Server, owner, publishedApp, access.LevelRead)
		open := func() *webtest.Page {
			return s.browser().Get(s.resetLink(owner.Email)).Expect(http.StatusOK, "Keep my 2 API keys and connected apps")
		}

		reset(open(), webtest.Fields{"keep": {"yes"}}).Expect(http.StatusOK, "signed out")
		expectTools(t, s.Server, key, "search", "query", "read")
		expectTools(t, s.Server, app, "search", "query", "read")

		reset(open(), webtest.Fields{}).Expect(http.StatusOK, "signed out")
		expectUnauthorised(t, s.Server, key)
		expectUnauthorised(t, s.Server, app)
	}
	expectTools(t, s.Server, colleagues, "search", "query", "read")
}

func TestAnOwnersFirstLinkSparesTheKeysThatTheOperatorMade(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	founded, err := s.Accounts.Operator().CreateWorkspace(t.Context(), account.NewWorkspace{Name: "Acme"}, "ada@acme.example")
	if err != nil {
		t.Fatal(err)
	}
	key := s.Key(servertest.User{Principal: founded.Owner}, access.WorkspaceRead)
	form := webtest.NewBrowser(t, s.URL).Get(web.ResetPath(founded.ResetToken))
	expectTexts(t, form, ".choice")
	form.Submit("Set password", webtest.Fields{"password": {anotherPassword}}).Expect(http.StatusOK)
	expectTools(t, s, key.Token, "search", "query", "read")
}
