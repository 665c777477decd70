-- +goose Up

-- Clients belong to no workspace. A row is a registration, or the last good copy of a metadata document.
CREATE TABLE oauth_clients (
    id            text PRIMARY KEY,
    name          text NOT NULL,
    redirect_uris jsonb NOT NULL,
    secret_hash   bytea, -- null for a public client
    fresh_until   timestamptz, -- when a document is next fetched
    expires_at    timestamptz NOT NULL
);

-- Codes and refresh tokens. A spent one stays until it expires, so that its reuse is noticed.
-- The prefix is part of what is hashed, so one kind cannot pass for the other.
CREATE TABLE oauth_tokens (
    workspace_id  uuid NOT NULL,
    connection_id uuid NOT NULL,
    hash          bytea NOT NULL UNIQUE,
    client_id     text NOT NULL,
    redirect_uri  text NOT NULL, -- of a code, if its request named one
    challenge     text NOT NULL, -- of a code
    expires_at    timestamptz NOT NULL,
    spent_at      timestamptz,
    successor     bytea, -- the pair that replaced a refresh token, sealed so that only that token opens it
    PRIMARY KEY (workspace_id, connection_id, hash),
    FOREIGN KEY (workspace_id, connection_id) REFERENCES credentials ON DELETE CASCADE
);
CALL open_to_tenants('oauth_tokens');
