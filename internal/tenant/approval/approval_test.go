package approval_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/approval"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/policy"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type fixture struct {
	*tenanttest.Fixture

	t                  *testing.T
	approvals          *approval.Service
	owner, member, key access.Principal
}

func setup(t *testing.T) fixture {
	f := fixture{Fixture: tenanttest.New(t, dbtest.New(t), nil), t: t}
	f.approvals, f.owner = approval.New(f.DB, nil), f.Workspace("acme")
	f.member = f.Member(f.owner, access.MemberRole)
	f.key = f.Key(f.member, access.GmailSend)
	return f
}

func (f fixture) in(p access.Principal, fn func(*db.Tx) error) error {
	return f.DB.Tenant(f.t.Context(), p.Workspace.ID, fn)
}

func (f fixture) try(p access.Principal, subject, digest string) (r approval.Request, err error) {
	err = f.in(p, func(tx *db.Tx) error {
		r, _, err = approval.Ask(tx, p, approval.Question{Kind: approval.Send, Subject: subject, Digest: digest})
		return err
	})
	return r, err
}

func (f fixture) ask(p access.Principal, subject, digest string) uuid.UUID {
	f.t.Helper()
	r, err := f.try(p, subject, digest)
	tenanttest.Expect(f.t, "ask", err, "")
	return r.ID
}

func (f fixture) approve(p access.Principal, id uuid.UUID, shown string) error {
	return f.in(p, func(tx *db.Tx) error {
		_, err := approval.Approve(tx, p, id, shown)
		return err
	})
}

func (f fixture) waiting(p access.Principal, want int) {
	f.t.Helper()
	if got, err := f.approvals.Waiting(f.t.Context(), p); got != want || err != nil {
		f.t.Errorf("%d wait for %s (%v), want %d", got, p.Member.Name, err, want)
	}
	queue, err := f.approvals.List(f.t.Context(), p, uuid.Nil)
	if len(queue.Pending) != want || err != nil {
		f.t.Errorf("%d are listed for %s (%v), want %d", len(queue.Pending), p.Member.Name, err, want)
	}
	for _, asked := range queue.Pending {
		_, err := asked.As(f.key)
		tenanttest.Expect(f.t, "showing a request to a key", err, fault.NotFound)
		_, err = approval.Asked{Request: asked.Request, By: asked.By}.As(p)
		tenanttest.Expect(f.t, "showing a request that was not listed", err, fault.NotFound)
	}
}

func TestOnlyItsMemberApprovesWhatWasShownAndOnlyOnce(t *testing.T) {
	t.Parallel()
	f := setup(t)
	id := f.ask(f.key, "draft", "a")
	if again := f.ask(f.key, "draft", "a"); again != id {
		t.Error("a repeat made a second request")
	}
	f.waiting(f.member, 1)
	f.waiting(f.owner, 0)
	tenanttest.Expect(t, "the key that asked", f.approve(f.key, id, "a"), fault.AccessDenied)
	tenanttest.Expect(t, "the operator", f.approve(access.Operator(f.owner.Workspace), id, "a"), fault.AccessDenied)
	tenanttest.Expect(t, "an owner", f.approve(f.owner, id, "a"), fault.NotFound)
	tenanttest.Expect(t, "another workspace", f.approve(f.Workspace("globex"), id, "a"), fault.NotFound)
	tenanttest.Expect(t, "other content", f.approve(f.member, id, "b"), fault.StaleVersion)

	var approved atomic.Int32
	var clicks sync.WaitGroup
	for range 8 {
		clicks.Go(func() {
			if f.approve(f.member, id, "a") == nil {
				approved.Add(1)
			}
		})
	}
	if clicks.Wait(); approved.Load() != 1 {
		t.Errorf("it was approved %d times", approved.Load())
	}
	if r, err := f.try(f.key, "draft", "a"); r.State != approval.Approved || err != nil {
		t.Errorf("a repeat finds %+v, %v", r, err)
	}
	f.waiting(f.member, 0)
}

