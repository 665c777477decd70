package account_test

import (
	"errors"
	"net/netip"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const password = "a sample password"

var (
	expect = tenanttest.Expect
	race   = tenanttest.Race
	home   = netip.MustParseAddr("192.0.2.1")
)

type fixture struct {
	*tenanttest.Fixture

	t *testing.T
}

func setup(t *testing.T) fixture {
	t.Helper()
	f := fixture{Fixture: tenanttest.New(t, dbtest.New(t), nil), t: t}
	f.Accounts = f.replica(account.Config{})
	return f
}

func (f fixture) replica(config account.Config) *account.Service {
	config.PasswordCost = secret.Cost{MemoryKiB: 8, Passes: 1}
	return account.New(f.DB, config)
}

func sample(name string) account.NewUser {
	return account.NewUser{Name: name, Email: name + "@sample.example", Password: password}
}

func (f fixture) user(name string) account.User {
	f.t.Helper()
	user, err := f.Accounts.Operator().CreateUser(f.t.Context(), sample(name))
	expect(f.t, "create a user", err, "")
	return user
}

func (f fixture) signIn(user account.User) account.Session {
	f.t.Helper()
	session, err := f.Accounts.SignIn(f.t.Context(), account.Attempt{Email: user.Email, Password: password, From: home})
	expect(f.t, "sign in", err, "")
	return session
}

func (f fixture) signedIn(session account.Session) bool {
	f.t.Helper()
	user, err := f.Accounts.SignedIn(f.t.Context(), session.Token)
	if err != nil {
		expect(f.t, "look up a session", err, fault.Unauthenticated)
	}
	return user == session.User
}

func TestSetUpHappensOnce(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	var attempts []func() error
	for _, name := range []string{"ada", "ben", "cleo"} {
		token, err := f.Accounts.IssueSetUp(ctx)
		expect(t, "issue a link", err, "")
		_, err = f.Accounts.SetUp(ctx, token, sample(name), account.NewWorkspace{Name: "Acme", Slug: "no good"})
		expect(t, "a bad slug", err, fault.ValueInvalid)
		attempts = append(attempts, func() error {
			arrival, err := f.Accounts.SetUp(ctx, token, sample(name), account.NewWorkspace{Name: "Acme"})
			if err != nil {
				return err
			}
			if in, err := f.Accounts.Memberships(ctx, arrival.Session.User); err != nil || len(in) != 1 || !in[0].Rights.Owner {
				return errors.New("the first user is not the owner")
			}
			return nil
		})
	}
	_, err := f.Accounts.SetUp(ctx, secret.Prefix("pstn_setup_").New(), sample("dan"), account.NewWorkspace{Name: "Acme"})
	expect(t, "a link that was never issued", err, fault.NotFound)

	if got := race(t, attempts...); got != 1 {
		t.Errorf("%d set-ups succeeded, want 1", got)
	}
	if token, err := f.Accounts.IssueSetUp(ctx); token != "" || err != nil {
		t.Errorf("after set-up, IssueSetUp = %q, %v", token, err)
	}
}

func TestSignUp(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	_, err := f.Accounts.SignUp(ctx, home, sample("ada"), account.NewWorkspace{Name: "Acme"})
	expect(t, "by default", err, fault.AccessDenied)

	open := f.replica(account.Config{OpenSignUp: true})
	arrival, err := open.SignUp(ctx, home, sample("ada"), account.NewWorkspace{Name: "Acme"})
	if err != nil || !f.signedIn(arrival.Session) {
		t.Fatalf("not signed in after signing up (%v)", err)
	}
	for _, tc := range []struct {
		name, email, password, field string
	}{
		{"", "ben@sample.example", password, "name"},
		{"Ben", "ben", password, "email"},
		{"Ben", "Ben <ben@sample.example>", password, "email"},
		{"Ben", "ben\x00@sample.example", password, "email"},
		{"Ben", "ben\xff@sample.example", password, "email"},
		{"Ben", "ben\u200b@sample.example", password, "email"},
		{"Ben", " ADA@sample.example ", password, "email"},
		{"Ben", "ben@sample.example", "eleven char", "password"},
		{"Ben", "ben@sample.example", string(make([]byte, account.MaxPasswordLength+1)), "password"},
	} {
		_, err := open.SignUp(ctx, home, account.NewUser{Name: tc.name, Email: tc.email, Password: tc.password}, account.NewWorkspace{Name: "Globex"})
		if refusal, ok := fault.As(err); !ok || refusal.Field != tc.field {
			t.Errorf("%q <%q>: %v, want a refusal of %s", tc.name, tc.email, err, tc.field)
		}
	}
	_, err = open.SignUp(ctx, home, sample("ben"), account.NewWorkspace{Name: "Globex"})
	expect(t, "the eleventh from one network", err, fault.Throttled)
	if f.Stores("Globex") {
		t.Error("a refused sign-up left a workspace")
	}
}

func TestWorkspaces(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	ada, guest := f.user("ada"), f.user("guest")
	founded, err := f.Accounts.Operator().CreateWorkspace(ctx, account.NewWorkspace{Name: "Zoë's Café & Co."}, ada.Email)
	if err != nil || founded.Owner.Workspace.Slug != "zoes-cafe-co" || founded.ResetToken != "" {
		t.Fatalf("got %+v, %v, want a slug from the name and no link for an existing user", founded, err)
	}
	for _, name := range []string{"Zoes Cafe Co", "株式会社", "株式会社"} {
		_, err := f.Accounts.CreateWorkspace(ctx, ada, account.NewWorkspace{Name: name})
		expect(t, "a slug for "+name, err, "")
	}
	_, err = f.Accounts.CreateWorkspace(ctx, ada, account.NewWorkspace{Name: "Another", Slug: "Zoes-Cafe-Co"})
	expect(t, "a chosen slug that is taken", err, fault.Duplicate)
	if memberships, err := f.Accounts.Memberships(ctx, ada); err != nil || len(memberships) != 4 {
		t.Errorf("got %d memberships (%v), want 4", len(memberships), err)
	}

	if memberships, err := f.Accounts.Memberships(ctx, guest); err != nil || len(memberships) > 0 {
		t.Errorf("someone who joined none has the memberships %v (%v)", memberships, err)
	}
	_, err = f.Accounts.Operator().AddMember(ctx, founded.Owner.Workspace, guest, access.AdminRole)
	expect(t, "add a member", err, "")
	_, err = f.Accounts.CreateWorkspace(ctx, guest, account.NewWorkspace{Name: "Mine"})
	expect(t, "a guest, with sign-up closed", err, fault.AccessDenied)
	_, err = f.replica(account.Config{OpenSignUp: true}).CreateWorkspace(ctx, guest, account.NewWorkspace{Name: "Mine"})
	expect(t, "a guest, with sign-up open", err, "")

	expect(t, "rename", f.Accounts.Rename(ctx, guest, "Guest Sample"), "")
	if p, err := f.Accounts.Operator().As(ctx, "zoes-cafe-co", "GUEST@sample.example"); err != nil || p.Member.Name != "Guest Sample" {
		t.Errorf("As = %+v, %v", p.Member, err)
	}
	_, err = f.Accounts.Operator().As(ctx, "mine", ada.Email)
	expect(t, "act as a stranger", err, fault.NotFound)
}

func TestFurnishRunsInsideTheNewWorkspace(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.Workspace("globex")
	var failure error
	operator := f.replica(account.Config{Furnish: func(tx *db.Tx, _ access.Workspace) error {
		if moved := tx.Exec(`UPDATE workspaces SET schema_version = 3`); moved.RowsAffected != 1 {
			t.Errorf("Furnish reached %d workspaces (%v)", moved.RowsAffected, moved.Error)
		}
		return failure
	}}).Operator()

	founded, err := operator.CreateWorkspace(t.Context(), account.NewWorkspace{Name: "Acme"}, "new@sample.example")
	if err != nil || founded.Owner.Workspace.SchemaVersion != 3 {
		t.Fatalf("got %+v, %v, want the furnished version", founded.Owner.Workspace, err)
	}
	_, err = f.Accounts.SignIn(t.Context(), account.Attempt{Email: "new@sample.example"})
	expect(t, "sign in before choosing a password", err, fault.Unauthenticated)
	_, err = f.Accounts.ResetPassword(t.Context(), account.Reset{Token: founded.ResetToken}, password)
	expect(t, "choose a password", err, "")

	failure = errors.New("no furniture")
	if _, err := operator.CreateWorkspace(t.Context(), account.NewWorkspace{Name: "Initech"}, "owner@initech.example"); !errors.Is(err, failure) || f.Stores("initech") {
		t.Errorf("got %v, want a failure that leaves nothing", err)
	}
}

func TestSweepKeepsWhatStillWorks(t *testing.T) {
	t.Parallel()
	f := setup(t)
	owner, ada := f.Workspace("acme"), f.user("ada")
	_, _, err := f.Accounts.Invite(t.Context(), owner, "stale@sample.example", access.MemberRole)
	expect(t, "invite", err, "")
	stale := f.signIn(ada)
	f.Exec(`UPDATE user_tokens SET expires_at = now()`)
	f.Exec(`UPDATE invitations SET expires_at = now()`)
	fresh := f.signIn(ada)
	if f.signedIn(stale) {
		t.Error("an expired session works")
	}

	expect(t, "sweep", f.Accounts.Sweep(t.Context()), "")
	f.Exec(`DELETE FROM audit_entries`)                                      // history keeps the address
	if f.Stores("stale@") || f.Stores("pstn_reset_") || !f.signedIn(fresh) { // the reset link was the owner's
		t.Error("the sweep must delete the expired rows, and only those")
	}
}
