// Package access decides what a caller may do. It is pure: a Principal is read
// from the database on every request, and everything else follows from it.
//
//	rights = member's role ∩ credential's role ∩ scopes ∩ level ∩ workspace policy
package access

import (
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
	// Policy is the workspace's. It binds only a credential.
	Policy Policy
	// FilesOnly is set by InDrive.
	FilesOnly bool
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
	// Client is nil for a key.
	Client *Client
	// KeyDays is the whole days since a key's secret was issued.
	KeyDays int
	// Ended marks a credential that is revoked or expired. No request has one, but it can be explained.
	Ended bool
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

// Opens reports whether p may list and call the tools behind scope.
func (p Principal) Opens(scope Scope) bool { return p.OnTools(scope) == Allowed }

// Knows reports whether p's roles let it read the object, whatever its scopes.
// An object that p does not know is left out of every schema, label and hint.
func (p Principal) Knows(object string) bool {
	return p.Standing()|p.onRoles(func(r roles) bool { return r.allow(Read, object) }) == Allowed
}

// Can reports whether p may perform action on the records of the named object.
func (p Principal) Can(action Action, object string) bool {
	return p.OnRecords(action, object) == Allowed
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
	return p.OnPermission(permission) == Allowed
}

// RequirePermission is May as an error.
func (p Principal) RequirePermission(permission Permission) error {
	if p.May(permission) {
		return nil
	}
	subject, action := permission.parts()
	return Denied(action, subject)
}
