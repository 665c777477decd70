-- +goose Up

-- How far the watch of one mailbox has got.
CREATE TABLE watches (
    workspace_id  uuid NOT NULL,
    mailbox_id    uuid NOT NULL,
    started_at    timestamptz NOT NULL,
    history_id    bigint,               -- every message up to it is announced; null until the start has succeeded
    synced_at     timestamptz NOT NULL, -- when that was so
    due_at        timestamptz NOT NULL, -- the next poll
    pushed        boolean NOT NULL DEFAULT false, -- a push has come since the last sync began
    sync_problem  text NOT NULL DEFAULT '',
    pushes_until  timestamptz,
    renew_at      timestamptz NOT NULL,
    push_problem  text NOT NULL DEFAULT '',
    lease         uuid,
    leased_until  timestamptz,
    PRIMARY KEY (workspace_id, mailbox_id),
    FOREIGN KEY (workspace_id, mailbox_id) REFERENCES mailboxes ON DELETE CASCADE
) WITH (fillfactor = 50);
CALL open_to_tenants('watches');

-- The messages that a watch has dealt with, so that none is announced twice.
CREATE TABLE watched_messages (
    workspace_id uuid NOT NULL,
    mailbox_id   uuid NOT NULL,
    message_id   text NOT NULL,
    seen_at      timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, mailbox_id, message_id),
    FOREIGN KEY (workspace_id, mailbox_id) REFERENCES watches ON DELETE CASCADE
);
CALL open_to_tenants('watched_messages');
