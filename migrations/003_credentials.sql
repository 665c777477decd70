-- +goose Up

CREATE TABLE credentials (
    workspace_id         uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id                   uuid NOT NULL,
    kind                 text NOT NULL CHECK (kind IN ('key', 'connection')),
    name                 text NOT NULL,
    member_id            uuid NOT NULL,
    client_id            text NOT NULL DEFAULT '', -- a metadata document's URL or a registered id; empty for a key
    redirect_uri         text NOT NULL DEFAULT '',
    scopes               text NOT NULL, -- separated by spaces, as in OAuth
    level                text NOT NULL CHECK (level IN ('read', 'write', 'full')),
    role_id              uuid, -- narrows the member's role
    ask_before_send      boolean NOT NULL,
    ask_before_subscribe boolean NOT NULL,
    created_at           timestamptz NOT NULL,
    expires_at           timestamptz,
    revoked_at           timestamptz,
    revoked_for          text NOT NULL DEFAULT '',
    revoked_by           uuid, -- null for the operator and for the client itself
    last_used_at         timestamptz,
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, member_id) REFERENCES members,
    FOREIGN KEY (workspace_id, role_id) REFERENCES roles
);
CALL open_to_tenants('credentials');

-- A credential has several secrets while an old one overlaps its replacement.
-- A connection's are its access tokens.
CREATE TABLE credential_secrets (
    workspace_id  uuid NOT NULL,
    credential_id uuid NOT NULL,
    hash          bytea NOT NULL UNIQUE,
    hint          text NOT NULL,
    issued_to     uuid, -- the member who was shown it; null for the operator
    created_at    timestamptz NOT NULL,
    expires_at    timestamptz, -- null while it lasts as long as its credential
    last_used_at  timestamptz,
    PRIMARY KEY (workspace_id, credential_id, hash),
    FOREIGN KEY (workspace_id, credential_id) REFERENCES credentials ON DELETE CASCADE
);
CALL open_to_tenants('credential_secrets');
