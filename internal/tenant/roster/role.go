package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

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

func (g *Glance) queueRoles(batch *pgx.Batch) {
	batch.Queue(`SELECT id, name, rights FROM roles ORDER BY lower(name)`).Query(func(rows pgx.Rows) (err error) {
		g.Roles, err = pgx.CollectRows(rows, scanRole)
		slices.SortStableFunc(g.Roles, func(a, b Role) int { return cmp.Compare(a.rank(), b.rank()) })
		return err
	})
}

func scanRole(row pgx.CollectableRow) (role Role, err error) {
	var stored []byte
	if err := row.Scan(&role.ID, &role.Name, &stored); err != nil {
		return role, err
	}
	role.BuiltIn = stored == nil
	role.Rights, err = RightsOf(role.Name, stored)
	return role, err
}

func (r Role) rank() int {
	if r.BuiltIn {
		return slices.Index(BuiltInRoles(), r.Name)
	}
	return len(BuiltInRoles())
}

// Role returns the role with id. Without one it returns the zero Role, which grants nothing.
func (g *Glance) Role(id uuid.UUID) (Role, bool) {
	for _, role := range g.Roles {
		if role.ID == id {
			return role, true
		}
	}
	return Role{}, false
}

// RoleNamed returns the role called name, in any case.
func (g *Glance) RoleNamed(name string) (Role, error) {
	names := make([]string, len(g.Roles))
	for i, role := range g.Roles {
		if strings.EqualFold(role.Name, strings.TrimSpace(name)) {
			return role, nil
		}
		names[i] = role.Name
	}
	return Role{}, fault.New(fault.ValueInvalid, "There is no role %q.", name).Expecting("one of %s", strings.Join(names, ", ")).On("role")
}
