-- +goose Up

CREATE TABLE users (
    id            uuid PRIMARY KEY,
    email         text NOT NULL UNIQUE, -- lower case
    name          text NOT NULL,
    password_hash text NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE roles (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id           uuid NOT NULL,
    name         text NOT NULL,
    rights       jsonb, -- null for a built-in role, whose rights the program knows
    PRIMARY KEY (workspace_id, id)
);
CREATE UNIQUE INDEX roles_name ON roles (workspace_id, lower(name));
CALL open_to_tenants('roles');

-- A member carries its own name and address: tenants cannot read users, and history outlives them.
CREATE TABLE members (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id           uuid NOT NULL,
    user_id      uuid REFERENCES users, -- null for a service member
    name         text NOT NULL,
    email        text NOT NULL DEFAULT '',
    role_id      uuid, -- null once removed
    created_at   timestamptz NOT NULL DEFAULT now(),
    removed_at   timestamptz,
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, role_id) REFERENCES roles,
    CHECK ((role_id IS NULL) = (removed_at IS NOT NULL))
);
CREATE UNIQUE INDEX members_user ON members (user_id, workspace_id) WHERE removed_at IS NULL;
CALL open_to_tenants('members');
