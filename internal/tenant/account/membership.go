package account

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Membership is a user's place in one workspace.
type Membership struct {
	access.Principal

	// Role is the name of the member's role.
	Role string
}

var errNoWorkspace = fault.New(fault.NotFound, "There is no such workspace.")

// Memberships returns the workspaces that user belongs to, by name.
func (s *Service) Memberships(ctx context.Context, user User) ([]Membership, error) {
	return unscoped(ctx, s, func(tx *db.Tx) ([]Membership, error) { return membershipsOf(tx, user) })
}

// Principal returns who a signed-in user is in the workspace with slug. One that
// they do not belong to is NOT_FOUND, like one that does not exist.
func (s *Service) Principal(ctx context.Context, user User, slug string) (access.Principal, error) {
	return unscoped(ctx, s, func(tx *db.Tx) (access.Principal, error) {
		return principalOf(tx, slug, roster.Where("m.user_id = ?", user.ID))
	})
}

func membershipsOf(tx *db.Tx, user User) ([]Membership, error) {
	return findMemberships(tx, roster.Where("m.user_id = ?", user.ID))
}

func principalOf(tx *db.Tx, slug string, member func(*gorm.DB) *gorm.DB) (access.Principal, error) {
	if !slugPattern.MatchString(slug) {
		return access.Principal{}, errNoWorkspace
	}
	found, err := findMemberships(tx, member, roster.Where("w.slug = ?", slug))
	if err != nil {
		return access.Principal{}, err
	}
	if len(found) == 0 {
		return access.Principal{}, errNoWorkspace
	}
	return found[0].Principal, nil
}

// findMemberships takes filters on members m and workspaces w. A removed member
// has no role, and so drops out of the join. People come before service members.
func findMemberships(tx *db.Tx, filters ...func(*gorm.DB) *gorm.DB) ([]Membership, error) {
	var rows []struct {
		access.Workspace
		roster.StoredPolicy

		MemberID         uuid.UUID
		MemberName, Role string
		Rights           []byte
	}
	err := tx.Table("members m").Scopes(filters...).
		Joins("JOIN workspaces w ON w.id = m.workspace_id JOIN roles r ON (r.workspace_id, r.id) = (m.workspace_id, m.role_id)").
		Joins(roster.PolicyJoin).
		Select("w.id, w.slug, w.name, w.schema_version, m.id AS member_id, m.name AS member_name, r.name AS role, r.rights, " + roster.PolicyColumns).
		Order("lower(w.name), w.slug, m.user_id NULLS LAST").Scan(&rows).Error
	if err != nil {
		return nil, fmt.Errorf("read memberships: %w", err)
	}
	memberships := make([]Membership, len(rows))
	for i, row := range rows {
		rights, err := roster.RightsOf(row.Role, row.Rights)
		if err != nil {
			return nil, err
		}
		policy, err := row.Policy()
		if err != nil {
			return nil, err
		}
		member := access.Member{ID: row.MemberID, Name: row.MemberName}
		memberships[i] = Membership{Principal: access.Principal{Workspace: row.Workspace, Member: member, Rights: rights, Policy: policy}, Role: row.Role}
	}
	return memberships, nil
}

// change describes something done to the member's account, which each of their workspaces hears of.
func (m Membership) change(action string) audit.Change {
	return audit.Change{Action: action, Targets: []string{roster.Member{ID: m.Member.ID}.Ref()}}
}
