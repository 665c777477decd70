-- +goose Up

-- Every call writes here, so there are no foreign keys to lock. Ids are time-ordered.
CREATE TABLE audit_entries (
    workspace_id  uuid NOT NULL,
    id            uuid NOT NULL,
    at            timestamptz NOT NULL,
    member_id     uuid NOT NULL,             -- the nil id for the operator
    credential_id uuid NOT NULL,             -- the nil id in the browser
    tool          text COLLATE "C" NOT NULL, -- empty outside a tool call
    action        text NOT NULL,             -- empty if nothing changed
    objects       text[] NOT NULL,
    targets       text[] NOT NULL,
    outcome       text COLLATE "C" NOT NULL,
    code          text NOT NULL,
    duration_us   bigint NOT NULL,
    details       jsonb,
    PRIMARY KEY (workspace_id, id)
);
-- A series is the entries that agree in all that can be filtered by. Any filter
-- is a set of series, so this one index serves them all.
CREATE INDEX audit_series ON audit_entries (workspace_id, member_id, credential_id, tool, outcome, id);
CALL open_to_tenants('audit_entries', 'SELECT, INSERT');

-- The size of each series on each day (UTC), up to audit_marks.tallied_to. Only a job writes here.
CREATE TABLE audit_tallies (
    workspace_id  uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    day           date NOT NULL,
    member_id     uuid NOT NULL,
    credential_id uuid NOT NULL,
    tool          text COLLATE "C" NOT NULL,
    outcome       text COLLATE "C" NOT NULL,
    entries       bigint NOT NULL,
    PRIMARY KEY (workspace_id, day, member_id, credential_id, tool, outcome)
);
CALL open_to_tenants('audit_tallies', 'SELECT');

CREATE TABLE audit_marks (
    workspace_id uuid PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE,
    tallied_to   uuid NOT NULL -- the id of the last entry counted
);
CALL open_to_tenants('audit_marks', 'SELECT');

-- A workspace without a row has the default.
CREATE TABLE audit_retention (
    workspace_id uuid PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE,
    days         integer NOT NULL CHECK (days > 0)
);
CALL open_to_tenants('audit_retention', 'SELECT, INSERT, UPDATE');
