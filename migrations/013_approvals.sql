-- +goose Up

ALTER TABLE policies ADD always_ask boolean NOT NULL DEFAULT false;

-- A guarded call that waits for a person, or did. What it would do is in its feature's own table.
CREATE TABLE approvals (
    workspace_id  uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id            uuid NOT NULL,
    member_id     uuid NOT NULL,
    credential_id uuid NOT NULL,
    kind          text NOT NULL,
    subject       bytea NOT NULL, -- a hash of what it is about
    digest        text NOT NULL, -- of the content that the person is shown
    state         text NOT NULL CHECK (state IN ('pending', 'approved', 'done', 'failed', 'declined', 'void')),
    reason        text NOT NULL DEFAULT '',
    created_at    timestamptz NOT NULL,
    expires_at    timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, member_id) REFERENCES members,
    FOREIGN KEY (workspace_id, credential_id) REFERENCES credentials ON DELETE CASCADE
);
CREATE INDEX approvals_subject ON approvals (workspace_id, subject, id);
CREATE INDEX approvals_member ON approvals (workspace_id, member_id, expires_at);
CALL open_to_tenants('approvals');
