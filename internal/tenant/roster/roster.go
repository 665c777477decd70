// Package roster reads who belongs to a workspace and what their roles grant.
// It is the transaction in which accounts and credentials are administered.
package roster

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// Glance is what a roster knows before it is asked anything.
type Glance struct {
	// Actor is the caller, with the rights and the policy that held when it was read.
	Actor access.Principal
	// Self is the actor's member, and zero for the operator.
	Self Member
	// Roles has the built-in roles first, from most rights to least, then the others by name.
	Roles []Role
}

// Roster is a tenant transaction that knows its workspace's roles.
type Roster struct {
	Glance

	Tx *db.Tx
}

var errNotInBrowser = fault.New(fault.AccessDenied, "Access is managed in the browser, not with a key or a connection.")

// Peek is Read in one round trip, for work that has nothing more to ask.
func Peek(ctx context.Context, database *db.DB, p access.Principal) (*Glance, error) {
	if p.Credential != nil {
		return nil, errNotInBrowser
	}
	g := &Glance{Actor: p}
	if err := database.TenantBatch(ctx, p.Workspace.ID, g.queue); err != nil {
		return nil, fmt.Errorf("read the roster: %w", err)
	}
	return g, g.requireMember()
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
		return errNotInBrowser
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
	return loadAfter(tx, p, func(batch *pgx.Batch) {
		// Not a lock on the workspace's row, which would also wait for changes to its schema.
		batch.Queue(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "roster "+p.Workspace.ID.String())
	})
}

// Load opens the roster in a transaction that is already bound to p's workspace.
func Load(tx *db.Tx, p access.Principal) (*Roster, error) {
	return loadAfter(tx, p, func(*pgx.Batch) {})
}

func loadAfter(tx *db.Tx, p access.Principal, first func(*pgx.Batch)) (*Roster, error) {
	r := &Roster{Glance: Glance{Actor: p}, Tx: tx}
	err := tx.Batch(func(batch *pgx.Batch) {
		first(batch)
		r.queue(batch)
	})
	if err != nil {
		return nil, fmt.Errorf("read the roster: %w", err)
	}
	return r, r.requireMember()
}

func (g *Glance) queue(batch *pgx.Batch) {
	g.queueRoles(batch)
	g.queuePolicy(batch)
	g.queueMembers(batch, []uuid.UUID{g.Actor.Member.ID}, func(self Member) { g.Self, g.Actor.Rights = self, self.Role.Rights })
}

func (g *Glance) requireMember() error {
	if g.Self.Removed || g.Self.ID != g.Actor.Member.ID {
		return fault.New(fault.AccessDenied, "You are no longer a member of this workspace.")
	}
	return nil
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
