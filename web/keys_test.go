package web_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

const (
	keysPath     = "/w/acme/keys"
	secretText   = "#secret pre"
	previewTools = "#key-preview li code"
)

func expectList(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: %q, want %q", what, got, want)
	}
}

func expectTools(t *testing.T, s *servertest.Server, token string, want ...string) {
	t.Helper()
	expectList(t, "the key's tools", mcptest.New(t, s.URL+mcp.Path, token).Names(), want...)
}

func expectUnauthorised(t *testing.T, s *servertest.Server, token string) {
	t.Helper()
	if got := mcptest.New(t, s.URL+mcp.Path, token).Request("tools/list", nil).Status; got != http.StatusUnauthorized {
		t.Errorf("the key gets %d, want 401", got)
	}
}

func TestAKeySeesTheToolsOfItsPreview(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b := browserOf(t, s, owner)
	all := []string{"mcp:read", "mcp:write", "mcp:delete"}
	for _, tc := range []struct {
		choices webtest.Fields
		want    []string
	}{
		{webtest.Fields{}, []string{"search", "query", "read"}},
		{webtest.Fields{"scopes": {"mcp:write"}}, []string{"write", "edit_content", "organize", "propose_memory"}},
		{webtest.Fields{"scopes": all}, []string{"search", "query", "read", "write", "edit_content", "organize", "delete", "propose_memory"}},
		{webtest.Fields{"scopes": all, "role": {access.ViewerRole}}, []string{"search", "query", "read"}},
	} {
		preview := b.Get(keysPath).Follow("New key").Submit("Update preview", tc.choices)
		expectTexts(t, preview, previewTools, tc.want...)
		made := preview.Submit("Create key", webtest.Fields{"name": {"Laptop"}})
		expectTexts(t, made, "#tools code", tc.want...)
		expectTools(t, s, made.Text(secretText), tc.want...)
	}
}

func TestAKeyIsShownOnceWithEachClientsSetUp(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	b := browserOf(t, s, s.Workspace("acme"))

	form := b.Get(keysPath).Expect(http.StatusOK, "No active keys").Follow("New key")
	expectList(t, "the default lifetime", valuesOf(form, "[name=lifetime] [selected]"), "90")
	form = form.Submit("Create key", webtest.Fields{"name": {"<b>Laptop"}, "scopes": nil, "lifetime": {"never"}})
	if got := form.Text(".field-error"); got != "Choose at least one scope." {
		t.Errorf("beside the scopes: %q", got)
	}
	made := form.Submit("Create key", webtest.Fields{"scopes": {"mcp:read"}}).
		Expect(http.StatusOK, "<b>Laptop", "Expires Never", "Claude Code", "Cursor", "VS Code", "Codex")
	token := made.Text(secretText)
	if got := made.Header.Get("Cache-Control"); got != "no-store" {
		t.Errorf("the page with the key has Cache-Control %q", got)
	}

	setUps := made.Texts(".card pre")
	for _, setUp := range setUps {
		if !strings.Contains(setUp, s.URL+mcp.Path) || !strings.Contains(setUp, "Bearer "+token) {
			t.Errorf("a set-up lacks the address or the key: %s", setUp)
		}
		if strings.HasPrefix(setUp, "{") && json.Unmarshal([]byte(setUp), new(any)) != nil {
			t.Errorf("a set-up is not JSON: %s", setUp)
		}
	}
	if len(setUps) != 5 {
		t.Errorf("%d set-ups, want those of four clients and one for any other", len(setUps))
	}

	reloaded := form.Submit("Create key", webtest.Fields{"scopes": {"mcp:read"}}).Expect(http.StatusConflict, "shown only once")
	list := b.Get(keysPath)
	expectTexts(t, list, "tbody th", "<b>Laptop pstn_key_…"+token[len(token)-4:])
	if strings.Contains(reloaded.Body+list.Body+s.Logs(), token) {
		t.Error("the key is shown again, or logged")
	}

	expectTexts(t, list, "[data-label='Last used']", "never")
	expectTools(t, s, token, "search", "query", "read")
	expectTexts(t, b.Get(keysPath), "[data-label='Last used']", "just now")
}

func TestRotationOverlapsUntilItIsStopped(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b, first := browserOf(t, s, owner), s.Key(owner, access.WorkspaceDelete).Token

	rotation := b.Get(keysPath).Follow("Rotate")
	second := rotation.Submit("Rotate key", nil).Expect(http.StatusOK, "Old key stops").Text(secretText)
	rotation.Submit("Rotate key", webtest.Fields{"overlap": {"0"}}).Expect(http.StatusConflict, "has been rotated since")
	expectTools(t, s, first, "delete")
	expectTools(t, s, second, "delete")

	list := b.Get(keysPath).Within(".overlap", first[len(first)-4:]).Submit("Stop old key", nil)
	expectTexts(t, list, ".overlap")
	expectUnauthorised(t, s, first)
	expectTools(t, s, second, "delete")

	third := list.Follow("Rotate").Submit("Rotate key", webtest.Fields{"overlap": {"0"}, "lifetime": {"never"}}).Expect(http.StatusOK, "Expires Never").Text(secretText)
	expectUnauthorised(t, s, second)
	expectTools(t, s, third, "delete")

	b.Get(keysPath).Submit("Revoke key", nil).Expect(http.StatusOK, "No active keys", "1 revoked or expired key")
	expectUnauthorised(t, s, third)
}

func TestAdminsRevokeButNeverHoldAnothersKey(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	member := s.Member(owner, access.MemberRole)
	owners, members := s.Key(owner, access.WorkspaceDelete), s.Key(member, access.WorkspaceRead)

	theirs := browserOf(t, s, member)
	expectTexts(t, theirs.Get(keysPath), "tbody th .hint", members.Hint())
	for _, action := range []string{"rotate", "end-overlap", "revoke"} {
		theirs.Post(keysPath+"/"+owners.ID.String()+"/"+action, webtest.Fields{"overlap": {"0"}}).Expect(http.StatusNotFound)
	}
	expectTools(t, s, owners.Token, "delete")

	b := browserOf(t, s, owner)
	b.Post(keysPath+"/new", webtest.Fields{"name": {"Theirs"}, "scopes": {"mcp:read"}, "member": {member.Member.ID.String()}}).Expect(http.StatusForbidden)
	b.Get(keysPath + "/" + members.ID.String() + "/rotate").Expect(http.StatusForbidden)
	b.Post(keysPath+"/"+members.ID.String()+"/rotate", webtest.Fields{"overlap": {"0"}}).Expect(http.StatusForbidden)
	row := b.Get(keysPath).Within("tr", members.Hint())
	expectTexts(t, row, ".actions > .row > button", "Revoke")
	row.Submit("Revoke key", nil)
	expectUnauthorised(t, s, members.Token)
}
