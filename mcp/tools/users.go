package tools

import (
	"context"

	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
)

func userTools(users *people.Service) []tool.Tool {
	return []tool.Tool{getMeTool(users), searchUsersTool(users), getUserTool(users)}
}

func getMeTool(users *people.Service) tool.Tool {
	return tool.New(tool.Spec[struct{}, people.Self]{
		Name:        "users.get-me",
		Title:       "Get my profile",
		Description: "Gives the user: id, name, address, role, time zone, local time and working hours.",
		Toolset:     access.UsersTools,
		Scope:       access.UsersRead,
		Hints:       readOnly,
		Run: func(ctx context.Context, p access.Principal, _ struct{}) (people.Self, error) {
			return users.Me(ctx, p)
		},
	})
}

type searchUsersArgs struct {
	Query  string `json:"query,omitzero" max:"200" doc:"Part of a name or address. Default: everyone."`
	Limit  int    `json:"limit,omitzero" min:"1" max:"100" default:"50"`
	Cursor string `json:"cursor,omitzero"`
}

func searchUsersTool(users *people.Service) tool.Tool {
	return tool.New(tool.Spec[searchUsersArgs, people.Users]{
		Name:        "users.search-users",
		Title:       "Search people",
		Description: "Finds members of the workspace.",
		Toolset:     access.UsersTools,
		Scope:       access.UsersRead,
		Permission:  access.ReadPeople,
		Hints:       readOnly,
		Run: func(ctx context.Context, p access.Principal, in searchUsersArgs) (people.Users, error) {
			return users.Search(ctx, p, in.Query, in.Limit, in.Cursor)
		},
	})
}

type getUserArgs struct {
	UserID string `json:"userId" doc:"An id, address or name."`
}

func getUserTool(users *people.Service) tool.Tool {
	return tool.New(tool.Spec[getUserArgs, people.User]{
		Name:        "users.get-user",
		Title:       "Get a person",
		Description: "Gives one member, with their role, time zone and working hours.",
		Toolset:     access.UsersTools,
		Scope:       access.UsersRead,
		Permission:  access.ReadPeople,
		Hints:       readOnly,
		Run: func(ctx context.Context, p access.Principal, in getUserArgs) (people.User, error) {
			return users.Get(ctx, p, in.UserID)
		},
	})
}
