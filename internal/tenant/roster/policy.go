package roster

import (
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

// PolicyJoin and PolicyColumns add a StoredPolicy to any query on workspaces w,
// so that reading the policy costs no round trip of its own.
const (
	PolicyJoin = `LEFT JOIN policies p ON p.workspace_id = w.id
LEFT JOIN roles pr ON (pr.workspace_id, pr.id) = (p.workspace_id, p.role_id)`
	PolicyColumns = `p.clients AS policy_clients, coalesce(p.max_level, '') AS policy_max_level,
coalesce(p.scopes_off, '') AS policy_off, coalesce(p.starting_toolsets, '') AS policy_starting,
coalesce(p.max_key_days, 0) AS policy_max_key_days, coalesce(pr.name, '') AS policy_role, pr.rights AS policy_rights,
coalesce(p.always_ask, false) AS policy_always_ask`
)

// StoredPolicy is PolicyColumns, as GORM or pgx scans them.
type StoredPolicy struct {
	PolicyClients                             *string
	PolicyMaxLevel, PolicyOff, PolicyStarting string
	PolicyMaxKeyDays                          int
	PolicyRole                                string
	PolicyRights                              []byte
	PolicyAlwaysAsk                           bool
}

// Targets returns where pgx scans each of PolicyColumns.
func (s *StoredPolicy) Targets() []any {
	return []any{&s.PolicyClients, &s.PolicyMaxLevel, &s.PolicyOff, &s.PolicyStarting, &s.PolicyMaxKeyDays, &s.PolicyRole, &s.PolicyRights, &s.PolicyAlwaysAsk}
}

// Policy returns the policy that s holds.
func (s *StoredPolicy) Policy() (access.Policy, error) {
	policy := access.Policy{
		MaxLevel: access.Level(s.PolicyMaxLevel), MaxKeyDays: s.PolicyMaxKeyDays, AlwaysAsk: s.PolicyAlwaysAsk,
		Off: words[access.Scope](s.PolicyOff), Starting: words[access.Toolset](s.PolicyStarting),
	}
	if s.PolicyClients != nil {
		policy.OnlyListed, policy.Clients = true, words[access.ClientRule](*s.PolicyClients)
	}
	if s.PolicyRole == "" {
		return policy, nil
	}
	rights, err := RightsOf(s.PolicyRole, s.PolicyRights)
	policy.Role = &access.PolicyRole{Name: s.PolicyRole, Rights: rights}
	return policy, err
}

func words[Word ~string](text string) (list []Word) {
	for word := range strings.FieldsSeq(text) {
		list = append(list, Word(word))
	}
	return list
}

func (g *Glance) queuePolicy(batch *pgx.Batch) {
	batch.Queue(`SELECT ` + PolicyColumns + ` FROM workspaces w ` + PolicyJoin + ` WHERE w.id = current_workspace()`).Query(func(rows pgx.Rows) error {
		var stored StoredPolicy
		_, err := pgx.ForEachRow(rows, stored.Targets(), func() (err error) {
			g.Actor.Policy, err = stored.Policy()
			return err
		})
		return err
	})
}

// NamedByPolicy reports whether the workspace's policy narrows credentials by role.
func (r *Roster) NamedByPolicy(role Role) bool {
	return r.Actor.Policy.Role != nil && r.Actor.Policy.Role.Name == role.Name
}
