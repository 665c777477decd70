package account_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

func errOf[T any](_ T, err error) error { return err }

func TestAWorkspaceKeepsAnOwner(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	only := f.Workspace("acme")
	service, err := f.Accounts.AddServiceMember(ctx, only, "Sync", access.AdminRole)
	expect(t, "add a service member", err, "")
	expect(t, "a new service member as owner", errOf(f.Accounts.AddServiceMember(ctx, only, "Boss", access.OwnerRole)), fault.ValueInvalid)
	expect(t, "a service member made owner", f.Accounts.ChangeRole(ctx, only, service.ID, access.OwnerRole), fault.ValueInvalid)
	expect(t, "leave", f.Accounts.Remove(ctx, only, only.Member.ID), fault.Conflict)
	expect(t, "step down", f.Accounts.ChangeRole(ctx, only, only.Member.ID, access.AdminRole), fault.Conflict)
	expect(t, "the operator", f.Accounts.Remove(ctx, access.Operator(only.Workspace), only.Member.ID), fault.Conflict)

	moves := []func(self, other access.Principal) error{
		func(self, _ access.Principal) error { return f.Accounts.Remove(ctx, self, self.Member.ID) },
		func(self, other access.Principal) error { return f.Accounts.Remove(ctx, self, other.Member.ID) },
		func(self, _ access.Principal) error {
			return f.Accounts.ChangeRole(ctx, self, self.Member.ID, access.AdminRole)
		},
		func(self, other access.Principal) error {
			return f.Accounts.ChangeRole(ctx, self, other.Member.ID, access.AdminRole)
		},
	}
	for round, move := range slices.Repeat(moves, 3) {
		a := f.Workspace(fmt.Sprint("round", round))
		b := f.Member(a, access.OwnerRole)
		if got := race(t, func() error { return move(a, b) }, func() error { return move(b, a) }); got != 1 {
			t.Errorf("round %d: %d of two simultaneous moves succeeded, want 1", round, got)
		}
	}
}

func TestNobodyGrantsOrTakesMoreThanTheyHold(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	s := f.Accounts
	owner := f.Workspace("acme")
	reads := access.Rights{Everywhere: []access.Action{access.Read}, Permissions: access.Permissions()}
	deletes := access.Rights{Objects: map[string][]access.Action{"deals": {access.Delete}}}
	own, _ := s.CreateRole(ctx, owner, "Clerk", reads)
	higher, _ := s.CreateRole(ctx, owner, "Cleaner", deletes)
	clerk, admin := f.Member(owner, own.Name), f.Member(owner, access.AdminRole)
	viewer, writer := f.Member(owner, access.ViewerRole), f.Member(owner, access.MemberRole)
	offer, _, _ := s.Invite(ctx, owner, "offer@sample.example", access.AdminRole)
	former := f.Member(owner, access.AdminRole)
	expect(t, "demote", s.ChangeRole(ctx, owner, former.Member.ID, access.ViewerRole), "")
	key := f.Key(owner, access.AllScopes()...)
	f.Member(owner, access.OwnerRole)
	invite := func(p access.Principal, email, role string) error {
		_, _, err := s.Invite(ctx, p, email, role)
		return err
	}
	before := f.Audited(owner)

	for name, err := range map[string]error{
		"promote oneself":              s.ChangeRole(ctx, clerk, clerk.Member.ID, access.MemberRole),
		"promote another":              s.ChangeRole(ctx, clerk, viewer.Member.ID, higher.Name),
		"demote a superior":            s.ChangeRole(ctx, clerk, writer.Member.ID, access.ViewerRole),
		"remove a superior":            s.Remove(ctx, clerk, writer.Member.ID),
		"preview that removal":         errOf(s.PreviewRemoval(ctx, clerk, writer.Member.ID)),
		"widen one's own role":         s.UpdateRole(ctx, clerk, own.ID, own.Name, deletes),
		"empty a higher role":          s.UpdateRole(ctx, clerk, higher.ID, higher.Name, access.Rights{}),
		"delete a higher role":         s.DeleteRole(ctx, clerk, higher.ID),
		"make a higher role":           errOf(s.CreateRole(ctx, clerk, "Higher", deletes)),
		"add a higher service member":  errOf(s.AddServiceMember(ctx, clerk, "Sync", access.MemberRole)),
		"invite to a higher role":      invite(clerk, "new@sample.example", access.MemberRole),
		"withdraw a higher invitation": s.Withdraw(ctx, clerk, offer.ID),
		"replace a higher invitation":  invite(clerk, offer.Email, access.ViewerRole),
		"an admin makes an owner":      s.ChangeRole(ctx, admin, admin.Member.ID, access.OwnerRole),
		"an admin removes an owner":    s.Remove(ctx, admin, owner.Member.ID),
		"an admin invites an owner":    invite(admin, "new@sample.example", access.OwnerRole),
		"a member removes a viewer":    s.Remove(ctx, writer, viewer.Member.ID),
		"a member invites":             invite(writer, "new@sample.example", access.ViewerRole),
		"a member opens a role form":   errOf(s.Manageable(ctx, writer, writer.Member.ID)),
		"a member makes a role":        errOf(s.CreateRole(ctx, writer, "Empty", access.Rights{})),
		"rights lost mid-request":      s.Remove(ctx, former, viewer.Member.ID),
		"an owner's key":               invite(key, "new@sample.example", access.ViewerRole),
	} {
		if fault.CodeOf(err) != fault.AccessDenied {
			t.Errorf("%s: %v, want a denial", name, err)
		}
	}
	if diff := cmp.Diff(before, f.Audited(owner)); diff != "" {
		t.Errorf("refusals changed something: %s", diff)
	}

	for want, reader := range []access.Principal{writer, clerk} {
		if list, err := s.List(ctx, reader, account.ListQuery{}); err != nil || list.Invitations.Total != want || len(list.Invitations.Rows) != want {
			t.Errorf("%s is shown the invitations %+v (%v), want %d", reader.Member.Name, list.Invitations, err, want)
		}
	}

	expect(t, "grant one's own role", s.ChangeRole(ctx, clerk, viewer.Member.ID, own.Name), "")
	expect(t, "remove an equal", s.Remove(ctx, clerk, viewer.Member.ID), "")
	if diff := cmp.Diff(append(before, "member.change_role", "member.remove"), f.Audited(owner)); diff != "" {
		t.Error(diff)
	}
}

