package web_test

import (
	"net/http"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

const rolesPath = "/w/acme/roles"

// ticked returns the boxes of a form that are ticked, as in "object.deals=read".
func ticked(page *webtest.Page) []string {
	var boxes []string
	for _, box := range page.Find("[type=checkbox][checked]").EachIter() {
		boxes = append(boxes, box.AttrOr("name", "")+"="+box.AttrOr("value", ""))
	}
	return boxes
}

func TestARolesGridDecidesWhatItsMembersSee(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b := browserOf(t, s, owner)

	form := b.Get(rolesPath).Follow("New role").Submit("Create role", webtest.Fields{"name": {"Viewer"}, "object.deals": {"read", "update"}})
	if got := form.FieldError("name"); got != `There is already a role called "viewer".` {
		t.Errorf("beside the name: %q", got)
	}
	form.Submit("Create role", webtest.Fields{"name": {"Sales"}}).Expect(http.StatusOK, "The role Sales is ready")

	seller := s.Member(owner, "Sales")
	theirs, key := browserOf(t, s, seller), s.Key(seller, access.WorkspaceRead, access.WorkspaceDelete)
	expectTexts(t, theirs.Get("/w/acme"), ".tile .truncate", "Deals")
	expectTools(t, s, key.Token, "search", "query", "read")

	form = b.Get(rolesPath).Within("tr", "Sales").Follow("Edit").Expect(http.StatusOK, "for 1 member")
	expectList(t, "the stored rights", ticked(form), "object.deals=read", "object.deals=update")
	form.Submit("Save role", webtest.Fields{"object.deals": nil, "object.contacts": {"read", "delete"}}).Expect(http.StatusOK, "The role is saved.")
	expectTexts(t, theirs.Get("/w/acme"), ".tile .truncate", "Contacts")
	expectTools(t, s, key.Token, "search", "query", "read", "delete")
}

func TestOnlyAnUnusedCustomRoleIsDeleted(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b := browserOf(t, s, owner)

	builtIn := b.Get(rolesPath).Within("tr", "Viewer").Follow("View")
	expectTexts(t, builtIn, "main button, main input:not([disabled])")
	b.Post(builtIn.URL.Path, webtest.Fields{"name": {"Other"}}).Expect(http.StatusConflict, "cannot be changed")
	b.Post(builtIn.URL.Path+"/delete", nil).Expect(http.StatusConflict, "cannot be changed")

	list := builtIn.Follow("Duplicate").Submit("Create role", webtest.Fields{"name": {"Auditor"}})
	key := s.NarrowedKey(owner, "Auditor")
	role := list.Within("tr", "Auditor").Follow("Edit").Expect(http.StatusOK, "for 1 key")
	expectList(t, "the copy's rights", ticked(role), "everywhere=read", "permission=people:read")
	b.Post(role.URL.Path+"/delete", nil).Expect(http.StatusConflict, "is in use")

	b.Get(keysPath).Within("tr", key.Name).Submit("Revoke key", nil)
	b.Get(role.URL.Path).Submit("Delete role", nil).Expect(http.StatusOK, "The role is deleted.")
	b.Get(role.URL.Path).Expect(http.StatusNotFound)
}

func TestARoleHoldsNoMoreThanItsAuthor(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	own := s.Role(owner, access.Rights{Objects: map[string][]access.Action{"deals": {access.Read}}, Permissions: []access.Permission{access.ManageRoles}})
	greater := s.Role(owner, access.Rights{Everywhere: access.Actions()})
	b := browserOf(t, s, s.Member(owner, own))
	list := b.Get(rolesPath)

	form := list.Within("tr", own).Follow("Edit")
	expectList(t, "the boxes offered", valuesOf(form, "[type=checkbox]:not([disabled])"), "read", "roles:manage")
	b.Post(form.URL.Path, webtest.Fields{"name": {own}, "everywhere": {"read"}}).Expect(http.StatusForbidden)
	b.Post(rolesPath+"/new", webtest.Fields{"name": {"More"}, "permission": {"members:manage"}}).Expect(http.StatusForbidden)

	other := list.Within("tr", greater).Follow("View")
	b.Post(other.URL.Path, webtest.Fields{"name": {greater}}).Expect(http.StatusForbidden)
	expectList(t, "a copy of a greater role", ticked(other.Follow("Duplicate")), "object.deals=read")
	expectTexts(t, b.Get(rolesPath), "tbody th", list.Texts("tbody th")...)

	member := browserOf(t, s, s.Member(owner, access.MemberRole))
	for _, path := range []string{rolesPath, rolesPath + "/new", form.URL.Path} {
		member.Get(path).Expect(http.StatusForbidden)
	}
}
