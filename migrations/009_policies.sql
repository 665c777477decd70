-- +goose Up

-- A workspace without a row has no limits. Lists are separated by spaces.
CREATE TABLE policies (
    workspace_id      uuid PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE,
    clients           text, -- null admits every client
    max_level         text NOT NULL CHECK (max_level IN ('', 'read', 'write')),
    role_id           uuid,
    scopes_off        text NOT NULL,
    starting_toolsets text NOT NULL,
    max_key_days      integer NOT NULL CHECK (max_key_days >= 0), -- 0 for no limit
    FOREIGN KEY (workspace_id, role_id) REFERENCES roles
);
CALL open_to_tenants('policies');
