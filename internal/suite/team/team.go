// Package team keeps named groups of a workspace's members. A team grants nothing.
//
// Every member sees the teams. Seeing who is in one needs people:read, and changing one members:manage.
package team

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// MaxDescription is the most characters in a team's description.
const MaxDescription = 500

// The fields that refusals blame. Tools and forms use the same names.
const (
	FieldName        = "name"
	FieldDescription = "description"
	FieldTeam        = "teamId"
	FieldUser        = "userId"
	FieldMembers     = "memberIds"
)

const mostCandidates = 20

// Team is a group of members.
type Team struct {
	ID          uuid.UUID `json:"id"`
	Name        string    `json:"name"`
	Description string    `json:"description,omitzero"`
	// MemberCount leaves out those who have left the workspace.
	MemberCount int `json:"memberCount"`
}

// Service reads and changes teams. Every method authorises its principal.
type Service struct{ db *db.DB }

// New returns a Service on database.
func New(database *db.DB) *Service { return &Service{db: database} }

// Query asks for one page of teams, by name.
type Query struct {
	// Member, unless empty, keeps that person's teams.
	Member string
	Limit  int    `json:"-"`
	Cursor string `json:"-"`
}

// List is one page of teams.
type List struct {
	Teams      []Team `json:"teams"`
	NextCursor string `json:"next_cursor,omitzero"`
}

// List returns teams. Asking for another's needs people:read.
func (s *Service) List(ctx context.Context, p access.Principal, q Query) (list List, err error) {
	if !p.Opens(access.TeamsRead) {
		return list, access.Denied(access.Read, "teams")
	}
	after, err := cursor.Decode[string](q, q.Cursor)
	if err != nil {
		return list, err
	}
	condition, args := `t.folded_name > $3`, []any{after}
	if q.Member != "" {
		member, err := s.visibleMember(ctx, p, q.Member)
		if err != nil {
			return list, err
		}
		condition += ` AND EXISTS (SELECT FROM team_members own WHERE own.workspace_id = $1 AND own.team_id = t.id AND own.member_id = $4)`
		args = append(args, member)
	}
	var teams []Team
	if err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) { queueTeams(batch, p, &teams, q.Limit+1, condition, args...) }); err != nil {
		return list, fmt.Errorf("list teams: %w", err)
	}
	shown := cursor.Fit(teams, q.Limit, cursor.Budget)
	if list.Teams = teams[:shown]; shown < len(teams) {
		list.NextCursor, err = cursor.Encode(q, search.Fold(teams[shown-1].Name))
	}
	return list, err
}

func (s *Service) visibleMember(ctx context.Context, p access.Principal, name string) (uuid.UUID, error) {
	person, err := people.For(p, s.db.TenantSender(ctx, p.Workspace.ID)).Find(FieldUser, name)
	if err == nil && person.ID != p.Member.ID {
		err = p.RequirePermission(access.ReadPeople)
	}
	return person.ID, err
}

// Roster is a team with one page of its members, by name.
type Roster struct {
	Team       Team            `json:"team"`
	Members    []people.Person `json:"members"`
	NextCursor string          `json:"next_cursor,omitzero"`
}

// Members returns a team, by its id or name, with who is in it.
func (s *Service) Members(ctx context.Context, p access.Principal, team string, limit int, token string) (roster Roster, err error) {
	if !p.Opens(access.TeamsRead) {
		return roster, access.Denied(access.Read, "teams")
	}
	if err := p.RequirePermission(access.ReadPeople); err != nil {
		return roster, err
	}
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		if roster.Team, err = find(tx, p, team); err != nil {
			return err
		}
		group := people.Group{SQL: `SELECT member_id FROM team_members WHERE team_id = $1`, Of: roster.Team.ID}
		roster.Members, roster.NextCursor, err = people.For(p, tx.Batch).Page(group, limit, token)
		return err
	})
	return roster, err
}

// queueTeams reads teams t by name. The condition's own arguments start at $3.
func queueTeams(batch *pgx.Batch, p access.Principal, into *[]Team, limit int, condition string, args ...any) {
	batch.Queue(`
		SELECT t.id, t.name, t.description, (
		    SELECT count(*) FROM team_members tm WHERE tm.workspace_id = $1 AND tm.team_id = t.id
		    AND tm.member_id <> ALL (ARRAY(SELECT id FROM members WHERE workspace_id = $1 AND removed_at IS NOT NULL)))
		FROM teams t WHERE t.workspace_id = $1 AND `+condition+` ORDER BY t.folded_name LIMIT $2`, append([]any{p.Workspace.ID, limit}, args...)...,
	).Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Team])
		return err
	})
}

// find returns the team with an id or a name. Its refusal lists the teams for whoever may read them.
func find(tx *db.Tx, p access.Principal, name string) (Team, error) {
	refusal := fault.New(fault.NotFound, "%s: there is no team with that id.", FieldTeam).On(FieldTeam)
	var found []Team
	err := tx.Batch(func(batch *pgx.Batch) {
		if id, err := uuid.Parse(name); err == nil {
			queueTeams(batch, p, &found, 1, `t.id = $3`, id)
			return
		}
		refusal.Message = fmt.Sprintf("%s: there is no team called %.80q.", FieldTeam, name)
		clean, _ := label.Clean(FieldTeam, name) // empty, like no team's, if it cannot be a name
		queueTeams(batch, p, &found, 1, `t.folded_name = $3`, search.Fold(clean))
	})
	switch {
	case err != nil:
		return Team{}, fmt.Errorf("find a team: %w", err)
	case len(found) > 0:
		return found[0], nil
	case !p.Opens(access.TeamsRead):
		return Team{}, refusal
	}
	if err := tx.Batch(func(batch *pgx.Batch) { queueTeams(batch, p, &found, mostCandidates, `true`) }); err != nil {
		return Team{}, fmt.Errorf("list teams: %w", err)
	}
	names := make([]string, len(found))
	for i, team := range found {
		names[i] = fmt.Sprintf("%q", team.Name)
	}
	if len(names) > 0 {
		refusal = refusal.Expecting("the id or name of a team, such as %s.", strings.Join(names, ", "))
	}
	return Team{}, refusal.Then("teams_list_teams")
}
