-- +goose Up

-- An import or an export in the browser, from its first request to its result.
CREATE TABLE transfers (
    workspace_id uuid NOT NULL,
    id           uuid NOT NULL,
    member_id    uuid NOT NULL,
    object       text NOT NULL,
    filename     text NOT NULL,
    size         bigint NOT NULL DEFAULT 0,
    task         text NOT NULL DEFAULT '',     -- the latest that was asked for
    mapping      jsonb NOT NULL DEFAULT '{}',  -- what it was asked with
    run          uuid,                         -- set while it is under way; only this run may end it
    progress     jsonb NOT NULL DEFAULT '{}',
    heard_at     timestamptz,                  -- the run's last sign of life, or null while it is queued
    attempt      jsonb NOT NULL DEFAULT '{}',  -- the latest outcome
    failure      text NOT NULL DEFAULT '',
    finished     boolean NOT NULL DEFAULT false,
    unseen       boolean NOT NULL DEFAULT false, -- its member has yet to see how the task ended
    started_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, member_id) REFERENCES members ON DELETE CASCADE
);
CALL open_to_tenants('transfers');

-- The file, in pieces so that it is never whole in memory. An import removes them.
CREATE TABLE transfer_chunks (
    workspace_id uuid NOT NULL,
    transfer_id  uuid NOT NULL,
    position     integer NOT NULL,
    data         bytea NOT NULL,
    PRIMARY KEY (workspace_id, transfer_id, position),
    FOREIGN KEY (workspace_id, transfer_id) REFERENCES transfers ON DELETE CASCADE
);
ALTER TABLE transfer_chunks ALTER data SET STORAGE EXTERNAL; -- kept too briefly to be worth compressing
CALL open_to_tenants('transfer_chunks', 'SELECT, INSERT, DELETE');
