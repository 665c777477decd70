package web_test

import (
	"net/http"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

const appsPath = "/w/acme/apps"

var (
	publishedApp  = credential.Client{ID: "https://editor.example/client.json", Name: "Editor", RedirectURI: "http://127.0.0.1:4711/callback"}
	registeredApp = credential.Client{ID: "registered", Name: "<b>Notes</b>", RedirectURI: "https://notes.example/back"}
)

// connect gives user a connection to client without the round of consent, and returns its page and a token.
func connect(t *testing.T, s *servertest.Server, user servertest.User, client credential.Client, level access.Level, more ...access.Scope) (path, token string) {
	t.Helper()
	id, token := tenanttest.New(t, s.DB, nil).Connect(user.Principal, client, credential.Grant{Level: level, Scopes: append(access.WorkspaceTools.Scopes(), more...)})
	return appsPath + "/" + id.String(), token
}

func TestAMemberChangesAndRevokesTheirApp(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b := browserOf(t, s, owner)
	b.Get("/").Follow("Connected apps").Expect(http.StatusOK, "No connected apps", s.MCPURL())
	path, token := connect(t, s, owner, publishedApp, access.LevelRead)
	b.Get(appsPath).Expect(http.StatusOK, "Editor Published by editor.example Returns to localhost Read Records: read never")

	form := b.Get(appsPath).Follow("Change")
	expectTexts(t, form.Submit("Update preview", webtest.Fields{"level": {"full"}}), "#grant-preview li code", "search", "query", "read", "write", "edit_content", "organize", "delete", "propose_memory")
	expectTools(t, s, token, "search", "query", "read")

	refusal := form.Submit("Save changes", webtest.Fields{"level": {"write"}, "toolsets": {}}).Expect(http.StatusUnprocessableEntity)
	if refusal.FieldError("scopes") == "" || !refusal.Find("[value=write]").Is("[checked]") {
		t.Errorf("the refused form says: %s", refusal.Text("#grant"))
	}
	list := form.Submit("Save changes", webtest.Fields{"level": {"full"}, "scopes": {"mcp:read", "mcp:delete"}})
	list.Expect(http.StatusOK, "Saved.", "Full Records: read and delete just now")
	expectTools(t, s, token, "search", "query", "read", "delete")

	// The first form is out of date by now, and comes back with what holds.
	current := form.Submit("Save changes", webtest.Fields{"level": {"write"}}).Expect(http.StatusConflict, "after you opened the page")
	current.Submit("Save changes", webtest.Fields{"role": {"viewer"}}).Expect(http.StatusOK, "Full Records: read and delete · narrowed to Viewer")
	expectTools(t, s, token, "search", "query", "read")

	list.Follow("Activity").Expect(http.StatusOK, "Editor")
	list.Submit("Revoke access", nil).Expect(http.StatusOK, "Ended just now Revoked by owner.")
	expectUnauthorised(t, s, token)
	expectTexts(t, b.Get(path).Expect(http.StatusOK, "Revoked by owner."), "main button")
	current.Submit("Save changes", nil).Expect(http.StatusConflict, "has ended")
}

func TestAdminsSeeEveryAppButOnlyNarrowAPersonalOne(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	member := s.Member(owner, access.MemberRole)
	ownersApp, _ := connect(t, s, owner, publishedApp, access.LevelFull)
	path, token := connect(t, s, member, registeredApp, access.LevelWrite, access.GmailRead)
	admin, theirs := browserOf(t, s, owner), browserOf(t, s, member)

	expectTexts(t, theirs.Get(appsPath+"?of=everyone"), ".apps th a", "<b>Notes</b>")
	theirs.Get(ownersApp).Expect(http.StatusNotFound)
	theirs.Post(ownersApp+"/revoke", nil).Expect(http.StatusNotFound)
	expectTexts(t, admin.Get(appsPath), ".apps th a", "Editor")
	everyone := admin.Get(appsPath).Follow("Everyone's").Expect(http.StatusOK, "Unverified name As member1 · Returns to notes.example")
	expectTexts(t, everyone, ".apps th a", "<b>Notes</b>", "Editor")
	expectTexts(t, admin.Get(appsPath+"?of=everyone&q=member1"), ".apps th a", "<b>Notes</b>")

	form := admin.Get(path).Expect(http.StatusOK, "you can only narrow or revoke it")
	expectTexts(t, form, ".levels label:has([disabled]) > span", "Full "+form.Text("label:has([value=full]) .hint"))
	if got := form.Submit("Save changes", webtest.Fields{"level": {"full"}}).Expect(http.StatusForbidden).FieldError("level"); got == "" {
		t.Error("raising the level shows no error beside it")
	}
	form.Submit("Save changes", webtest.Fields{"level": {"read"}}).Expect(http.StatusOK, "Read Records: read · Gmail: read")
	expectTools(t, s, token, "search", "query", "read", "gmail_connect", "gmail_status", "gmail_list_inbox", "gmail_get_thread", "gmail_get_attachment",
		"gmail_curate_inbox", "inbox_get_curation", "inbox_search", "gmail_get_draft", "gmail_list_drafts")

	removal := admin.Get("/w/acme/members/"+member.Member.ID.String()+"/remove").Expect(http.StatusOK, "<b>Notes</b> Connected app")
	removal.Submit("Remove member", nil)
	expectUnauthorised(t, s, token)
	admin.Get(path).Expect(http.StatusOK, "It ended with the membership of member1.")
}

func TestAnEndedAppSaysWhy(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b, f := browserOf(t, s, owner), tenanttest.New(t, s.DB, nil)
	grant := credential.Grant{Level: access.LevelRead, Scopes: access.WorkspaceTools.Scopes()}
	for why, text := range map[credential.Reason]string{
		credential.SignedOut:     "The app disconnected itself.",
		credential.RefreshReused: "An old refresh token was used again.",
		credential.CodeReplayed:  "code was used twice",
	} {
		id, _ := f.Connect(owner.Principal, publishedApp, grant)
		if err := s.DB.Tenant(t.Context(), owner.Workspace.ID, func(tx *db.Tx) error { return credential.Disconnect(tx, id, why) }); err != nil {
			t.Fatal(err)
		}
		b.Get(appsPath+"/"+id.String()).Expect(http.StatusOK, text)
	}
	_, token := f.Connect(owner.Principal, publishedApp, grant)
	expectTools(t, s, token, "search", "query", "read")
	f.Connect(owner.Principal, registeredApp, grant)
	f.Exec(`UPDATE credentials SET expires_at = now()`)
	b.Get(appsPath).Expect(http.StatusOK, "Lapsed just now The app did not renew it for 30 days.", "The app never used it.")
}

func TestAKeyIsReLevelledInPlace(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	key := s.Key(s.Member(owner, access.MemberRole), access.WorkspaceRead, access.WorkspaceWrite)
	list := browserOf(t, s, owner).Get(keysPath).Follow("Change").Submit("Save changes", webtest.Fields{"level": {"read"}})
	expectTexts(t, list.Expect(http.StatusOK, "Saved."), "tbody.keys td > span[title]", "Records: read")
	expectTools(t, s, key.Token, "search", "query", "read")
}
