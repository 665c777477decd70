package account

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// RoleUse is a role, and how many of each thing depend on it.
type RoleUse struct {
	roster.Role

	Members, Invitations, Credentials int
	// Compulsory marks the role that the policy narrows credentials by.
	Compulsory bool
}

// InUse reports whether anything depends on the role.
func (u RoleUse) InUse() bool { return u.Members+u.Invitations+u.Credentials > 0 || u.Compulsory }

// Roles returns the workspace's roles. Every member may ask, to narrow a key by one.
func (s *Service) Roles(ctx context.Context, p access.Principal) ([]roster.Role, error) {
	g, err := roster.Peek(ctx, s.db, p)
	if err != nil {
		return nil, err
	}
	return g.Roles, nil
}

// RoleUses is Roles with what depends on each. It needs roles:manage.
func (s *Service) RoleUses(ctx context.Context, p access.Principal) (uses []RoleUse, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		if err := r.Actor.RequirePermission(access.ManageRoles); err != nil {
			return err
		}
		uses, err = roleUses(r)
		return err
	})
	return uses, err
}

func roleUses(r *roster.Roster) ([]RoleUse, error) {
	uses := make([]RoleUse, len(r.Roles))
	err := r.Tx.Batch(func(batch *pgx.Batch) {
		for i, role := range r.Roles {
			use := &uses[i]
			use.Role, use.Compulsory = role, r.NamedByPolicy(role)
			batch.Queue(`SELECT (SELECT count(*) FROM members WHERE role_id = $1),
				(SELECT count(*) FROM invitations WHERE role_id = $1 AND expires_at > now()),
				(SELECT count(*) FROM credentials c WHERE role_id = $1 AND `+credential.Lives+`)`, role.ID,
			).QueryRow(func(row pgx.Row) error { return row.Scan(&use.Members, &use.Invitations, &use.Credentials) })
		}
	})
	if err != nil {
		return nil, fmt.Errorf("count what depends on each role: %w", err)
	}
	return uses, nil
}

// CreateRole adds a role. It needs roles:manage and every right granted.
func (s *Service) CreateRole(ctx context.Context, p access.Principal, name string, rights access.Rights) (role roster.Role, err error) {
	err = s.manage(ctx, p, access.ManageRoles, func(r *roster.Roster) error {
		if role, err = saveRole(r, roster.Role{ID: db.NewID(), Name: name, Rights: rights}); err != nil {
			return err
		}
		return r.AuditDetails("role.create", roleDetails(roster.Role{}, role), role.Ref())
	})
	return role, err
}

// UpdateRole replaces a custom role's name and rights. It needs roles:manage and
// every right of the role, before and after, so editing one's own role gains nothing.
func (s *Service) UpdateRole(ctx context.Context, p access.Principal, id uuid.UUID, name string, rights access.Rights) error {
	return s.manage(ctx, p, access.ManageRoles, func(r *roster.Roster) error {
		i, err := editableRole(r, id)
		if err != nil {
			return err
		}
		was := r.Roles[i]
		if r.Roles[i], err = saveRole(r, roster.Role{ID: id, Name: name, Rights: rights}); err != nil {
			return err
		}
		if err := r.AuditDetails("role.update", roleDetails(was, r.Roles[i]), r.Roles[i].Ref()); err != nil {
			return err
		}
		return withdrawUnbacked(r)
	})
}

// DeleteRole deletes a custom role that nothing depends on. It needs roles:manage and every right of the role.
func (s *Service) DeleteRole(ctx context.Context, p access.Principal, id uuid.UUID) error {
	return s.manage(ctx, p, access.ManageRoles, func(r *roster.Roster) error {
		i, err := editableRole(r, id)
		if err != nil {
			return err
		}
		uses, err := roleUses(r)
		if err != nil {
			return err
		}
		if uses[i].Compulsory {
			return fault.New(fault.Conflict, "The workspace's policy narrows credentials by the role %q. Choose another there first.", uses[i].Name)
		}
		if uses[i].InUse() {
			return fault.New(fault.Conflict, "The role %q is in use. Move its members to another, withdraw its invitations and revoke the keys that it narrows first.", uses[i].Name)
		}
		if err := credential.ReleaseRole(r, id); err != nil {
			return err
		}
		err = r.Tx.Exec(`WITH expired AS (DELETE FROM invitations WHERE role_id = ?) DELETE FROM roles WHERE id = ?`, id, id).Error
		if err != nil {
			return fmt.Errorf("delete a role: %w", err)
		}
		return r.AuditDetails("role.delete", audit.Is("name", uses[i].Name), uses[i].Ref())
	})
}

// editableRole returns the place in r.Roles of a role that the actor may change.
func editableRole(r *roster.Roster, id uuid.UUID) (int, error) {
	i := slices.IndexFunc(r.Roles, func(role roster.Role) bool { return role.ID == id })
	switch {
	case i < 0:
		return 0, fault.New(fault.NotFound, "There is no such role.")
	case r.Roles[i].BuiltIn:
		return 0, fault.New(fault.Conflict, "A built-in role cannot be changed. Make a new role from a copy of it.")
	case r.NamedByPolicy(r.Roles[i]) && !r.Actor.IsAdmin():
		// They could otherwise widen what binds their own credentials.
		return 0, fault.New(fault.AccessDenied, "This role is part of the workspace's policy, so only someone who sets the policy can change it.")
	}
	return i, r.RequireCover(r.Roles[i])
}

func saveRole(r *roster.Roster, role roster.Role) (_ roster.Role, err error) {
	if role.Name, err = label.Clean("name", role.Name); err != nil {
		return role, err
	}
	if err := checkRights(role.Rights); err != nil {
		return role, err
	}
	if err := r.RequireCover(role); err != nil {
		return role, err
	}
	// Not left to the unique index, whose idea of case depends on the database's locale.
	if other, err := r.RoleNamed(role.Name); err == nil && other.ID != role.ID {
		return role, fault.New(fault.Duplicate, "There is already a role called %q.", other.Name).On("name")
	}
	rights, err := json.Marshal(role.Rights, json.Deterministic(true))
	if err != nil {
		return role, fmt.Errorf("encode a role's rights: %w", err)
	}
	return role, r.Tx.Exec(`
		INSERT INTO roles (workspace_id, id, name, rights) VALUES (?, ?, ?, ?)
		ON CONFLICT (workspace_id, id) DO UPDATE SET name = excluded.name, rights = excluded.rights`,
		r.Actor.Workspace.ID, role.ID, role.Name, string(rights)).Error
}

var objectName = regexp.MustCompile(`^[\w-]{1,64}$`)

func checkRights(rights access.Rights) error {
	if rights.Owner {
		return fault.New(fault.ValueInvalid, "Only the built-in owner role can make owners.")
	}
	for object := range rights.Objects {
		if !objectName.MatchString(object) {
			return fault.New(fault.ValueInvalid, "%q is not the name of an object.", object)
		}
	}
	if everything, _ := access.BuiltIn(access.AdminRole); !everything.Cover(rights) {
		return fault.New(fault.ValueInvalid, "The role names a right that does not exist.").Expecting("actions of %v and permissions of %v", access.Actions(), access.Permissions())
	}
	return nil
}
