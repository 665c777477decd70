package account

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Members returns the current members, by name. Someone who may neither read
// people nor manage members sees only themselves.
func (s *Service) Members(ctx context.Context, p access.Principal) (members []roster.Member, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		members, err = r.Members(roster.Current, visibleTo(r.Actor))
		return err
	})
	return members, err
}

// AddServiceMember adds a member that holds keys and cannot sign in. It needs members:manage.
func (s *Service) AddServiceMember(ctx context.Context, p access.Principal, name, roleName string) (member roster.Member, err error) {
	err = s.manage(ctx, p, access.ManageMembers, func(r *roster.Roster) error {
		name, err := label.Clean("name", name)
		if err != nil {
			return err
		}
		role, err := grantable(r, roleName)
		if err != nil {
			return err
		}
		if role.Rights.Owner {
			return errServiceOwner
		}
		if member, err = insertMember(r, User{Name: name}, role); err != nil {
			return err
		}
		return r.AuditDetails("member.add", audit.Is("role", role.Name), member.Ref(), role.Ref())
	})
	return member, err
}

var errServiceOwner = fault.New(fault.ValueInvalid, "A service member cannot be an owner.").On("role")

// Manageable returns a member whose role p may change, or the refusal that ChangeRole would give whatever the new role.
func (s *Service) Manageable(ctx context.Context, p access.Principal, id uuid.UUID) (member roster.Member, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		if err := r.Actor.RequirePermission(access.ManageMembers); err != nil {
			return err
		}
		if member, err = r.Member(id); err != nil {
			return err
		}
		return r.RequireCover(member.Role)
	})
	return member, err
}

// ChangeRole gives a member another role. It needs members:manage, and every right of both roles.
func (s *Service) ChangeRole(ctx context.Context, p access.Principal, id uuid.UUID, roleName string) error {
	return s.manage(ctx, p, access.ManageMembers, func(r *roster.Roster) error {
		member, err := r.Member(id)
		if err != nil {
			return err
		}
		if err := r.RequireCover(member.Role); err != nil {
			return err
		}
		role, err := grantable(r, roleName)
		if err != nil || role.ID == member.Role.ID {
			return err
		}
		if member.Service && role.Rights.Owner {
			return errServiceOwner
		}
		if err := requireAnotherOwner(r, member); err != nil {
			return err
		}
		if err := r.Tx.Exec(`UPDATE members SET role_id = ? WHERE id = ?`, role.ID, id).Error; err != nil {
			return fmt.Errorf("change a member's role: %w", err)
		}
		if err := r.AuditDetails("member.change_role", audit.Moved("role", member.Role.Name, role.Name), member.Ref(), role.Ref()); err != nil {
			return err
		}
		return withdrawUnbacked(r)
	})
}

// manage runs a change of access that needs a permission.
func (s *Service) manage(ctx context.Context, p access.Principal, permission access.Permission, fn func(*roster.Roster) error) error {
	return roster.Amend(ctx, s.db, p, func(r *roster.Roster) error {
		if err := r.Actor.RequirePermission(permission); err != nil {
			return err
		}
		return fn(r)
	})
}

func grantable(r *roster.Roster, name string) (roster.Role, error) {
	if name == "" {
		return roster.Role{}, fault.New(fault.ValueInvalid, "Choose a role.").On("role")
	}
	role, err := r.RoleNamed(name)
	if err != nil {
		return role, err
	}
	return role, r.RequireCover(role)
}

// requireAnotherOwner refuses to let the last owner stop being one.
func requireAnotherOwner(r *roster.Roster, member roster.Member) error {
	if !member.Role.Rights.Owner {
		return nil
	}
	others, err := r.Members(roster.Where("role_id = ? AND id <> ?", member.Role.ID, member.ID), roster.Part(0, 1))
	if err != nil || len(others) > 0 {
		return err
	}
	return fault.New(fault.Conflict, "%s is the only owner. Make someone else an owner first.", member.Name)
}

// insertMember adds a service member if user has only a name.
func insertMember(r *roster.Roster, user User, role roster.Role) (roster.Member, error) {
	member := roster.Member{ID: db.NewID(), Name: user.Name, Email: user.Email, Role: role, Service: user.ID == uuid.Nil, CreatedAt: db.Now()}
	err := r.Tx.Exec(`INSERT INTO members (workspace_id, id, user_id, name, email, role_id, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)`,
		r.Actor.Workspace.ID, member.ID, db.NullID(user.ID), user.Name, user.Email, role.ID, member.CreatedAt).Error
	if db.IsDuplicate(err) {
		return member, fault.New(fault.Duplicate, "%s is already a member.", user.Name).On("name")
	}
	return member, err
}
