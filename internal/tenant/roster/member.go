package roster

import (
	"fmt"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Member is a person or a service in one workspace.
type Member struct {
	ID   uuid.UUID
	Name string
	// Email is empty for a service member.
	Email string
	// Role is zero once the member is removed.
	Role      Role
	Service   bool
	Removed   bool
	CreatedAt time.Time
	// Policy is the workspace's, which binds the member's credentials.
	Policy access.Policy
}

// Ref names the member in the audit log.
func (m Member) Ref() string { return "user:" + m.ID.String() }

// In returns the principal of m in workspace.
func (m Member) In(workspace access.Workspace) access.Principal {
	return access.Principal{Workspace: workspace, Member: access.Member{ID: m.ID, Name: m.Name}, Rights: m.Role.Rights, Policy: m.Policy}
}

// Current narrows Members to those who have not been removed.
func Current(q *gorm.DB) *gorm.DB { return q.Where("removed_at IS NULL") }

// Where narrows Members by a condition on the members table.
func Where(condition string, args ...any) func(*gorm.DB) *gorm.DB {
	return func(q *gorm.DB) *gorm.DB { return q.Where(condition, args...) }
}

// Members returns the members, past and present, that pass every filter, by name.
func (r *Roster) Members(filters ...func(*gorm.DB) *gorm.DB) ([]Member, error) {
	var rows []struct {
		ID, RoleID       uuid.UUID
		Name, Email      string
		Service, Removed bool
		CreatedAt        time.Time
	}
	err := r.Tx.Table("members").Scopes(filters...).Order("lower(name), id").
		Select("id, role_id, name, email, created_at, user_id IS NULL AS service, removed_at IS NOT NULL AS removed").Scan(&rows).Error
	if err != nil {
		return nil, fmt.Errorf("read members: %w", err)
	}
	members := make([]Member, len(rows))
	for i, row := range rows {
		role, _ := r.Role(row.RoleID)
		members[i] = Member{
			ID: row.ID, Name: row.Name, Email: row.Email, Role: role,
			Service: row.Service, Removed: row.Removed, CreatedAt: row.CreatedAt, Policy: r.Actor.Policy,
		}
	}
	return members, nil
}

// Member returns the current member with id.
func (r *Roster) Member(id uuid.UUID) (Member, error) {
	members, err := r.Members(Current, Where("id = ?", id))
	if err != nil {
		return Member{}, err
	}
	if len(members) == 0 {
		return Member{}, fault.New(fault.NotFound, "There is no such member.")
	}
	return members[0], nil
}

// MembersByID returns every member, past and present.
func (r *Roster) MembersByID() (map[uuid.UUID]Member, error) {
	members, err := r.Members()
	byID := make(map[uuid.UUID]Member, len(members))
	for _, m := range members {
		byID[m.ID] = m
	}
	return byID, err
}
