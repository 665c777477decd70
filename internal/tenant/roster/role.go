package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Role is a named set of rights.
type Role struct {
	ID      uuid.UUID
	Name    string
	Rights  access.Rights
	BuiltIn bool
}

// Ref names the role in the audit log.
func (r Role) Ref() string { return "role:" + r.ID.String() }

// BuiltInRoles returns the names of the roles that every workspace has, from most rights to least.
func BuiltInRoles() []string {
	return []string{access.OwnerRole, access.AdminRole, access.MemberRole, access.ViewerRole}
}

// RightsOf returns the rights of a stored role, from its name and rights columns.
func RightsOf(name string, stored []byte) (access.Rights, error) {
	if stored == nil {
		rights, ok := access.BuiltIn(name)
		if !ok {
			return rights, fmt.Errorf("role %q has no rights and is not built in", name)
		}
		return rights, nil
	}
	var rights access.Rights
	if err := json.Unmarshal(stored, &rights); err != nil {
		return access.Rights{}, fmt.Errorf("read the rights of role %q: %w", name, err)
	}
	return rights, nil
}

func loadRoles(tx *db.Tx) ([]Role, error) {
	var rows []struct {
		ID     uuid.UUID
		Name   string
		Rights []byte
	}
	if err := tx.Raw(`SELECT id, name, rights FROM roles ORDER BY lower(name)`).Scan(&rows).Error; err != nil {
		return nil, fmt.Errorf("read roles: %w", err)
	}
	roles := make([]Role, len(rows))
	for i, row := range rows {
		rights, err := RightsOf(row.Name, row.Rights)
		if err != nil {
			return nil, err
		}
		roles[i] = Role{ID: row.ID, Name: row.Name, Rights: rights, BuiltIn: row.Rights == nil}
	}
	slices.SortStableFunc(roles, func(a, b Role) int { return cmp.Compare(a.rank(), b.rank()) })
	return roles, nil
}

func (r Role) rank() int {
	if r.BuiltIn {
		return slices.Index(BuiltInRoles(), r.Name)
	}
	return len(BuiltInRoles())
}

// Role returns the role with id. Without one it returns the zero Role, which grants nothing.
func (r *Roster) Role(id uuid.UUID) (Role, bool) {
	for _, role := range r.Roles {
		if role.ID == id {
			return role, true
		}
	}
	return Role{}, false
}

// RoleNamed returns the role called name, in any case.
func (r *Roster) RoleNamed(name string) (Role, error) {
	names := make([]string, len(r.Roles))
	for i, role := range r.Roles {
		if strings.EqualFold(role.Name, strings.TrimSpace(name)) {
			return role, nil
		}
		names[i] = role.Name
	}
	return Role{}, fault.New(fault.ValueInvalid, "There is no role %q.", name).Expecting("one of %s", strings.Join(names, ", ")).On("role")
}
