package account_test

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
)

func TestSignInAndOut(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	ada := f.user("ada")
	session, err := f.Accounts.SignIn(ctx, account.Attempt{Email: " Ada@Sample.example", Password: password})
	expect(t, "sign in", err, "")
	other := f.signIn(ada)

	for _, secret := range []string{session.Token, session.Browser, password} {
		if f.Stores(secret) {
			t.Errorf("the database holds %q", secret)
		}
	}
	_, err = f.Accounts.SignedIn(ctx, session.Browser)
	expect(t, "the browser's token as a session", err, fault.Unauthenticated)
	_, err = f.Accounts.CheckReset(ctx, session.Token)
	expect(t, "a session as a reset link", err, fault.NotFound)

	expect(t, "sign out", f.Accounts.SignOut(ctx, session.Token), "")
	if f.signedIn(session) || !f.signedIn(other) {
		t.Error("signing out must end that session alone")
	}
}

// guess tries a wrong password n times, and returns the answers.
func (f fixture) guess(n int, email, from string) (answers []string) {
	f.t.Helper()
	for range n {
		_, err := f.replica(account.Config{}).SignIn(f.t.Context(), account.Attempt{Email: email, Password: "wrong", From: netip.MustParseAddr(from)})
		answers = append(answers, fmt.Sprint(fault.CodeOf(err), " ", err))
	}
	return answers
}

func TestRefusalsDoNotTellWhoHasAnAccount(t *testing.T) {
	t.Parallel()
	f := setup(t)
	want := slices.Repeat([]string{"UNAUTHENTICATED The email address or the password is wrong."}, 10)
	want = append(want, "THROTTLED Too many attempts. Try again in 15 minutes.")
	for _, email := range []string{f.user("ada").Email, "nobody@sample.example", "\x00\xff"} {
		if diff := cmp.Diff(want, f.guess(11, email, "198.51.100.1")); diff != "" {
			t.Errorf("%q: %s", email, diff)
		}
	}
}

func TestStrangersCannotLockAPersonOut(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ada, ben := f.user("ada"), f.user("ben")
	try := func(from, browser string) error {
		_, err := f.Accounts.SignIn(t.Context(), account.Attempt{Email: ada.Email, Password: password, From: netip.MustParseAddr(from), Browser: browser})
		return err
	}

	f.guess(60, ada.Email, "2001:db8::1")
	expect(t, "the right password, from the guesser's /64", try("2001:db8::2", ""), fault.Throttled)
	known := f.signIn(ada).Browser

	for i := range 4 {
		f.guess(10, ada.Email, fmt.Sprint("198.51.100.", i))
	}
	expect(t, "a new browser, after guesses from five networks", try("192.0.2.1", ""), fault.Throttled)
	expect(t, "a browser known to someone else", try("192.0.2.1", f.signIn(ben).Browser), fault.Throttled)
	expect(t, "a known browser, even on a guesser's network", try("2001:db8::1", known), "")

	f.Exec(`UPDATE throttles SET expires_at = now()`)
	expect(t, "after the window", try("2001:db8::1", ""), "")
}

func TestOneNetworkCannotTryEveryAccount(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ada := f.user("ada")
	for range 12 {
		f.signIn(ada) // right passwords do not count
	}
	for i := range 49 {
		f.guess(1, fmt.Sprintf("user%d@sample.example", i), "::ffff:"+home.String())
	}
	f.signIn(ada)
	f.guess(1, "last@sample.example", home.String())
	_, err := f.Accounts.SignIn(t.Context(), account.Attempt{Email: ada.Email, Password: password, From: home})
	expect(t, "after 50 wrong passwords", err, fault.Throttled)
}

func TestSimultaneousGuessesShareOneAllowance(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ada := f.user("ada")
	checked := race(t, slices.Repeat([]func() error{func() error {
		_, err := f.replica(account.Config{}).SignIn(t.Context(), account.Attempt{Email: ada.Email, Password: "wrong", From: home})
		if fault.CodeOf(err) == fault.Unauthenticated {
			return nil
		}
		return err
	}}, 16)...)
	if checked != 10 {
		t.Errorf("%d guesses were checked, want 10", checked)
	}
}

func TestChangePassword(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	owner, ada := f.Workspace("acme"), f.user("ada")
	_, err := f.Accounts.Operator().AddMember(ctx, owner.Workspace, ada, access.MemberRole)
	expect(t, "add a member", err, "")
	elsewhere, bystander := f.signIn(ada), f.signIn(f.user("ben"))
	link, err := f.Accounts.Operator().IssueReset(ctx, ada.Email)
	expect(t, "issue a reset link", err, "")

	_, err = f.Accounts.ChangePassword(ctx, ada, "wrong", "another password")
	expect(t, "with the wrong password", err, fault.ValueInvalid)
	if !f.signedIn(elsewhere) {
		t.Fatal("a refused change ended a session")
	}
	session, err := f.Accounts.ChangePassword(ctx, ada, password, "another password")
	expect(t, "with the right one", err, "")

	if !f.signedIn(session) || f.signedIn(elsewhere) || !f.signedIn(bystander) {
		t.Error("a change must end the user's other sessions, and nobody else's")
	}
	_, err = f.Accounts.CheckReset(ctx, link)
	expect(t, "an earlier reset link", err, fault.NotFound)
	_, err = f.Accounts.SignIn(ctx, account.Attempt{Email: ada.Email, Password: password})
	expect(t, "the old password", err, fault.Unauthenticated)
	_, err = f.Accounts.SignIn(ctx, account.Attempt{Email: ada.Email, Password: "another password"})
	expect(t, "the new password", err, "")
	if diff := cmp.Diff([]string{"workspace.create", "member.add", "password.reset_link", "password.change"}, f.Audited(owner)); diff != "" {
		t.Error(diff)
	}
}

func TestAResetLinkWorksOnce(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	ada := f.user("ada")
	before := f.signIn(ada)
	_, err := f.Accounts.Operator().IssueReset(ctx, "nobody@sample.example")
	expect(t, "for an unknown address", err, fault.NotFound)
	earlier, _ := f.Accounts.Operator().IssueReset(ctx, ada.Email)
	link, _ := f.Accounts.Operator().IssueReset(ctx, ada.Email)
	reset := func(token, password string) error {
		_, err := f.Accounts.ResetPassword(ctx, account.Reset{Token: token}, password)
		return err
	}

	expect(t, "a replaced link", reset(earlier, password), fault.NotFound)
	expect(t, "a short password", reset(link, "short"), fault.ValueInvalid)
	if got := race(t, slices.Repeat([]func() error{func() error { return reset(link, password) }}, 4)...); got != 1 {
		t.Errorf("the link worked %d times", got)
	}
	if f.signedIn(before) {
		t.Error("a session outlived the reset")
	}
}
