package tools

import (
	"context"

	"github.com/postern-mcp/postern/internal/suite/team"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
)

func teamTools(teams *team.Service) []tool.Tool {
	return []tool.Tool{listTeamsTool(teams), listMembersTool(teams), createTeamTool(teams), addMemberTool(teams), removeMemberTool(teams)}
}

type listTeamsArgs struct {
	UserID string `json:"userId,omitzero" doc:"Only this person's teams: an id, address, name or me."`
	Limit  int    `json:"limit,omitzero" min:"1" max:"100" default:"50"`
	Cursor string `json:"cursor,omitzero"`
}

func listTeamsTool(teams *team.Service) tool.Tool {
	return tool.New(tool.Spec[listTeamsArgs, team.List]{
		Name:        "teams.list-teams",
		Title:       "List teams",
		Description: "Lists the workspace's teams by name.",
		Toolset:     access.TeamsTools,
		Scope:       access.TeamsRead,
		Hints:       readOnly,
		Run: func(ctx context.Context, p access.Principal, in listTeamsArgs) (team.List, error) {
			return teams.List(ctx, p, team.Query{Member: in.UserID, Limit: in.Limit, Cursor: in.Cursor})
		},
	})
}

type listMembersArgs struct {
	TeamID string `json:"teamId" doc:"An id or name."`
	Limit  int    `json:"limit,omitzero" min:"1" max:"100" default:"50"`
	Cursor string `json:"cursor,omitzero"`
}

func listMembersTool(teams *team.Service) tool.Tool {
	return tool.New(tool.Spec[listMembersArgs, team.Roster]{
		Name:        "teams.list-members",
		Title:       "List a team's members",
		Description: "Lists the people in a team.",
		Toolset:     access.TeamsTools,
		Scope:       access.TeamsRead,
		Permission:  access.ReadPeople,
		Hints:       readOnly,
		Run: func(ctx context.Context, p access.Principal, in listMembersArgs) (team.Roster, error) {
			return teams.Members(ctx, p, in.TeamID, in.Limit, in.Cursor)
		},
	})
}

type createTeamArgs struct {
	Name           string   `json:"name"`
	Description    string   `json:"description,omitzero"`
	MemberIDs      []string `json:"memberIds,omitzero" max:"100" doc:"Ids, addresses or names."`
	IdempotencyKey string   `json:"idempotency_key,omitzero" max:"255"`
}

func createTeamTool(teams *team.Service) tool.Tool {
	return tool.New(tool.Spec[createTeamArgs, team.Team]{
		Name:        "teams.create-team",
		Title:       "Create a team",
		Description: "Creates a team. A team groups people and grants no access.",
		Toolset:     access.TeamsTools,
		Scope:       access.TeamsWrite,
		Run: func(ctx context.Context, p access.Principal, in createTeamArgs) (team.Team, error) {
			return teams.Create(ctx, p, team.Draft{Name: in.Name, Description: in.Description, Members: in.MemberIDs}, in.IdempotencyKey)
		},
	})
}

type teamMemberArgs struct {
	TeamID string `json:"teamId" doc:"An id or name."`
	UserID string `json:"userId" doc:"An id, address or name."`
}

func addMemberTool(teams *team.Service) tool.Tool {
	return tool.New(tool.Spec[teamMemberArgs, team.Membership]{
		Name:        "teams.add-member",
		Title:       "Add to a team",
		Description: "Adds a member of the workspace to a team.",
		Toolset:     access.TeamsTools,
		Scope:       access.TeamsWrite,
		Hints:       tool.Hints{Idempotent: true},
		Run: func(ctx context.Context, p access.Principal, in teamMemberArgs) (team.Membership, error) {
			return teams.SetMember(ctx, p, in.TeamID, in.UserID, true)
		},
	})
}

func removeMemberTool(teams *team.Service) tool.Tool {
	return tool.New(tool.Spec[teamMemberArgs, team.Membership]{
		Name:        "teams.remove-member",
		Title:       "Remove from a team",
		Description: "Takes a person out of a team. They stay in the workspace.",
		Toolset:     access.TeamsTools,
		Scope:       access.TeamsWrite,
		Hints:       tool.Hints{Destructive: true, Idempotent: true},
		Run: func(ctx context.Context, p access.Principal, in teamMemberArgs) (team.Membership, error) {
			return teams.SetMember(ctx, p, in.TeamID, in.UserID, false)
		},
	})
}
