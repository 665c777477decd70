-- +goose Up

CREATE TABLE webhooks (
    workspace_id     uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id               uuid NOT NULL,
    member_id        uuid NOT NULL,
    credential_id    uuid NOT NULL, -- whose rights decide each delivery
    url              text NOT NULL,
    event_types      text[] NOT NULL,
    mailbox_ids      uuid[] NOT NULL, -- those that were approved; one linked later is not covered
    secret           bytea NOT NULL,  -- sealed, like the next
    old_secret       bytea,
    old_secret_until timestamptz,
    secret_shown     boolean NOT NULL,
    created_at       timestamptz NOT NULL,
    disabled_for     text NOT NULL DEFAULT '',
    failing_since    timestamptz,
    paused_until     timestamptz, -- by the receiver's Retry-After
    last_attempt     jsonb,
    -- One job at a time sends to an endpoint, and keeps renewing its lease.
    lease            uuid,
    leased_until     timestamptz,
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, member_id) REFERENCES members,
    FOREIGN KEY (workspace_id, credential_id) REFERENCES credentials ON DELETE CASCADE
) WITH (fillfactor = 50);
CALL open_to_tenants('webhooks');

-- One row for each event and each webhook that asked for it. It has no foreign key to
-- the webhook, or unsubscribing could fail somebody's write. The sweep takes what that leaves.
CREATE TABLE webhook_deliveries (
    workspace_id uuid NOT NULL,
    webhook_id   uuid NOT NULL,
    id           uuid NOT NULL, -- the event's, which also gives its time
    type         text NOT NULL,
    object       text NOT NULL,
    mailbox_id   uuid,
    data         bytea NOT NULL, -- sealed if it comes from a mailbox
    due_at       timestamptz,    -- null once it is delivered, and infinity once it is given up
    failures     integer NOT NULL DEFAULT 0, -- its place in the schedule of retries
    attempts     jsonb,
    PRIMARY KEY (workspace_id, webhook_id, id),
    FOREIGN KEY (workspace_id, mailbox_id) REFERENCES mailboxes ON DELETE CASCADE
);
CREATE INDEX webhook_deliveries_due ON webhook_deliveries (workspace_id, webhook_id, due_at, id) WHERE due_at IS NOT NULL;
CREATE INDEX webhook_deliveries_mailbox ON webhook_deliveries (workspace_id, mailbox_id) WHERE mailbox_id IS NOT NULL;
CALL open_to_tenants('webhook_deliveries');

-- What an approval would subscribe.
CREATE TABLE webhook_requests (
    workspace_id uuid NOT NULL,
    approval_id  uuid NOT NULL,
    feed         jsonb NOT NULL,
    PRIMARY KEY (workspace_id, approval_id),
    FOREIGN KEY (workspace_id, approval_id) REFERENCES approvals ON DELETE CASCADE
);
CALL open_to_tenants('webhook_requests');
