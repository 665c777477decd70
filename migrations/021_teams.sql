-- +goose Up

CREATE TABLE teams (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id           uuid NOT NULL,
    name         text NOT NULL,
    folded_name  text COLLATE "C" NOT NULL,
    description  text NOT NULL,
    PRIMARY KEY (workspace_id, id),
    UNIQUE (workspace_id, folded_name)
);
CALL open_to_tenants('teams');

CREATE TABLE team_members (
    workspace_id uuid NOT NULL,
    team_id      uuid NOT NULL,
    member_id    uuid NOT NULL,
    PRIMARY KEY (workspace_id, team_id, member_id),
    FOREIGN KEY (workspace_id, team_id) REFERENCES teams ON DELETE CASCADE,
    FOREIGN KEY (workspace_id, member_id) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX team_members_member ON team_members (workspace_id, member_id);
CALL open_to_tenants('team_members');
