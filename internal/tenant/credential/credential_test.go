package credential_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

var (
	expect   = tenanttest.Expect
	readOnly = []access.Scope{access.WorkspaceRead}
)

type fixture struct {
	*tenanttest.Fixture

	tb    testing.TB
	url   string
	owner access.Principal
}

func setup(tb testing.TB) fixture {
	tb.Helper()
	url := dbtest.URL(tb)
	f := tenanttest.New(tb, dbtest.Open(tb, url), nil)
	return fixture{Fixture: f, tb: tb, url: url, owner: f.Workspace("acme")}
}

func (f fixture) issue(p access.Principal, key credential.NewKey) credential.Issued {
	f.tb.Helper()
	key.Name = "Laptop"
	if key.Scopes == nil {
		key.Scopes = readOnly
	}
	issued, err := f.Credentials.CreateKey(f.tb.Context(), p, key)
	expect(f.tb, "create a key", err, "")
	return issued
}

func (f fixture) rotate(key credential.Issued, rotation credential.Rotation) credential.Issued {
	f.tb.Helper()
	issued, err := f.Credentials.Rotate(f.tb.Context(), f.owner, key.ID, rotation)
	expect(f.tb, "rotate a key", err, "")
	return issued
}

func (f fixture) works(key credential.Issued) bool {
	f.tb.Helper()
	_, err := f.Credentials.Authenticate(f.tb.Context(), key.Token)
	if err != nil {
		expect(f.tb, "authenticate", err, fault.Unauthenticated)
	}
	return err == nil
}

func TestKeyDefaults(t *testing.T) {
	t.Parallel()
	f := setup(t)
	key := f.issue(f.owner, credential.NewKey{})

	if left := time.Until(*key.ExpiresAt); left.Round(time.Hour) != 90*24*time.Hour {
		t.Errorf("the key lasts %v, want 90 days", left)
	}
	if !key.Asks.BeforeSend || !key.Asks.BeforeSubscribe {
		t.Errorf("Asks = %+v, want both", key.Asks)
	}
	if f.Stores(key.Token[len("pstn_key_"):]) || !f.Stores(key.Hint()) {
		t.Error("the database must hold the hint and not the token")
	}
	other := f.issue(f.owner, credential.NewKey{Lifetime: credential.Forever, NoApproval: true})
	if other.ExpiresAt != nil || other.Asks != (credential.Asks{}) {
		t.Errorf("got expiry %v and %+v, want neither", other.ExpiresAt, other.Asks)
	}
}

func TestCreateKeyRefusesBadInput(t *testing.T) {
	t.Parallel()
	f := setup(t)
	made := f.issue(f.owner, credential.NewKey{})
	for name, tc := range map[string]struct {
		key  credential.NewKey
		code fault.Code
	}{
		"no name":          {credential.NewKey{Scopes: readOnly}, fault.ValueInvalid},
		"NUL in the name":  {credential.NewKey{Name: "a\x00", Scopes: readOnly}, fault.ValueInvalid},
		"no scopes":        {credential.NewKey{Name: "a"}, fault.ValueInvalid},
		"two scopes as 1":  {credential.NewKey{Name: "a", Scopes: []access.Scope{"mcp:read mcp:delete"}}, fault.ValueInvalid},
		"unknown role":     {credential.NewKey{Name: "a", Scopes: readOnly, Role: "nobody\x00"}, fault.ValueInvalid},
		"past expiry":      {credential.NewKey{Name: "a", Scopes: readOnly, Lifetime: -time.Hour}, fault.ValueInvalid},
		"form sent twice":  {credential.NewKey{Name: "a", Scopes: readOnly, ID: made.ID}, fault.Duplicate},
		"a foreign member": {credential.NewKey{Name: "a", Scopes: readOnly, Member: f.Workspace("globex").Member.ID}, fault.NotFound},
	} {
		_, err := f.Credentials.CreateKey(t.Context(), f.owner, tc.key)
		expect(t, name, err, tc.code)
	}
	if diff := cmp.Diff([]string{"workspace.create", "key.create"}, f.Audited(f.owner)); diff != "" {
		t.Error(diff)
	}
}

func TestWhoMaySeeRotateAndRevoke(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	admin, member := f.Member(f.owner, access.AdminRole), f.Member(f.owner, access.MemberRole)
	keeper := f.MemberWith(f.owner, access.Rights{Permissions: []access.Permission{access.ManageCredentials}})
	service, err := f.Accounts.AddServiceMember(ctx, f.owner, "Sync", access.MemberRole)
	expect(t, "add a service member", err, "")

	const hidden, denied = fault.NotFound, fault.AccessDenied
	for _, tc := range []struct {
		name                   string
		actor                  access.Principal
		ofService              bool
		create, rotate, revoke fault.Code
	}{
		{name: "its own member", actor: member},
		{name: "another member", actor: f.Member(f.owner, access.MemberRole), create: denied, rotate: hidden, revoke: hidden},
		{name: "an admin", actor: admin, create: denied, rotate: denied},
		{name: "the owner", actor: f.owner, create: denied, rotate: denied},
		{name: "another workspace", actor: f.Workspace("globex"), create: hidden, rotate: hidden, revoke: hidden},
		{name: "its own member's key", actor: f.Key(member, access.AllScopes()...), create: denied, rotate: denied, revoke: denied},
		{name: "an admin, for a service", actor: admin, ofService: true},
		{name: "a member, for a service", actor: member, ofService: true, create: denied, rotate: hidden, revoke: hidden},
		{name: "a manager with fewer rights than the service", actor: keeper, ofService: true, create: denied, rotate: denied},
	} {
		maker, holder := member, member.Member.ID
		if tc.ofService {
			maker, holder = f.owner, service.ID
		}
		key := f.issue(maker, credential.NewKey{Member: holder})

		_, err := f.Credentials.CreateKey(ctx, tc.actor, credential.NewKey{Name: "Another", Scopes: readOnly, Member: holder})
		expect(t, tc.name+" creates", err, tc.create)
		list, _ := f.Credentials.List(ctx, tc.actor, credential.Key)
		if listed := slices.ContainsFunc(list, func(c credential.Credential) bool { return c.ID == key.ID }); listed != (tc.revoke == "") {
			t.Errorf("%s: listed = %v", tc.name, listed)
		}
		_, err = f.Credentials.Rotate(ctx, tc.actor, key.ID, credential.Rotation{Overlap: time.Hour})
		expect(t, tc.name+" rotates", err, tc.rotate)
		expect(t, tc.name+" revokes", f.Credentials.Revoke(ctx, tc.actor, key.ID), tc.revoke)
		if works := f.works(key); works != (tc.revoke != "") {
			t.Errorf("%s: afterwards, works = %v", tc.name, works)
		}
	}
}

