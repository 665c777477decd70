package credential_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

func TestAuthenticateReadsLiveRows(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	member := f.Member(f.owner, access.MemberRole)
	deals := access.Rights{Objects: map[string][]access.Action{"deals": {access.Read}}}
	role, err := f.Accounts.CreateRole(ctx, f.owner, "Deals", deals)
	expect(t, "create a role", err, "")
	described := credential.NewKey{Scopes: []access.Scope{"files:read", access.WorkspaceRead}, Role: "deals"}
	key := f.issue(member, described)

	want := member
	want.Credential = &access.Credential{ID: key.ID, Scopes: []access.Scope{access.WorkspaceRead, access.DriveRead}, Level: access.LevelFull, Narrowing: &deals}
	check := func(when string) {
		t.Helper()
		got, err := f.Credentials.Authenticate(ctx, key.Token)
		expect(t, when, err, "")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", when, diff)
		}
	}
	check("at first")
	preview, err := f.Credentials.PreviewKey(ctx, member, described)
	expect(t, "preview", err, "")
	preview.Credential.ID = key.ID
	if diff := cmp.Diff(want, preview); diff != "" {
		t.Errorf("the preview differs from the key: %s", diff)
	}

	expect(t, "change the member's role", f.Accounts.ChangeRole(ctx, f.owner, member.Member.ID, access.ViewerRole), "")
	want.Rights, _ = access.BuiltIn(access.ViewerRole)
	check("after a change of role")

	expect(t, "empty the key's role", f.Accounts.UpdateRole(ctx, f.owner, role.ID, role.Name, access.Rights{}), "")
	want.Credential.Narrowing = &access.Rights{}
	check("after an edit of the narrowing role")

	f.Exec(`UPDATE workspaces SET schema_version = 7`)
	want.Workspace.SchemaVersion = 7
	check("after a change of schema")
}

func TestEveryBadTokenGetsTheSameAnswer(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	leaver := f.Member(f.owner, access.MemberRole)
	good, revoked, expired := f.issue(f.owner, credential.NewKey{}), f.issue(f.owner, credential.NewKey{}), f.issue(f.owner, credential.NewKey{})
	orphan := f.issue(leaver, credential.NewKey{})
	expect(t, "revoke", f.Credentials.Revoke(ctx, f.owner, revoked.ID), "")
	f.Exec(`UPDATE credentials SET expires_at = now() WHERE id = ?`, expired.ID)
	// Behind the service's back, so that the key is not revoked as well.
	f.Exec(`UPDATE members SET role_id = NULL, removed_at = now() WHERE id = ?`, leaver.Member.ID)

	_, want := f.Credentials.Authenticate(ctx, "")
	for name, token := range map[string]string{
		"cut short": good.Token[:len(good.Token)-1], "never issued": secret.Prefix("pstn_key_").New(), "not text": "\x00\xff",
		"revoked": revoked.Token, "expired": expired.Token, "of a removed member": orphan.Token,
	} {
		_, err := f.Credentials.Authenticate(ctx, token)
		expect(t, name, err, fault.Unauthenticated)
		if err.Error() != want.Error() {
			t.Errorf("%s: %q, want %q", name, err, want)
		}
	}
	if c, err := f.Credentials.Get(ctx, f.owner, expired.ID); err != nil || c.Status != credential.Expired || c.LastUsedAt != nil {
		t.Errorf("the expired key is %s, last used %v (%v)", c.Status, c.LastUsedAt, err)
	}
}

func TestAnOutageIsNotABadToken(t *testing.T) {
	t.Parallel()
	f := setup(t)
	key := f.issue(f.owner, credential.NewKey{})
	restore := dbtest.Outage(t, f.url)

	if _, err := f.Credentials.Authenticate(t.Context(), key.Token); fault.CodeOf(err) != "" || !db.IsUnavailable(err) {
		t.Errorf("during an outage: %v", err)
	}
	_, err := f.Credentials.Authenticate(t.Context(), key.Token+"x")
	expect(t, "a malformed token needs no database", err, fault.Unauthenticated)
	restore()
}

func TestLastUseIsWrittenOnceAMinute(t *testing.T) {
	t.Parallel()
	f := setup(t)
	key := f.issue(f.owner, credential.NewKey{})
	useOnNewReplica := func() time.Time {
		t.Helper()
		_, err := credential.New(f.DB).Authenticate(t.Context(), key.Token)
		expect(t, "authenticate", err, "")
		c, err := f.Credentials.Get(t.Context(), f.owner, key.ID)
		if err != nil || c.LastUsedAt == nil {
			t.Fatalf("no last use (%v)", err)
		}
		return *c.LastUsedAt
	}
	first := useOnNewReplica()
	if again := useOnNewReplica(); !again.Equal(first) {
		t.Errorf("last use moved from %v to %v within a minute", first, again)
	}
	f.Exec(`UPDATE credential_secrets SET last_used_at = last_used_at - interval '1 minute'`)
	if later := useOnNewReplica(); !later.After(first) {
		t.Error("last use stood still after a minute")
	}
}

func TestAuthenticateDoesNotWaitForALockedKey(t *testing.T) {
	t.Parallel()
	f := setup(t)
	key := f.issue(f.owner, credential.NewKey{})
	err := f.DB.Unscoped(t.Context(), func(tx *db.Tx) error {
		if err := tx.Exec(`UPDATE credentials SET name = 'Renamed'`).Error; err != nil {
			return err
		}
		_, err := f.Credentials.Authenticate(t.Context(), key.Token)
		return err
	})
	expect(t, "authenticate", err, "")
}

func BenchmarkAuthenticate(b *testing.B) {
	f := setup(b)
	key := f.issue(f.owner, credential.NewKey{})
	b.ReportAllocs()
	for b.Loop() {
		if _, err := f.Credentials.Authenticate(b.Context(), key.Token); err != nil {
			b.Fatal(err)
		}
	}
}
