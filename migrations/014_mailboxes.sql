-- +goose Up

-- One member's link to a Google account. Whatever is derived from its mail refers to this row
-- with ON DELETE CASCADE. When Google ends the grant, the row is deleted and put back without its token.
CREATE TABLE mailboxes (
    workspace_id  uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id            uuid NOT NULL,
    member_id     uuid NOT NULL,
    address       text NOT NULL, -- in lower case
    state         text NOT NULL CHECK (state IN ('connected', 'revoked', 'scope_missing')),
    refresh_token bytea, -- sealed
    scopes        text[] NOT NULL,
    label_weights jsonb NOT NULL,
    watched       boolean NOT NULL, -- the member's wish, which outlasts a revocation
    linked_at     timestamptz NOT NULL, -- the first time, which orders a member's mailboxes
    granted_at    timestamptz NOT NULL,
    check_at      timestamptz NOT NULL, -- when to ask Google whether the grant still holds
    PRIMARY KEY (workspace_id, id),
    UNIQUE (workspace_id, member_id, address),
    FOREIGN KEY (workspace_id, member_id) REFERENCES members,
    CHECK ((refresh_token IS NOT NULL) = (state = 'connected'))
);
CREATE INDEX mailboxes_address ON mailboxes (address);
CALL open_to_tenants('mailboxes');

-- An attempt to link. Each step replaces the token, so that none works twice.
CREATE TABLE mailbox_attempts (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    token_hash   bytea NOT NULL,
    member_id    uuid NOT NULL,
    step         text NOT NULL CHECK (step IN ('offered', 'at_google', 'unticked')),
    hint         text NOT NULL DEFAULT '', -- the address to suggest at Google
    session_hash bytea, -- of the browser that went to Google
    verifier     bytea, -- for PKCE, sealed
    expires_at   timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, token_hash),
    FOREIGN KEY (workspace_id, member_id) REFERENCES members
);
CALL open_to_tenants('mailbox_attempts');

-- The token of an erased mailbox, kept only until Google has been told.
CREATE TABLE mailbox_partings (
    mailbox_id    uuid PRIMARY KEY,
    address       text NOT NULL,
    refresh_token bytea NOT NULL,
    was_watched   boolean NOT NULL,
    created_at    timestamptz NOT NULL
);

-- The last minute's quota and the calls in flight of each Google account, whoever links it.
-- It changes with every call and is worthless after a crash, so it is kept out of the log.
CREATE UNLOGGED TABLE mailbox_usage (
    address    text PRIMARY KEY,
    usage      bytea NOT NULL,
    updated_at timestamptz NOT NULL
) WITH (fillfactor = 50);
