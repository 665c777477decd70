-- +goose Up

-- Who is working on a draft. It belongs to no workspace, because two may link one Google account.
CREATE TABLE draft_leases (
    key        bytea PRIMARY KEY, -- a hash of the account and the draft
    holder     uuid NOT NULL,
    expires_at timestamptz NOT NULL
);

-- A send or a discard: written before Gmail is asked, and completed after.
CREATE TABLE draft_fates (
    workspace_id  uuid NOT NULL,
    mailbox_id    uuid NOT NULL,
    draft_id      text NOT NULL,
    state         text NOT NULL CHECK (state IN ('sending', 'sent', 'unsent', 'discarding', 'discarded')),
    thread_id     text NOT NULL,
    history_id    bigint NOT NULL, -- the draft's, which the sent message's exceeds
    message_id    text NOT NULL,   -- of the sent message
    failure       text NOT NULL,   -- why it is unsent
    member_id     uuid NOT NULL,
    credential_id uuid NOT NULL,
    approval_id   uuid NOT NULL,   -- the nil id if nobody was asked
    at            timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, mailbox_id, draft_id),
    FOREIGN KEY (workspace_id, mailbox_id) REFERENCES mailboxes ON DELETE CASCADE
);
CALL open_to_tenants('draft_fates');

-- What the Approvals page shows of a send.
CREATE TABLE draft_previews (
    workspace_id uuid NOT NULL,
    approval_id  uuid NOT NULL,
    mailbox_id   uuid NOT NULL,
    draft_id     text NOT NULL,
    message_id   text NOT NULL, -- which any edit changes
    sealed       bytea NOT NULL,
    PRIMARY KEY (workspace_id, approval_id),
    FOREIGN KEY (workspace_id, approval_id) REFERENCES approvals ON DELETE CASCADE,
    FOREIGN KEY (workspace_id, mailbox_id) REFERENCES mailboxes ON DELETE CASCADE
);
CREATE INDEX draft_previews_draft ON draft_previews (workspace_id, mailbox_id, draft_id);
CALL open_to_tenants('draft_previews');

-- A draft that was asked for with an idempotency key.
CREATE TABLE draft_creations (
    workspace_id uuid NOT NULL,
    id           uuid NOT NULL, -- what the key stands for
    mailbox_id   uuid NOT NULL,
    sealed       bytea,         -- the result, once there is one
    at           timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, mailbox_id) REFERENCES mailboxes ON DELETE CASCADE
);
CALL open_to_tenants('draft_creations');
