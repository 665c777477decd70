package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/policy"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func setUp(t *testing.T) (*tenanttest.Fixture, *policy.Service, access.Principal) {
	t.Helper()
	f := tenanttest.New(t, dbtest.New(t), nil)
	return f, policy.New(f.DB), f.Workspace("acme")
}

func newKey(lifetime time.Duration, scopes ...access.Scope) credential.NewKey {
	return credential.NewKey{Name: "Script", Scopes: scopes, Lifetime: lifetime}
}

func TestAPolicyReachesEveryPrincipalOfItsWorkspaceAndNoOther(t *testing.T) {
	t.Parallel()
	f, policies, owner := setUp(t)
	other := f.Workspace("globex")
	rights := access.Rights{Everywhere: []access.Action{access.Read}}
	role := f.Role(owner, rights)
	settings := policy.Settings{
		OnlyListed: true, Clients: []string{"localhost", "", "https://Chat.example/", "chat.example"}, MaxLevel: access.LevelWrite,
		Role: strings.ToUpper(role), Off: []string{"files:write"}, Starting: []access.Toolset{access.TasksTools}, MaxKeyDays: 30,
	}
	for range 2 {
		tenanttest.Expect(t, "set", policies.Set(t.Context(), owner, settings), "")
	}
	if got := f.Audited(owner); got[len(got)-1] != "policy.update" || got[len(got)-2] == "policy.update" {
		t.Errorf("audited %v, want one policy.update", got)
	}

	want := access.Policy{
		OnlyListed: true, Clients: []access.ClientRule{"chat.example", access.Loopback}, MaxLevel: access.LevelWrite,
		Role: &access.PolicyRole{Name: role, Rights: rights}, Off: []access.Scope{access.DriveWrite},
		Starting: []access.Toolset{access.TasksTools}, MaxKeyDays: 30,
	}
	browser, err := f.Accounts.Operator().As(t.Context(), "acme", "owner@acme.example")
	tenanttest.Expect(t, "read the membership", err, "")
	got := []access.Policy{browser.Policy, f.Key(owner, access.WorkspaceRead).Policy, f.Key(other, access.WorkspaceRead).Policy}
	if diff := cmp.Diff([]access.Policy{want, want, {}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestARefusedPolicyLeavesNothing(t *testing.T) {
	t.Parallel()
	f, policies, owner := setUp(t)
	theirs := f.Role(f.Workspace("globex"), access.Rights{})
	var many []string
	for i := range 51 {
		many = append(many, fmt.Sprint("app", i, ".example"))
	}
	for field, list := range map[string][]policy.Settings{
		"clients":  {{OnlyListed: true, Clients: []string{"Claude"}}, {OnlyListed: true, Clients: many}},
		"level":    {{MaxLevel: "root"}},
		"role":     {{Role: theirs}},
		"scopes":   {{Off: []string{"mcp:everything"}}},
		"toolsets": {{Starting: []access.Toolset{"games"}}},
		"key_days": {{MaxKeyDays: -1}, {MaxKeyDays: 3651}},
	} {
		for _, settings := range list {
			if refusal, ok := fault.As(policies.Set(t.Context(), owner, settings)); !ok || refusal.Field != field {
				t.Errorf("%+v gives %v, want a refusal of %s", settings, refusal, field)
			}
		}
	}
	for _, p := range []access.Principal{f.Member(owner, access.MemberRole), f.Key(owner, access.AllScopes()...)} {
		_, err := policies.Get(t.Context(), p)
		tenanttest.Expect(t, "get", err, fault.AccessDenied)
		_, err = policies.Review(t.Context(), p, policy.Settings{MaxKeyDays: 1})
		tenanttest.Expect(t, "review", err, fault.AccessDenied)
		tenanttest.Expect(t, "set", policies.Set(t.Context(), p, policy.Settings{MaxKeyDays: 1}), fault.AccessDenied)
	}
	if slices.Contains(f.Audited(owner), "policy.update") {
		t.Error("a refusal was audited as a change")
	}
}

func TestOneAdminCannotUndoAnothersChangeUnseen(t *testing.T) {
	t.Parallel()
	_, policies, owner := setUp(t)
	present, err := policies.Get(t.Context(), owner)
	tenanttest.Expect(t, "get", err, "")
	set := func(days int) func() error {
		settings := present.Settings
		settings.MaxKeyDays = days
		return func() error { return policies.Set(t.Context(), owner, settings) }
	}
	if n := tenanttest.Race(t, set(1), set(2), set(3)); n != 1 {
		t.Errorf("%d changes from the same page were saved", n)
	}
}

func TestTheCompulsoryRoleIsOutOfReachOfThoseItBinds(t *testing.T) {
	t.Parallel()
	f, _, owner := setUp(t)
	everything := access.Rights{Everywhere: access.Actions()}
	editor := f.MemberWith(owner, access.Rights{Everywhere: access.Actions(), Permissions: []access.Permission{access.ManageRoles}})
	role, err := f.Accounts.CreateRole(t.Context(), owner, "Assistants", access.Rights{})
	tenanttest.Expect(t, "create", err, "")
	f.SetPolicy(owner, policy.Settings{Role: role.Name})

	tenanttest.Expect(t, "widen it", f.Accounts.UpdateRole(t.Context(), editor, role.ID, role.Name, everything), fault.AccessDenied)
	tenanttest.Expect(t, "delete it", f.Accounts.DeleteRole(t.Context(), owner, role.ID), fault.Conflict)
	if f.Key(editor, access.WorkspaceRead).Can(access.Read, "deals") || !f.Key(owner, access.WorkspaceRead).Can(access.Read, "deals") {
		t.Error("the role must bind the editor's key and spare the owner's")
	}
	tenanttest.Expect(t, "widen it as an admin", f.Accounts.UpdateRole(t.Context(), owner, role.ID, "Renamed", everything), "")
	if key := f.Key(editor, access.WorkspaceRead); !key.Can(access.Read, "deals") || key.CompulsoryRole().Name != "Renamed" {
		t.Errorf("the policy did not follow its role: %+v", key.Policy)
	}
	f.SetPolicy(owner, policy.Settings{})
	tenanttest.Expect(t, "delete it once free", f.Accounts.DeleteRole(t.Context(), owner, role.ID), "")
}

func TestANewKeyObeysThePolicy(t *testing.T) {
	t.Parallel()
	f, _, owner := setUp(t)
	member := f.Member(owner, access.MemberRole)
	f.SetPolicy(owner, policy.Settings{MaxLevel: access.LevelRead, Off: []string{"gmail:read"}, MaxKeyDays: 30})
	for _, tc := range []struct {
		p    access.Principal
		key  credential.NewKey
		want string
	}{
		{owner, newKey(credential.Forever, access.WorkspaceRead), "at most 30 days"},
		{owner, newKey(31*credential.Day, access.WorkspaceRead), "at most 30 days"},
		{owner, newKey(0, access.MailRead), "switches off mail:read"},
		{member, newKey(0, access.WorkspaceRead, access.WorkspaceWrite), "mcp:write is above it"},
	} {
		if _, err := f.Credentials.CreateKey(t.Context(), tc.p, tc.key); fault.CodeOf(err) == "" || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%+v gives %v, want %q", tc.key, err, tc.want)
		}
	}
	key, err := f.Credentials.CreateKey(t.Context(), owner, newKey(0, access.WorkspaceDelete))
	tenanttest.Expect(t, "an admin's key", err, "")
	if left := time.Until(*key.ExpiresAt).Round(time.Hour); left != 30*credential.Day || key.AgesOut() != nil {
		t.Errorf("it lasts %v and ages out at %v, want 30 days by its own expiry", left, key.AgesOut())
	}
}

func TestAKeyPastTheLongestLifeIsBlockedUntilItIsRotated(t *testing.T) {
	t.Parallel()
	f, _, owner := setUp(t)
	old, err := f.Credentials.CreateKey(t.Context(), owner, newKey(credential.Forever, access.WorkspaceRead))
	tenanttest.Expect(t, "create", err, "")
	_, token := f.Connect(owner, credential.Client{ID: "registered", RedirectURI: "https://chat.example/back"}, credential.Grant{Scopes: old.Scopes, Level: access.LevelRead})
	f.Exec(`UPDATE credential_secrets SET created_at = now() - interval '400 days 1 minute'`)
	works := func(what, token string, code fault.Code) {
		t.Helper()
		_, err := f.Credentials.Authenticate(t.Context(), token)
		tenanttest.Expect(t, what, err, code)
	}

	f.SetPolicy(owner, policy.Settings{MaxKeyDays: 401})
	works("a day short of the limit", old.Token, "")
	f.SetPolicy(owner, policy.Settings{MaxKeyDays: 400})
	works("a minute past it", old.Token, fault.Unauthenticated)
	works("a connection", token, "")

	_, err = f.Credentials.Rotate(t.Context(), owner, old.ID, credential.Rotation{Lifetime: credential.Forever})
	tenanttest.Expect(t, "rotate for good", err, fault.ValueInvalid)
	fresh, err := f.Credentials.Rotate(t.Context(), owner, old.ID, credential.Rotation{Overlap: time.Hour})
	tenanttest.Expect(t, "rotate", err, "")
	works("the new secret", fresh.Token, "")
	works("the old secret, in its overlap", old.Token, fault.Unauthenticated)
	if fresh.ExpiresAt == nil || time.Until(*fresh.ExpiresAt).Round(time.Hour) != 400*credential.Day {
		t.Errorf("the new secret expires at %v, want in 400 days", fresh.ExpiresAt)
	}
}
