-- +goose Up

CREATE TABLE users (
    id            uuid PRIMARY KEY,
    email         text NOT NULL UNIQUE, -- lower case
    name          text NOT NULL,
    password_hash text NOT NULL, -- empty until one is chosen
    created_at    timestamptz NOT NULL DEFAULT now()
);

-- Single sign-on. The address is only for showing: issuer and subject say who someone is.
CREATE TABLE identities (
    issuer     text NOT NULL,
    subject    text NOT NULL,
    user_id    uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    email      text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (issuer, subject),
    UNIQUE (user_id, issuer)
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
CREATE UNIQUE INDEX members_service_name ON members (workspace_id, lower(name)) WHERE user_id IS NULL AND removed_at IS NULL;
CALL open_to_tenants('members');

CREATE TABLE invitations (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id           uuid NOT NULL,
    hash         bytea NOT NULL UNIQUE, -- of the link shown to its author
    mailed_hash  bytea UNIQUE,
    email        text NOT NULL,
    role_id      uuid NOT NULL,
    author_id    uuid, -- null for the operator
    expires_at   timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, id),
    UNIQUE (workspace_id, email),
    FOREIGN KEY (workspace_id, role_id) REFERENCES roles,
    FOREIGN KEY (workspace_id, author_id) REFERENCES members
);
CALL open_to_tenants('invitations');

-- Sessions, known browsers, and reset and set-up links. The token's prefix says
-- which it is, and is part of what is hashed, so one cannot pass for another.
CREATE TABLE user_tokens (
    hash       bytea PRIMARY KEY,
    prefix     text NOT NULL,
    user_id    uuid REFERENCES users ON DELETE CASCADE, -- null for a set-up link
    expires_at timestamptz NOT NULL
);
CREATE INDEX user_tokens_user ON user_tokens (user_id);

-- Attempts at a password, and mail sent. The key is a hash, because people type passwords into the address field.
CREATE TABLE throttles (
    key        bytea PRIMARY KEY,
    attempts   integer NOT NULL,
    expires_at timestamptz NOT NULL
);