func TestAnotherWorkspacesIDsDoNotExist(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	s := f.Accounts
	acme, globex := f.Workspace("acme"), f.Workspace("globex")
	member := f.Member(acme, access.MemberRole).Member.ID
	role, _ := s.CreateRole(ctx, acme, "Sales", access.Rights{})
	invitation, _, _ := s.Invite(ctx, acme, "new@sample.example", access.MemberRole)

	for name, tc := range map[string]struct {
		id   uuid.UUID
		call func(uuid.UUID) error
	}{
		"change role": {member, func(id uuid.UUID) error { return s.ChangeRole(ctx, globex, id, access.ViewerRole) }},
		"preview":     {member, func(id uuid.UUID) error { return errOf(s.PreviewRemoval(ctx, globex, id)) }},
		"remove":      {member, func(id uuid.UUID) error { return s.Remove(ctx, globex, id) }},
		"update role": {role.ID, func(id uuid.UUID) error { return s.UpdateRole(ctx, globex, id, "Ours", access.Rights{}) }},
		"delete role": {role.ID, func(id uuid.UUID) error { return s.DeleteRole(ctx, globex, id) }},
		"withdraw":    {invitation.ID, func(id uuid.UUID) error { return s.Withdraw(ctx, globex, id) }},
	} {
		foreign := tc.call(tc.id)
		expect(t, name, foreign, fault.NotFound)
		if diff := cmp.Diff(tc.call(db.NewID()), foreign); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if people, err := s.PeopleMatching(ctx, globex, account.PeopleQuery{Limit: 9}); err != nil || len(people) != 1 {
		t.Errorf("PeopleMatching = %v, %v, want the owner alone", people, err)
	}
}

func TestRemovalEndsWhatItsPreviewShows(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	owner, ada := f.Workspace("acme"), f.user("ada")
	admin, _ := f.Accounts.Operator().AddMember(ctx, owner.Workspace, ada, access.AdminRole)
	elsewhere, _ := f.Accounts.Operator().AddMember(ctx, f.Workspace("globex").Workspace, ada, access.MemberRole)
	service, _ := f.Accounts.AddServiceMember(ctx, admin, "Sync", access.MemberRole)
	newKey := func(p access.Principal, member uuid.UUID) credential.Issued {
		key, err := f.Credentials.CreateKey(ctx, p, credential.NewKey{Name: "Key", Member: member, Scopes: []access.Scope{access.WorkspaceRead}})
		expect(t, "create a key", err, "")
		return key
	}
	own, shown, unseen, other := newKey(admin, uuid.Nil), newKey(admin, service.ID), newKey(owner, service.ID), newKey(elsewhere, uuid.Nil)
	invitation, link, _ := f.Accounts.Invite(ctx, admin, "friend@sample.example", access.AdminRole)
	_, ownersLink, _ := f.Accounts.Invite(ctx, owner, "new@sample.example", access.MemberRole)

	preview, err := f.Accounts.PreviewRemoval(ctx, owner, admin.Member.ID)
	expect(t, "preview", err, "")
	want := account.Removal{
		Member: own.Member, Credentials: []credential.Credential{own.Credential},
		Invitations: []account.Invitation{invitation}, KnownKeys: []credential.Credential{shown.Credential},
	}
	if diff := cmp.Diff(want, preview); diff != "" {
		t.Error(diff)
	}

	expect(t, "remove", f.Accounts.Remove(ctx, owner, admin.Member.ID), "")
	expect(t, "their key", errOf(f.Credentials.Authenticate(ctx, own.Token)), fault.Unauthenticated)
	expect(t, "their invitation", errOf(f.Accounts.CheckInvitation(ctx, link)), fault.NotFound)
	if left, err := f.Accounts.Memberships(ctx, ada); err != nil || slices.ContainsFunc(left, func(m account.Membership) bool { return m.Workspace.Slug == "acme" }) {
		t.Errorf("their browser still opens %v (%v)", left, err)
	}
	expect(t, "a request of theirs in flight", errOf(f.Accounts.Members(ctx, admin)), fault.AccessDenied)
	expect(t, "another's invitation", errOf(f.Accounts.CheckInvitation(ctx, ownersLink)), "")
	for _, key := range []credential.Issued{shown, unseen, other} {
		expect(t, "a key of "+key.Member.Name, errOf(f.Credentials.Authenticate(ctx, key.Token)), "")
	}

	people, err := f.Accounts.People(ctx, f.Key(owner, access.WorkspaceRead), []uuid.UUID{admin.Member.ID, owner.Member.ID, service.ID})
	expect(t, "people", err, "")
	slices.SortFunc(people, func(a, b account.Person) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	if diff := cmp.Diff([]account.Person{
		{ID: admin.Member.ID, Name: "ada", Email: ada.Email, Removed: true},
		{ID: owner.Member.ID, Name: "owner", Email: "owner@acme.example", Role: access.OwnerRole},
		{ID: service.ID, Name: "Sync", Role: access.MemberRole, Service: true},
	}, people); diff != "" {
		t.Error(diff)
	}

	_, err = f.Accounts.Operator().AddMember(ctx, owner.Workspace, ada, access.AdminRole)
	expect(t, "come back", err, "")
	expect(t, "their old key, after coming back", errOf(f.Credentials.Authenticate(ctx, own.Token)), fault.Unauthenticated)
}

func TestPeopleAreHiddenWithoutThePermission(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	owner := f.Workspace("acme")
	role := f.Role(owner, access.Rights{Everywhere: []access.Action{access.Read}})
	guest := f.Member(owner, role)

	expect(t, "a guest", errOf(f.Accounts.People(ctx, guest, nil)), fault.AccessDenied)
	expect(t, "a narrowed key", errOf(f.Accounts.PeopleMatching(ctx, f.NarrowedKey(owner, role, access.WorkspaceRead), account.PeopleQuery{})), fault.AccessDenied)
	if members, err := f.Accounts.Members(ctx, guest); err != nil || len(members) != 1 || members[0].ID != guest.Member.ID {
		t.Errorf("Members = %v, %v, want the guest alone", members, err)
	}
	expect(t, "leave", f.Accounts.Remove(ctx, guest, guest.Member.ID), "")
}
