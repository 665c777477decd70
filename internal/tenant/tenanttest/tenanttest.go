// Package tenanttest makes workspaces, members, roles and keys for the tests of
// other packages. Everything goes through the real services, and nobody has a
// password, so nothing is slow.
package tenanttest

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

// Fixture is the tenant services on one test's database. Its methods fail the test on any error.
type Fixture struct {
	DB          *db.DB
	Accounts    *account.Service
	Credentials *credential.Service

	tb     testing.TB
	serial atomic.Int64
}

// New returns a Fixture on database. furnish fills each new workspace, and may be nil.
func New(tb testing.TB, database *db.DB, furnish func(*db.Tx, access.Workspace) error) *Fixture {
	tb.Helper()
	return &Fixture{DB: database, Accounts: account.New(database, account.Config{Furnish: furnish}), Credentials: credential.New(database), tb: tb}
}

// Workspace makes a workspace and returns its owner, whose address is owner@<slug>.example.
func (f *Fixture) Workspace(slug string) access.Principal {
	f.tb.Helper()
	founded, err := f.Accounts.Operator().CreateWorkspace(f.tb.Context(), account.NewWorkspace{Name: slug, Slug: slug}, "owner@"+slug+".example")
	f.check(err)
	return founded.Owner
}

// Member adds a person with the named role to the workspace of in.
func (f *Fixture) Member(in access.Principal, role string) access.Principal {
	f.tb.Helper()
	name := fmt.Sprint("member", f.serial.Add(1))
	user, err := f.Accounts.Operator().CreateUser(f.tb.Context(), account.NewUser{Name: name, Email: name + "@" + in.Workspace.Slug + ".example"})
	f.check(err)
	p, err := f.Accounts.Operator().AddMember(f.tb.Context(), in.Workspace, user, role)
	f.check(err)
	return p
}

// Role adds a role to the workspace of in, and returns its name.
func (f *Fixture) Role(in access.Principal, rights access.Rights) string {
	f.tb.Helper()
	role, err := f.Accounts.CreateRole(f.tb.Context(), access.Operator(in.Workspace), fmt.Sprint("role", f.serial.Add(1)), rights)
	f.check(err)
	return role.Name
}

// MemberWith adds a person with a role of their own to the workspace of in.
func (f *Fixture) MemberWith(in access.Principal, rights access.Rights) access.Principal {
	f.tb.Helper()
	return f.Member(in, f.Role(in, rights))
}

// Key makes a key for member, and returns who it authenticates as.
func (f *Fixture) Key(member access.Principal, scopes ...access.Scope) access.Principal {
	f.tb.Helper()
	return f.NarrowedKey(member, "", scopes...)
}

// NarrowedKey is Key with a second role that narrows the member's.
func (f *Fixture) NarrowedKey(member access.Principal, role string, scopes ...access.Scope) access.Principal {
	f.tb.Helper()
	issued, err := f.Credentials.CreateKey(f.tb.Context(), member, credential.NewKey{Name: "Test key", Scopes: scopes, Role: role})
	f.check(err)
	p, err := f.Credentials.Authenticate(f.tb.Context(), issued.Token)
	f.check(err)
	return p
}

// Connect connects client for member as if it had passed consent, and returns the connection's id and an access token.
func (f *Fixture) Connect(member access.Principal, client credential.Client, grant credential.Grant) (id uuid.UUID, token string) {
	f.tb.Helper()
	token = credential.TokenPrefix.New()
	f.check(f.DB.Tenant(f.tb.Context(), member.Workspace.ID, func(tx *db.Tx) (err error) {
		if id, err = credential.Connect(tx, member, client, grant, time.Minute); err != nil {
			return err
		}
		return credential.AddToken(tx, id, secret.Hash(token), time.Hour)
	}))
	return id, token
}

// Audited returns the actions of the changes audited in the workspace of in, oldest first.
func (f *Fixture) Audited(in access.Principal) (actions []string) {
	f.tb.Helper()
	f.check(f.DB.Tenant(f.tb.Context(), in.Workspace.ID, func(tx *db.Tx) error {
		return tx.Raw(`SELECT action FROM audit_entries WHERE action <> '' ORDER BY id`).Scan(&actions).Error
	}))
	return actions
}

// Exec runs a statement outside row-level security, such as one that moves an expiry into the past.
func (f *Fixture) Exec(statement string, args ...any) {
	f.tb.Helper()
	f.check(f.DB.Unscoped(f.tb.Context(), func(tx *db.Tx) error { return tx.Exec(statement, args...).Error }))
}

func (f *Fixture) check(err error) {
	f.tb.Helper()
	if err != nil {
		f.tb.Fatal(err)
	}
}
