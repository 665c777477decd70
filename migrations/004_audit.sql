-- +goose Up

-- Every call writes here, so there are no foreign keys to lock. Ids are time-ordered.
CREATE TABLE audit_entries (
    workspace_id  uuid NOT NULL,
    id            uuid NOT NULL,
    at            timestamptz NOT NULL,
    member_id     uuid,            -- null for the operator
    credential_id uuid,            -- null in the browser
    tool          text NOT NULL,   -- empty outside a tool call
    action        text NOT NULL,   -- empty if nothing changed
    objects       text[] NOT NULL,
    targets       text[] NOT NULL,
    outcome       text NOT NULL,
    code          text NOT NULL,
    duration_us   bigint NOT NULL,
    PRIMARY KEY (workspace_id, id)
);
CALL open_to_tenants('audit_entries', 'SELECT, INSERT');
