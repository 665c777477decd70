package account_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
)

func (f fixture) invite(p access.Principal, email, role string) string {
	f.t.Helper()
	_, token, err := f.Accounts.Invite(f.t.Context(), p, email, role)
	expect(f.t, "invite "+email, err, "")
	return token
}

func TestAnInvitationMakesOneNewUser(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	owner := f.Workspace("acme")
	replaced := f.invite(owner, "ada@sample.example", access.AdminRole)
	link := f.invite(owner, "Ada@Sample.example", access.ViewerRole)
	if f.Stores(link) {
		t.Error("the database holds the link")
	}
	expect(t, "a replaced link", errOf(f.Accounts.CheckInvitation(ctx, replaced)), fault.NotFound)

	accept := func() error {
		return errOf(f.Accounts.AcceptAsNewUser(ctx, link, account.NewUser{Name: "Ada", Password: password}))
	}
	if got := race(t, slices.Repeat([]func() error{accept}, 4)...); got != 1 {
		t.Errorf("the link worked %d times", got)
	}
	session := f.signIn(account.User{Email: "ada@sample.example"})
	if in, err := f.Accounts.Memberships(ctx, session.User); err != nil || len(in) != 1 || in[0].Role != access.ViewerRole {
		t.Errorf("Memberships = %+v, %v, want one as a viewer", in, err)
	}
	_, _, err := f.Accounts.Invite(ctx, owner, "ada@sample.example", access.AdminRole)
	expect(t, "invite a member", err, fault.Duplicate)
	want := []string{"workspace.create", "invitation.create", "invitation.withdraw", "invitation.create", "invitation.accept"}
	if diff := cmp.Diff(want, f.Audited(owner)); diff != "" {
		t.Error(diff)
	}
}

func TestAnInvitationNeverOpensAnExistingAccount(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	ada := f.user("ada")
	link := f.invite(f.Workspace("acme"), ada.Email, access.MemberRole)

	expect(t, "as a new user", errOf(f.Accounts.AcceptAsNewUser(ctx, link, account.NewUser{Name: "Ada", Password: "the inviter's choice"})), fault.Duplicate)
	f.signIn(ada)
	expect(t, "signed in as someone else", errOf(f.Accounts.Accept(ctx, f.user("ben"), link)), fault.AccessDenied)
	expect(t, "signed in as its addressee", errOf(f.Accounts.Accept(ctx, ada, link)), "")
	expect(t, "again", errOf(f.Accounts.Accept(ctx, ada, link)), fault.NotFound)
}

func TestAnInvitationEndsWithItsAuthorsRightToMakeIt(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	owner := f.Workspace("acme")
	recruits := access.Rights{Everywhere: []access.Action{access.Read}, Permissions: []access.Permission{access.ReadPeople, access.ManageMembers}}
	recruiter, _ := f.Accounts.CreateRole(ctx, owner, "Recruiter", recruits)
	intern, _ := f.Accounts.CreateRole(ctx, owner, "Intern", access.Rights{})
	author := f.Member(owner, access.AdminRole)
	links := map[string]string{}
	for _, role := range []string{"admin", "intern", "viewer"} {
		links[role] = f.invite(author, role+"@sample.example", role)
	}
	check := func(when string, want ...string) {
		t.Helper()
		for role, link := range links {
			if err := errOf(f.Accounts.CheckInvitation(ctx, link)); (err == nil) != slices.Contains(want, role) {
				t.Errorf("%s, the link for %s gives %v", when, role, err)
			}
		}
	}

	expect(t, "demote", f.Accounts.ChangeRole(ctx, owner, author.Member.ID, recruiter.Name), "")
	check("after a demotion", "intern", "viewer")
	expect(t, "widen", f.Accounts.UpdateRole(ctx, owner, intern.ID, intern.Name, access.Rights{Everywhere: access.Actions()}), "")
	check("after the role outgrew its author", "viewer")
	expect(t, "narrow", f.Accounts.UpdateRole(ctx, owner, recruiter.ID, recruiter.Name, access.Rights{Everywhere: recruits.Everywhere}), "")
	check("after the author's role lost the permission")
	expect(t, "promote", f.Accounts.ChangeRole(ctx, owner, author.Member.ID, access.AdminRole), "")
	check("after the author's rights came back")
}

func TestAnInvitationExpires(t *testing.T) {
	t.Parallel()
	f := setup(t)
	owner := f.Workspace("acme")
	link := f.invite(access.Operator(owner.Workspace), "ada@sample.example", access.MemberRole)
	f.Exec(`UPDATE invitations SET expires_at = expires_at - interval '6 days'`)
	expect(t, "after six days", errOf(f.Accounts.CheckInvitation(t.Context(), link)), "")
	f.Exec(`UPDATE invitations SET expires_at = expires_at - interval '1 day'`)
	expect(t, "after seven", errOf(f.Accounts.AcceptAsNewUser(t.Context(), link, account.NewUser{Name: "Ada", Password: password})), fault.NotFound)
	f.invite(owner, "ada@sample.example", access.MemberRole)
}
