// Package roster reads who belongs to a workspace and what their roles grant.
// It is the transaction in which accounts and credentials are administered.
package roster

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// Roster is a tenant transaction that knows its workspace's roles.
type Roster struct {
	Tx *db.Tx
	// Actor is the caller, with the rights and the policy that hold inside this transaction.
	Actor access.Principal
	// Roles has the built-in roles first, from most rights to least, then the others by name.
	Roles []Role
}

// Read runs fn for a signed-in member or the operator. A credential is refused
// whatever its member's role: it could otherwise mint its own way out of its scopes.
func Read(ctx context.Context, database *db.DB, p access.Principal, fn func(*Roster) error) error {
	return run(ctx, database, p, Load, fn)
}

// Amend is Read for a change of access. A workspace's changes run one at a time,
// and each reads its actor's rights afresh, so two owners cannot demote each other at once.
func Amend(ctx context.Context, database *db.DB, p access.Principal, fn func(*Roster) error) error {
	return run(ctx, database, p, Lock, fn)
}

func run(ctx context.Context, database *db.DB, p access.Principal, open func(*db.Tx, access.Principal) (*Roster, error), fn func(*Roster) error) error {
	if p.Credential != nil {
		return fault.New(fault.AccessDenied, "Access is managed in the browser, not with a key or a connection.")
	}
	return database.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		r, err := open(tx, p)
		if err != nil {
			return err
		}
		return fn(r)
	})
}

// Lock is Load after waiting for the workspace's other changes of access.
func Lock(tx *db.Tx, p access.Principal) (*Roster, error) {
	// Not a lock on the workspace's row, which would also wait for changes to its schema.
	if err := tx.Exec(`SELECT pg_advisory_xact_lock(hashtextextended(?, 0))`, "roster "+p.Workspace.ID.String()).Error; err != nil {
		return nil, fmt.Errorf("lock the roster: %w", err)
	}
	return Load(tx, p)
}

// Load opens the roster in a transaction that is already bound to p's workspace.
func Load(tx *db.Tx, p access.Principal) (*Roster, error) {
	roles, err := loadRoles(tx)
	if err != nil {
		return nil, err
	}
	if p.Policy, err = loadPolicy(tx); err != nil {
		return nil, err
	}
	r := &Roster{Tx: tx, Actor: p, Roles: roles}
	if p.Member.ID == uuid.Nil {
		return r, nil
	}
	self, err := r.Member(p.Member.ID)
	if fault.CodeOf(err) == fault.NotFound {
		return nil, fault.New(fault.AccessDenied, "You are no longer a member of this workspace.")
	}
	r.Actor.Rights = self.Role.Rights
	return r, err
}

// RequireCover refuses unless the actor holds everything that role grants.
func (r *Roster) RequireCover(role Role) error {
	if !r.Actor.Rights.Cover(role.Rights) {
		return fault.New(fault.AccessDenied, "The role %q has rights that you do not hold, so you cannot grant it or take it away.", role.Name).On("role")
	}
	return nil
}

// Audit records the actor's change to targets.
func (r *Roster) Audit(action string, targets ...string) error {
	return audit.Append(r.Tx, r.Actor, audit.Change{Action: action, Targets: targets})
}