func TestRotation(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	first := f.issue(f.owner, credential.NewKey{})
	second := f.rotate(first, credential.Rotation{Overlap: time.Hour, Replaces: first.Hint()})
	if second.ID != first.ID || !second.ExpiresAt.Equal(*first.ExpiresAt) || !f.works(first) || !f.works(second) {
		t.Fatal("a rotation with overlap must keep the credential, its expiry and both secrets")
	}
	_, err := f.Credentials.Rotate(ctx, f.owner, first.ID, credential.Rotation{Replaces: first.Hint()})
	expect(t, "the same form again", err, fault.Conflict)
	_, err = f.Credentials.Rotate(ctx, f.owner, first.ID, credential.Rotation{Overlap: credential.MaxOverlap + 1})
	expect(t, "too long an overlap", err, fault.ValueInvalid)

	third := f.rotate(second, credential.Rotation{Overlap: credential.MaxOverlap})
	if left := time.Until(*third.Secrets[2].ExpiresAt); left > time.Hour {
		t.Errorf("the first secret was prolonged to %v", left)
	}
	f.Exec(`UPDATE credential_secrets SET expires_at = expires_at - interval '61 minutes'`)
	if f.works(first) || !f.works(second) || !f.works(third) {
		t.Error("after its hour, the first secret alone must stop")
	}
	expect(t, "end the overlap", f.Credentials.EndOverlap(ctx, f.owner, first.ID), "")
	if f.works(second) || !f.works(third) {
		t.Error("ending the overlap must leave only the newest secret")
	}
	if fourth := f.rotate(third, credential.Rotation{}); f.works(third) || !f.works(fourth) {
		t.Error("a rotation without overlap must leave only the newest secret")
	}

	for range 2 {
		expect(t, "revoke", f.Credentials.Revoke(ctx, f.owner, first.ID), "")
	}
	_, err = f.Credentials.Rotate(ctx, f.owner, first.ID, credential.Rotation{})
	expect(t, "rotate a revoked key", err, fault.Conflict)
	want := []string{"workspace.create", "key.create", "key.rotate", "key.rotate", "key.end_overlap", "key.rotate", "key.revoke"}
	if diff := cmp.Diff(want, f.Audited(f.owner)); diff != "" {
		t.Error(diff)
	}
}

func TestRenewingAKeyDoesNotProlongItsOldSecret(t *testing.T) {
	t.Parallel()
	f := setup(t)
	key := f.issue(f.owner, credential.NewKey{Lifetime: time.Hour})
	renewed := f.rotate(key, credential.Rotation{Overlap: credential.MaxOverlap, Lifetime: credential.Forever})
	if renewed.ExpiresAt != nil || !renewed.Secrets[1].ExpiresAt.Equal(*key.ExpiresAt) {
		t.Errorf("the key ends %v and its old secret %v, want never and %v", renewed.ExpiresAt, renewed.Secrets[1].ExpiresAt, key.ExpiresAt)
	}
}

func TestAChangeRollsBackWithoutItsAuditRow(t *testing.T) {
	t.Parallel()
	f := setup(t)
	key := f.issue(f.owner, credential.NewKey{})
	f.Exec(`REVOKE INSERT ON audit_entries FROM postern_tenant`)

	if err := f.Credentials.Revoke(t.Context(), f.owner, key.ID); err == nil || !f.works(key) {
		t.Errorf("Revoke = %v, want a failure that leaves the key working", err)
	}
	if _, err := f.Credentials.CreateKey(t.Context(), f.owner, credential.NewKey{ID: db.NewID(), Name: "Unaudited", Scopes: readOnly}); err == nil || f.Stores("Unaudited") {
		t.Errorf("CreateKey = %v, want a failure that leaves no key", err)
	}
}

func TestALateRenewalCannotOutliveTheRoleThatNarrowedIt(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	role, err := f.Accounts.CreateRole(ctx, f.owner, "Sales", access.Rights{})
	expect(t, "create", err, "")
	key := f.issue(f.owner, credential.NewKey{Role: role.Name})
	f.Exec(`UPDATE credentials SET expires_at = now()`)
	expect(t, "delete the role", f.Accounts.DeleteRole(ctx, f.owner, role.ID), "")
	if c, err := f.Credentials.Get(ctx, f.owner, key.ID); err != nil || c.Status != credential.Expired {
		t.Errorf("status = %q (%v), want expired", c.Status, err)
	}

	f.Exec(`UPDATE credentials SET expires_at = now() + interval '1 day'`)

	_, err = f.Credentials.Authenticate(ctx, key.Token)
	expect(t, "authenticate", err, fault.Unauthenticated)
}
