package web_test

import (
	"net/http"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

const membersPath = "/w/acme/members"

func memberPath(user servertest.User, action string) string {
	return membersPath + "/" + user.Member.ID.String() + "/" + action
}

// valuesOf returns the values of the controls that match selector.
func valuesOf(page *webtest.Page, selector string) []string {
	var values []string
	for _, control := range page.Find(selector).EachIter() {
		values = append(values, control.AttrOr("value", ""))
	}
	return values
}

func TestInvitationFromFormToMember(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b := browserOf(t, s, owner)
	invite := func(email string) *webtest.Page {
		return b.Get(membersPath).Follow("Invite").Submit("Create invitation", webtest.Fields{"email": {email}, "role": {access.ViewerRole}})
	}

	refused := invite(owner.Email)
	if got := refused.FieldError("email"); got != owner.Email+" is already a member." {
		t.Errorf("beside the address: %q", got)
	}
	expectList(t, "the kept input", valuesOf(refused, "[name=email], [name=role][checked]"), owner.Email, access.ViewerRole)

	replaced := invite("kim@acme.example").Text(".code pre")
	link := invite("Kim@Acme.example").Expect(http.StatusOK, "shown only now").Text(".code pre")
	withdrawn := invite("lee@acme.example").Text(".code pre")
	b.Get(membersPath).Within("tr", "lee@acme.example").Submit("Withdraw invitation", nil).Expect(http.StatusOK, "The invitation is withdrawn.")

	guest := webtest.NewBrowser(t, s.URL)
	guest.Get(replaced).Expect(http.StatusNotFound)
	guest.Get(withdrawn).Expect(http.StatusNotFound)
	guest.Post(link, webtest.Fields{"name": {"Kim <b>Sample"}, "password": {servertest.Password}}).Expect(http.StatusOK)

	page := b.Get(membersPath)
	expectTexts(t, page.Within("tr", "Kim <b>Sample"), ".badge", "Viewer")
	expectTexts(t, page, "main .card > header h2")
}

func TestARoleChangeHoldsFromTheNextRequest(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	admin := s.Member(owner, access.AdminRole)
	theirs, key := browserOf(t, s, admin), s.Key(admin, access.WorkspaceRead, access.WorkspaceDelete)
	theirs.Get("/w/acme/roles").Expect(http.StatusOK)
	expectTools(t, s, key.Token, "search", "query", "read", "delete")

	page := browserOf(t, s, owner).Get(membersPath).Within("tr", admin.Email).Follow("Change role").Submit("Save role", webtest.Fields{"role": {access.ViewerRole}})

	expectTexts(t, page.Expect(http.StatusOK, "The role is changed.").Within("tr", admin.Email), ".badge", "Viewer")
	theirs.Get("/w/acme/roles").Expect(http.StatusForbidden)
	expectTools(t, s, key.Token, "search", "query", "read")
}

func TestTheLastOwnerStays(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	heir := s.Member(owner, access.MemberRole)
	b := browserOf(t, s, owner)

	row := b.Get(membersPath).Within("tr", owner.Email)
	expectTexts(t, row, ".actions", "The only owner")
	b.Get(memberPath(owner, "remove")).Expect(http.StatusConflict, "the only owner")
	b.Post(memberPath(owner, "remove"), nil).Expect(http.StatusConflict, "the only owner")
	b.Post(memberPath(owner, "role"), webtest.Fields{"role": {access.AdminRole}}).Expect(http.StatusConflict, "the only owner")

	b.Get(membersPath).Within("tr", heir.Email).Follow("Change role").Submit("Save role", webtest.Fields{"role": {access.OwnerRole}}).
		Within("tr", owner.Email).Follow("Leave").Submit("Leave workspace", nil).Expect(http.StatusOK, "You have left acme.")
	b.Get(membersPath).Expect(http.StatusNotFound)
}

func TestNobodyGrantsMoreThanTheyHold(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	role := s.Role(owner, access.Rights{Everywhere: []access.Action{access.Read}, Permissions: []access.Permission{access.ReadPeople, access.ManageMembers}})
	manager, viewer, member := s.Member(owner, role), s.Member(owner, access.ViewerRole), s.Member(owner, access.MemberRole)
	b := browserOf(t, s, manager)

	// The usual default is beyond this manager, and the form must still start with a role that can be sent.
	form := b.Get(membersPath).Follow("Invite")
	expectList(t, "the roles offered", valuesOf(form, "[name=role]"), access.ViewerRole, role)
	form.Submit("Create invitation", webtest.Fields{"email": {"kim@acme.example"}}).Expect(http.StatusOK, "can join as Viewer")

	if got := form.Submit("Create invitation", webtest.Fields{"email": {"kim@acme.example"}, "role": nil}).Text(".field-error"); got != "Choose a role." {
		t.Errorf("beside the roles: %q", got)
	}

	page := b.Get(membersPath)
	expectTexts(t, page.Within("tr", member.Email), ".actions a, .actions button")
	more := webtest.Fields{"role": {access.MemberRole}, "email": {"lee@acme.example"}, "name": {"Sync"}}
	for _, path := range []string{
		membersPath + "/invite", membersPath + "/service", memberPath(viewer, "role"), memberPath(manager, "role"), memberPath(member, "remove"),
	} {
		b.Post(path, more).Expect(http.StatusForbidden)
	}
	expectTexts(t, b.Get(membersPath), "tbody .badge", page.Texts("tbody .badge")...)
}

func TestMembersPageWithoutTheRightToManage(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	invitationTo(t, s, owner, "kim@acme.example")
	member, outsider := s.Member(owner, access.MemberRole), s.Member(owner, s.Role(owner, access.Rights{}))

	b := browserOf(t, s, member)
	page := b.Get(membersPath)
	expectTexts(t, page, "tbody th .hint:last-child", member.Email, outsider.Email, owner.Email)
	expectTexts(t, page, "main .button", "Leave")
	for _, path := range []string{membersPath + "/invite", membersPath + "/service", memberPath(outsider, "remove")} {
		b.Get(path).Expect(http.StatusForbidden)
		b.Post(path, webtest.Fields{"role": {access.ViewerRole}, "email": {"lee@acme.example"}, "name": {"Sync"}}).Expect(http.StatusForbidden)
	}
	expectTexts(t, browserOf(t, s, outsider).Get(membersPath), "tbody th .hint:last-child", outsider.Email)
}

func TestRemovalEndsWhatItShowsAndSparesServiceMembers(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	admin := s.Member(owner, access.AdminRole)
	theirs, own, invitation := browserOf(t, s, admin), s.Key(admin, access.WorkspaceRead), invitationTo(t, s, admin, "kim@acme.example")

	form := theirs.Get(membersPath).Follow("Add service member")
	expectList(t, "a service member's roles", valuesOf(form, "[name=role]"), access.AdminRole, access.MemberRole, access.ViewerRole)
	robot := form.Submit("Add service member", webtest.Fields{"name": {"Nightly sync"}}).Within("tr", "Nightly sync").Follow("New key").
		Submit("Create key", webtest.Fields{"name": {"Warehouse"}}).Expect(http.StatusOK, "Acts as Nightly sync").Text(secretText)

	b := browserOf(t, s, owner)
	page := b.Get(membersPath).Within("tr", admin.Email).Follow("Remove")
	expectTexts(t, page, "#ends strong", "Access to acme", own.Name, "kim@acme.example")
	expectTexts(t, page, "#stays strong", "Warehouse")
	expectTools(t, s, own.Token, "search", "query", "read")

	page.Submit("Remove member", nil).Expect(http.StatusOK, "The member is removed")
	theirs.Get("/w/acme").Expect(http.StatusNotFound)
	webtest.NewBrowser(t, s.URL).Get(invitation).Expect(http.StatusNotFound)
	expectUnauthorised(t, s, own.Token)
	expectTools(t, s, robot, "search", "query", "read")
	expectTexts(t, b.Get(keysPath), ".ended-keys td .hint", "As "+admin.Member.Name)

	b.Get(membersPath).Within("tr", "Nightly sync").Follow("Remove").Submit("Remove member", nil)
	expectUnauthorised(t, s, robot)
}
