-- +goose Up

-- A CSV file between the steps of an import in the browser.
CREATE TABLE uploads (
    workspace_id uuid NOT NULL,
    id           uuid NOT NULL,
    member_id    uuid NOT NULL,
    object       text NOT NULL,
    filename     text NOT NULL,
    attempt      jsonb NOT NULL, -- the latest mapping and its outcome
    imported     boolean NOT NULL DEFAULT false,
    created_at   timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, member_id) REFERENCES members ON DELETE CASCADE
);
CALL open_to_tenants('uploads');

-- The file itself, in pieces so that it is never whole in memory. An import removes them.
CREATE TABLE upload_chunks (
    workspace_id uuid NOT NULL,
    upload_id    uuid NOT NULL,
    position     integer NOT NULL,
    data         bytea NOT NULL,
    PRIMARY KEY (workspace_id, upload_id, position),
    FOREIGN KEY (workspace_id, upload_id) REFERENCES uploads ON DELETE CASCADE
);
ALTER TABLE upload_chunks ALTER data SET STORAGE EXTERNAL; -- kept too briefly to be worth compressing
CALL open_to_tenants('upload_chunks', 'SELECT, INSERT, DELETE');
