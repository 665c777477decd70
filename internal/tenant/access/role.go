package access

import (
	"slices"
	"strings"
)

// Action is one thing done to the records of an object.
type Action string

// The actions.
const (
	Read   Action = "read"
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
)

// Actions returns every action, in the order of a role's grid.
func Actions() []Action { return []Action{Read, Create, Update, Delete} }

// Permission is a right over the workspace itself.
type Permission string

// The permissions.
const (
	ReadPeople        Permission = "people:read"
	ManageMembers     Permission = "members:manage"
	ManageRoles       Permission = "roles:manage"
	ManageSchema      Permission = "schema:manage"
	ManageCredentials Permission = "credentials:manage"
	ManageMemory      Permission = "memory:manage"
	ManageAudit       Permission = "audit:manage"
)

// Permissions returns every permission.
func Permissions() []Permission {
	return []Permission{ReadPeople, ManageMembers, ManageRoles, ManageSchema, ManageCredentials, ManageMemory, ManageAudit}
}

func (p Permission) parts() (subject string, action Action) {
	subject, verb, _ := strings.Cut(string(p), ":")
	return subject, Action(verb)
}

// Rights is what a role grants. Its JSON is a stored format.
type Rights struct {
	// Owner marks the one role that can make and unmake owners.
	Owner bool `json:"owner,omitzero"`
	// Everywhere holds on every object, including those added later.
	Everywhere []Action `json:"everywhere,omitempty"`
	// Objects adds actions on single objects, by name.
	Objects     map[string][]Action `json:"objects,omitempty"`
	Permissions []Permission        `json:"permissions,omitempty"`
}

// The names of the roles that every workspace has.
const (
	OwnerRole  = "owner"
	AdminRole  = "admin"
	MemberRole = "member"
	ViewerRole = "viewer"
)

// BuiltIn returns the rights of a built-in role. They live here and not in the
// database, so a new permission reaches existing owners without a migration.
func BuiltIn(name string) (Rights, bool) {
	switch name {
	case OwnerRole, AdminRole:
		return Rights{Owner: name == OwnerRole, Everywhere: Actions(), Permissions: Permissions()}, true
	case MemberRole:
		return Rights{Everywhere: []Action{Read, Create, Update}, Permissions: []Permission{ReadPeople}}, true
	case ViewerRole:
		return Rights{Everywhere: []Action{Read}, Permissions: []Permission{ReadPeople}}, true
	}
	return Rights{}, false
}

// Allow reports whether r grants action on the named object.
func (r Rights) Allow(action Action, object string) bool {
	return slices.Contains(r.Everywhere, action) || slices.Contains(r.Objects[object], action)
}

// Cover reports whether r holds everything that other does. Nobody may grant,
// or take away, rights that theirs do not cover.
func (r Rights) Cover(other Rights) bool {
	for object, actions := range other.Objects {
		if slices.ContainsFunc(actions, func(a Action) bool { return !r.Allow(a, object) }) {
			return false
		}
	}
	return (r.Owner || !other.Owner) && holdsAll(r.Everywhere, other.Everywhere) && holdsAll(r.Permissions, other.Permissions)
}

// Intersect returns what both r and other grant.
func (r Rights) Intersect(other Rights) Rights {
	both := Rights{
		Owner:       r.Owner && other.Owner,
		Everywhere:  common(r.Everywhere, other.Everywhere),
		Objects:     map[string][]Action{},
		Permissions: common(r.Permissions, other.Permissions),
	}
	for _, named := range []map[string][]Action{r.Objects, other.Objects} {
		for object := range named {
			both.Objects[object] = slices.DeleteFunc(Actions(), func(a Action) bool {
				return !r.Allow(a, object) || !other.Allow(a, object)
			})
		}
	}
	return both
}

func common[T comparable](a, b []T) []T {
	return slices.DeleteFunc(slices.Clone(a), func(v T) bool { return !slices.Contains(b, v) })
}

func holdsAll[T comparable](have, want []T) bool { return len(common(want, have)) == len(want) }