func TestARequestEnds(t *testing.T) {
	t.Parallel()
	f := setup(t)
	replaced, lapsed, declined, corrected := f.ask(f.key, "1", "a"), f.ask(f.key, "2", "a"), f.ask(f.key, "3", "a"), f.ask(f.key, "4", "a")
	twin := f.ask(f.Key(f.member, access.GmailSend), "4", "a")
	f.ask(f.key, "1", "b")
	f.Exec(`UPDATE approvals SET expires_at = now() WHERE id = ?`, lapsed)
	tenanttest.Expect(t, "decline", f.approvals.Decline(t.Context(), f.member, declined), "")
	tenanttest.Expect(t, "correct", f.in(f.member, func(tx *db.Tx) error { return approval.Correct(tx, f.member, corrected, "a", "b") }), "")
	for name, id := range map[string]uuid.UUID{"replaced": replaced, "lapsed": lapsed, "declined": declined, "edited through another": twin} {
		tenanttest.Expect(t, name, f.approve(f.member, id, "a"), fault.Conflict)
	}
	tenanttest.Expect(t, "as corrected", f.approve(f.member, corrected, "b"), "")
	_, err := f.try(f.key, "3", "a")
	tenanttest.Expect(t, "asking again after a no", err, approval.CodeDeclined)
	if f.ask(f.key, "2", "a") == lapsed {
		t.Error("a lapsed request came back")
	}

	f.Exec(`UPDATE approvals SET expires_at = now() - interval '7 days' WHERE id = ?`, lapsed)
	tenanttest.Expect(t, "sweep", approval.Sweep(t.Context(), f.DB), "")
	tenanttest.Expect(t, "swept", f.approve(f.member, lapsed, "a"), fault.NotFound)
	f.waiting(f.member, 2)
}

func TestRightsAreCheckedAgain(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx, revoked := t.Context(), f.Key(f.member, access.GmailSend)
	first, second := f.ask(f.key, "1", "a"), f.ask(revoked, "2", "a")
	tenanttest.Expect(t, "revoke", f.Credentials.Revoke(ctx, f.member, revoked.CredentialID()), "")
	tenanttest.Expect(t, "a revoked key's", f.approve(f.member, second, "a"), fault.AccessDenied)
	f.waiting(f.member, 1)
	tenanttest.Expect(t, "policy", policy.New(f.DB).Set(ctx, f.owner, policy.Settings{Off: []string{"gmail:send"}}), "")
	tenanttest.Expect(t, "switched off", f.approve(f.member, first, "a"), fault.AccessDenied)
}

func TestAnAdminDecidesForAServiceMember(t *testing.T) {
	t.Parallel()
	f := setup(t)
	service, err := f.Accounts.AddServiceMember(t.Context(), f.owner, "Robot", access.MemberRole)
	tenanttest.Expect(t, "add", err, "")
	issued, err := f.Credentials.CreateKey(t.Context(), f.owner, credential.NewKey{Name: "k", Member: service.ID, Scopes: []access.Scope{access.GmailSend}})
	tenanttest.Expect(t, "key", err, "")
	robot, err := f.Credentials.Authenticate(t.Context(), issued.Token)
	tenanttest.Expect(t, "authenticate", err, "")
	id := f.ask(robot, "1", "a")
	f.waiting(f.owner, 1)
	f.waiting(f.member, 0)
	tenanttest.Expect(t, "a member", f.approve(f.member, id, "a"), fault.NotFound)
	tenanttest.Expect(t, "an owner", f.approve(f.owner, id, "a"), "")
}

func TestPolicyCanForbidNotAsking(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx, scopes := t.Context(), []access.Scope{access.GmailSend}
	unasked := credential.NewKey{Name: "k", Scopes: scopes, NoApproval: true}
	issued, err := f.Credentials.CreateKey(ctx, f.member, unasked)
	tenanttest.Expect(t, "key", err, "")
	asks := func(id uuid.UUID) (must bool) {
		tenanttest.Expect(t, "must ask", f.in(f.member, func(tx *db.Tx) error {
			p, err := credential.PrincipalOf(tx, id)
			if err == nil {
				must, err = approval.MustAsk(tx, p, approval.Send)
			}
			return err
		}), "")
		return must
	}
	if !asks(f.key.CredentialID()) || asks(issued.ID) {
		t.Error("only the key with asking switched off should go ahead")
	}
	tenanttest.Expect(t, "policy", policy.New(f.DB).Set(ctx, f.owner, policy.Settings{AlwaysAsk: true}), "")
	if !asks(issued.ID) {
		t.Error("policy does not bind an older key")
	}
	_, err = f.Credentials.CreateKey(ctx, f.member, unasked)
	tenanttest.Expect(t, "a new key", err, fault.AccessDenied)
	change := credential.Change{Grant: credential.Grant{Scopes: scopes, Level: access.LevelFull}, Unasked: credential.Asks{BeforeSend: true}}
	tenanttest.Expect(t, "a change", f.Credentials.Change(ctx, f.member, f.key.CredentialID(), change), fault.AccessDenied)
}

func TestACredentialCannotBuryItsMember(t *testing.T) {
	t.Parallel()
	f := setup(t)
	for i := range 50 {
		f.ask(f.key, fmt.Sprint(i), "a")
	}
	_, err := f.try(f.key, "one more", "a")
	tenanttest.Expect(t, "the 51st", err, fault.Throttled)
}
