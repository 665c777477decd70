package credential

import (
	"slices"
	"strings"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// SpokenFor returns the members that the actor SpeaksFor: their own, and then, by name, the service members that pass every filter.
func SpokenFor(r *roster.Roster, filters ...func(*gorm.DB) *gorm.DB) ([]roster.Member, error) {
	var own []roster.Member
	if r.Self.ID != uuid.Nil {
		own = append(own, r.Self)
	}
	var covered []uuid.UUID
	for _, role := range r.Roles {
		if SpeaksFor(r.Actor, roster.Member{ID: uuid.Max, Service: true, Role: role}) {
			covered = append(covered, role.ID)
		}
	}
	if len(covered) == 0 {
		return own, nil
	}
	services, err := r.Members(append(filters, roster.Current, roster.Where("user_id IS NULL AND role_id IN ? AND id <> ?", covered, r.Self.ID))...)
	return append(own, services...), err
}

// WorkingAmong returns those of ids that are active credentials. Its caller has authorised itself.
func WorkingAmong(r *roster.Roster, ids []uuid.UUID) ([]Credential, error) {
	return load(r, roster.Where(credentialLives+" AND c.id = ANY (?::uuid[])", idArray(ids)))
}

// Wielded returns the active credentials that can use scope, of the members that the actor SpeaksFor.
func Wielded(r *roster.Roster, scope access.Scope) ([]Credential, error) {
	members, err := SpokenFor(r)
	if err != nil {
		return nil, err
	}
	ids := make([]uuid.UUID, len(members))
	for i, m := range members {
		ids[i] = m.ID
	}
	holding, err := load(r, roster.Where(credentialLives+" AND c.member_id = ANY (?::uuid[]) AND strpos(c.scopes, ?) > 0", idArray(ids), scope))
	return slices.DeleteFunc(holding, func(c Credential) bool { return !c.Principal(r.Actor.Workspace).Opens(scope) }), err
}

// idArray is one argument. GORM would make a slice one for each id, and so a statement for each length.
func idArray(ids []uuid.UUID) string { return "{" + strings.Join(uuid.UUIDs(ids).Strings(), ",") + "}" }
