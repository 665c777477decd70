// Package access decides what a caller may do. It is pure: a Principal is read
// from the database on every request, and everything else follows from it.
//
//	rights = member's role ∩ credential's role ∩ scopes ∩ level
package access

import (
	"slices"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// Principal is one caller in one workspace.
type Principal struct {
	Workspace Workspace
	Member    Member
	// Rights are those of the member's role.
	Rights Rights
	// Credential is nil for a signed-in browser and for the operator.
	Credential *Credential
}

// Workspace is the tenant that a principal acts in.
type Workspace struct {
	ID   uuid.UUID
	Slug string
	Name string
	// SchemaVersion moves with every change to the workspace's objects, so
	// that a cached schema is never older than the request.
	SchemaVersion int64
}

// Member is who acts. The operator has the nil ID.
type Member struct {
	ID   uuid.UUID
	Name string
}

// Credential is what an API key or a connection narrows its member to.
type Credential struct {
	ID     uuid.UUID
	Scopes []Scope
	Level  Level
	// Narrowing is the rights of the credential's own role, if it has one.
	Narrowing *Rights
}

// Operator returns the principal of the command line, which holds the database anyway.
func Operator(workspace Workspace) Principal {
	rights, _ := BuiltIn(OwnerRole)
	return Principal{Workspace: workspace, Member: Member{Name: "Operator"}, Rights: rights}
}

// CredentialID returns the id of p's credential, or the nil ID without one.
func (p Principal) CredentialID() uuid.UUID {
	if p.Credential == nil {
		return uuid.Nil
	}
	return p.Credential.ID
}

// roles returns what both of p's roles grant, before scopes.
func (p Principal) roles() Rights {
	if p.Credential == nil || p.Credential.Narrowing == nil {
		return p.Rights
	}
	return p.Rights.Intersect(*p.Credential.Narrowing)
}

func (p Principal) holds(scope Scope) bool {
	c := p.Credential
	return c == nil || slices.Contains(c.Scopes, scope) && c.Level.Includes(scope.Level())
}

// Opens reports whether p may list and call the tools behind scope: it holds
// the scope, and its roles leave those tools something to do.
func (p Principal) Opens(scope Scope) bool {
	if !p.holds(scope) {
		return false
	}
	switch roles := p.roles(); {
	case scope == WorkspaceRead:
		return roles.AllowSomewhere(Read)
	case scope == WorkspaceDelete:
		return roles.AllowSomewhere(Delete)
	case scope.Level() == LevelRead || scope.IsPersonal():
		return true
	default:
		return roles.AllowSomewhere(Create) || roles.AllowSomewhere(Update)
	}
}

// Knows reports whether p's roles let it read the object, whatever its scopes.
// An object that p does not know is left out of every schema, label and hint.
func (p Principal) Knows(object string) bool { return p.rolesAllow(Read, object) }

// Can reports whether p may perform action on the records of the named object.
func (p Principal) Can(action Action, object string) bool {
	scope := WorkspaceWrite
	switch action {
	case Read:
		scope = WorkspaceRead
	case Delete:
		scope = WorkspaceDelete
	case Create, Update:
	}
	return p.holds(scope) && p.rolesAllow(action, object)
}

func (p Principal) rolesAllow(action Action, object string) bool {
	c := p.Credential
	return p.Rights.Allow(action, object) && (c == nil || c.Narrowing == nil || c.Narrowing.Allow(action, object))
}

// Require is Can as an error.
func (p Principal) Require(action Action, object string) error {
	if !p.Can(action, object) {
		return Denied(action, object)
	}
	return nil
}

// Denied is the refusal of action on the named object.
func Denied(action Action, object string) *fault.Error {
	return fault.New(fault.AccessDenied, "Access denied: not authorized to %s %q", action, object)
}

// May reports whether p holds a permission.
func (p Principal) May(permission Permission) bool {
	return slices.Contains(p.roles().Permissions, permission)
}

// RequirePermission is May as an error.
func (p Principal) RequirePermission(permission Permission) error {
	if p.May(permission) {
		return nil
	}
	subject, action := permission.parts()
	return Denied(action, subject)
}
