package main

import "context"

var generateTeams = `
WITH teams AS (
    INSERT INTO teams SELECT $1, ` + serialID("n") + `, 'Team ' || n, 'team ' || n, '' FROM generate_series(1, ($2::bigint + 9) / 10) n
)
INSERT INTO team_members SELECT $1, ` + serialID("1 + n / 10") + `, ($3::uuid[])[1 + n % 199] FROM generate_series(0, $2::bigint - 1) n`

var teamsModule = module{
	name: "Teams and users",
	note: "A row is a person's place in a team of ten. The workspace has 200 members at both sizes: their list is read whole, so its time grows with them.",
	seed: func(ctx context.Context, f *filled) error { return f.exec(ctx, generateTeams, f.rows, f.members) },
	calls: []moduleCall{
		{
			name: "no filter", tool: "teams_list_teams", arguments: always(`{}`), field: "teams",
			ids: `SELECT id FROM teams WHERE workspace_id = $1 ORDER BY name COLLATE "C" LIMIT 50`,
		},
		{
			name: "a person's", tool: "teams_list_teams", arguments: always(`{"userId":"Member 7"}`), field: "teams",
			ids: `SELECT t.id FROM teams t JOIN team_members ON team_id = t.id JOIN members m ON m.id = member_id
			      WHERE t.workspace_id = $1 AND m.name = 'Member 7' ORDER BY t.name COLLATE "C" LIMIT 50`,
		},
		{
			name: "one team", tool: "teams_list_members", arguments: always(`{"teamId":"Team 2"}`), field: "members",
			ids: `SELECT id FROM members JOIN team_members USING (workspace_id) WHERE workspace_id = $1 AND member_id = id AND team_id = ` + serialID("2") + ` ORDER BY lower(name)`,
		},
		{
			name: "part of a name", tool: "users_search_users", arguments: always(`{"query":"ber19"}`), field: "users",
			ids: `SELECT id FROM members WHERE workspace_id = $1 AND email LIKE 'member19%' ORDER BY lower(name)`,
		},
	},
}
