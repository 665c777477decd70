package account_test

import (
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

func TestRolesRefuseBadInput(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	owner := f.Workspace("acme")
	expect(t, "create", errOf(f.Accounts.CreateRole(ctx, owner, "Équipe", access.Rights{})), "")

	for name, tc := range map[string]struct {
		rights access.Rights
		code   fault.Code
	}{
		"":              {access.Rights{}, fault.ValueInvalid},
		"Owner":         {access.Rights{}, fault.Duplicate},
		"éQUIPE":        {access.Rights{}, fault.Duplicate},
		"Second owner":  {access.Rights{Owner: true}, fault.ValueInvalid},
		"No action":     {access.Rights{Objects: map[string][]access.Action{"deals": {"purge"}}}, fault.ValueInvalid},
		"No permission": {access.Rights{Permissions: []access.Permission{"root"}}, fault.ValueInvalid},
		"No object":     {access.Rights{Objects: map[string][]access.Action{"\x00": {access.Read}}}, fault.ValueInvalid},
	} {
		expect(t, name, errOf(f.Accounts.CreateRole(ctx, owner, name, tc.rights)), tc.code)
	}
	roles, err := f.Accounts.Roles(ctx, owner)
	if err != nil || len(roles) != 5 || roles[3].Name != access.ViewerRole {
		t.Fatalf("Roles = %v, %v, want the built-in four and then one more", roles, err)
	}
	expect(t, "edit a built-in role", f.Accounts.UpdateRole(ctx, owner, roles[3].ID, "viewer", access.Rights{}), fault.Conflict)
	expect(t, "delete a built-in role", f.Accounts.DeleteRole(ctx, owner, roles[3].ID), fault.Conflict)
}

func TestARoleIsDeletedOnlyWhenNothingDependsOnIt(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	owner := f.Workspace("acme")
	role, err := f.Accounts.CreateRole(ctx, owner, "Sales", access.Rights{})
	expect(t, "create", err, "")

	member := f.Member(owner, role.Name)
	expect(t, "with a member", f.Accounts.DeleteRole(ctx, owner, role.ID), fault.Conflict)
	expect(t, "remove", f.Accounts.Remove(ctx, owner, member.Member.ID), "")

	f.invite(owner, "new@sample.example", role.Name)
	expect(t, "with an invitation", f.Accounts.DeleteRole(ctx, owner, role.ID), fault.Conflict)
	f.Exec(`UPDATE invitations SET expires_at = now()`)

	key := f.NarrowedKey(owner, role.Name, access.WorkspaceRead)
	expect(t, "with a key that it narrows", f.Accounts.DeleteRole(ctx, owner, role.ID), fault.Conflict)
	expect(t, "revoke", f.Credentials.Revoke(ctx, owner, key.CredentialID()), "")

	expect(t, "with nothing", f.Accounts.DeleteRole(ctx, owner, role.ID), "")
	f.Exec(`DELETE FROM audit_entries`) // history keeps the name
	if f.Stores("Sales") {
		t.Error("the role is still there")
	}
}
