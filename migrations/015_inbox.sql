-- +goose Up

-- What Postern remembers of messages and threads, so as not to pay Gmail for it twice.
-- All of it can be fetched again, so it is kept out of the log, and of the log's archives.
CREATE UNLOGGED TABLE mail_cache (
    workspace_id uuid NOT NULL,
    mailbox_id   uuid NOT NULL,
    key          text COLLATE "C" NOT NULL, -- a letter for the kind, and Gmail's id
    sealed       bytea NOT NULL,
    expires_at   timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, mailbox_id, key),
    FOREIGN KEY (workspace_id, mailbox_id) REFERENCES mailboxes ON DELETE CASCADE
);
CREATE INDEX mail_cache_expiry ON mail_cache (expires_at);
CALL open_to_tenants('mail_cache');

-- The triage ledger: an assistant's verdict on a thread, and what has been done about it since.
CREATE TABLE mail_verdicts (
    workspace_id    uuid NOT NULL,
    mailbox_id      uuid NOT NULL,
    thread_id       text COLLATE "C" NOT NULL,
    last_message_id text NOT NULL, -- the one that was judged
    in_inbox        boolean NOT NULL, -- when it was judged
    sealed          bytea NOT NULL,
    archived        boolean NOT NULL DEFAULT false,
    done            boolean NOT NULL DEFAULT false,
    draft_id        text NOT NULL DEFAULT '',
    replied         boolean NOT NULL DEFAULT false,
    expires_at      timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, mailbox_id, thread_id),
    FOREIGN KEY (workspace_id, mailbox_id) REFERENCES mailboxes ON DELETE CASCADE
);
CREATE INDEX mail_verdicts_expiry ON mail_verdicts (expires_at);
CALL open_to_tenants('mail_verdicts');
