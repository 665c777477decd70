package roster

import (
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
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

// Part narrows any list to at most limit rows, after the first skipped.
func Part(skipped, limit int) func(*gorm.DB) *gorm.DB {
	return func(q *gorm.DB) *gorm.DB { return q.Offset(skipped).Limit(limit) }
}

// Where narrows Members by a condition on the members table.
func Where(condition string, args ...any) func(*gorm.DB) *gorm.DB {
	return func(q *gorm.DB) *gorm.DB { return q.Where(condition, args...) }
}

const memberColumns = `id, role_id, name, email, created_at, user_id IS NULL AS service, removed_at IS NOT NULL AS removed`

// memberRow is memberColumns, in their order.
type memberRow struct {
	ID, RoleID       uuid.UUID
	Name, Email      string
	CreatedAt        time.Time
	Service, Removed bool
}

func (g *Glance) memberOf(row memberRow) Member {
	role, _ := g.Role(row.RoleID)
	return Member{
		ID: row.ID, Name: row.Name, Email: row.Email, Role: role,
		Service: row.Service, Removed: row.Removed, CreatedAt: row.CreatedAt, Policy: g.Actor.Policy,
	}
}

// Members returns the members, past and present, that pass every filter, by name.
func (r *Roster) Members(filters ...func(*gorm.DB) *gorm.DB) ([]Member, error) {
	var rows []memberRow
	if err := r.Tx.Table("members").Scopes(filters...).Order("folded_name, id").Select(memberColumns).Scan(&rows).Error; err != nil {
		return nil, fmt.Errorf("read members: %w", err)
	}
	members := make([]Member, len(rows))
	for i, row := range rows {
		members[i] = r.memberOf(row)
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

// QueueMembers reads the members with ids, past or present. The map is filled once the batch has run.
func (g *Glance) QueueMembers(batch *pgx.Batch, ids []uuid.UUID) map[uuid.UUID]Member {
	byID := map[uuid.UUID]Member{}
	g.queueMembers(batch, ids, func(m Member) { byID[m.ID] = m })
	return byID
}

func (g *Glance) queueMembers(batch *pgx.Batch, ids []uuid.UUID, each func(Member)) {
	batch.Queue(`SELECT `+memberColumns+` FROM `+WithIDs("$1"), ids).Query(func(rows pgx.Rows) error {
		found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[memberRow])
		for _, row := range found {
			each(g.memberOf(row))
		}
		return err
	})
}
