package servertest

import (
	"fmt"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

// Password is that of every User.
const Password = "a password for tests"

// User is a person in one workspace, who can sign in with Email and Password.
type User struct {
	access.Principal

	Email, Password string
}

// Workspace makes a furnished workspace and returns its owner, whose address is owner@<slug>.example.
func (s *Server) Workspace(slug string) User {
	s.tb.Helper()
	owner := s.user("owner", slug)
	founded, err := s.Accounts.Operator().CreateWorkspace(s.tb.Context(), account.NewWorkspace{Name: slug, Slug: slug}, owner.Email)
	s.check(err)
	return User{Principal: founded.Owner, Email: owner.Email, Password: Password}
}

// Member adds a person with the named role to the workspace of in.
func (s *Server) Member(in User, role string) User {
	s.tb.Helper()
	user := s.user(fmt.Sprint("member", s.serial.Add(1)), in.Workspace.Slug)
	p, err := s.Accounts.Operator().AddMember(s.tb.Context(), in.Workspace, user, role)
	s.check(err)
	return User{Principal: p, Email: user.Email, Password: Password}
}

func (s *Server) user(name, slug string) account.User {
	s.tb.Helper()
	user, err := s.Accounts.Operator().CreateUser(s.tb.Context(), account.NewUser{Name: name, Email: name + "@" + slug + ".example", Password: Password})
	s.check(err)
	return user
}

// Role adds a role to the workspace of in, and returns its name.
func (s *Server) Role(in User, rights access.Rights) string {
	s.tb.Helper()
	role, err := s.Accounts.CreateRole(s.tb.Context(), access.Operator(in.Workspace), fmt.Sprint("role", s.serial.Add(1)), rights)
	s.check(err)
	return role.Name
}

// Key makes a key for user with the given scopes, or with all of them if none is given.
// Its Token is the bearer token, and its ID revokes it.
func (s *Server) Key(user User, scopes ...access.Scope) credential.Issued {
	s.tb.Helper()
	return s.NarrowedKey(user, "", scopes...)
}

// NarrowedKey is Key with a second role that narrows the user's.
func (s *Server) NarrowedKey(user User, role string, scopes ...access.Scope) credential.Issued {
	s.tb.Helper()
	if len(scopes) == 0 {
		scopes = access.AllScopes()
	}
	issued, err := s.Credentials.CreateKey(s.tb.Context(), user.Principal, credential.NewKey{Name: "Test key", Scopes: scopes, Role: role})
	s.check(err)
	return issued
}
