-- +goose Up

-- A blob arrives outside any transaction, so that a slow upload holds no connection.
-- It is swept unless the transaction that uses it keeps it.
CREATE TABLE blobs (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id           uuid NOT NULL,
    kept         boolean NOT NULL DEFAULT false,
    created_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_id, id)
);
CREATE INDEX blobs_abandoned ON blobs (created_at) WHERE NOT kept;
CALL open_to_tenants('blobs');

CREATE TABLE blob_chunks (
    workspace_id uuid NOT NULL,
    blob_id      uuid NOT NULL,
    position     integer NOT NULL,
    data         bytea NOT NULL,
    PRIMARY KEY (workspace_id, blob_id, position),
    FOREIGN KEY (workspace_id, blob_id) REFERENCES blobs ON DELETE CASCADE
);
ALTER TABLE blob_chunks ALTER data SET STORAGE EXTERNAL; -- most large files are compressed already
CALL open_to_tenants('blob_chunks', 'SELECT, INSERT');

CREATE TABLE folders (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    record_id    uuid NOT NULL,
    id           uuid NOT NULL,
    path         text NOT NULL, -- as in /Contracts/2026
    PRIMARY KEY (workspace_id, record_id, id)
);
CALL open_to_tenants('folders');

CREATE TABLE documents (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id           uuid NOT NULL,
    record_id    uuid NOT NULL,
    object_id    uuid NOT NULL,
    folder       text NOT NULL, -- a folder's path, or /
    title        text NOT NULL,
    version      integer NOT NULL, -- rises whenever the document's text may have changed
    hidden       boolean NOT NULL DEFAULT false, -- while the record is in the trash
    created_at   timestamptz NOT NULL,
    updated_at   timestamptz NOT NULL,
    trashed_at   timestamptz,
    PRIMARY KEY (workspace_id, id)
);
CREATE INDEX documents_record ON documents (workspace_id, record_id);
CREATE INDEX documents_trash ON documents (trashed_at) WHERE trashed_at IS NOT NULL;
CALL open_to_tenants('documents');

CREATE TABLE files (
    workspace_id   uuid NOT NULL,
    id             uuid NOT NULL, -- also its blob's
    document_id    uuid NOT NULL,
    name           text NOT NULL,
    mime_type      text NOT NULL,
    size           bigint NOT NULL,
    sha256         bytea NOT NULL,
    content_status text NOT NULL,
    content        text NOT NULL DEFAULT '',
    created_at     timestamptz NOT NULL,
    trashed_at     timestamptz,
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, id) REFERENCES blobs ON DELETE CASCADE,
    FOREIGN KEY (workspace_id, document_id) REFERENCES documents ON DELETE CASCADE
);
CREATE INDEX files_document ON files (workspace_id, document_id);
CREATE INDEX files_trash ON files (trashed_at) WHERE trashed_at IS NOT NULL;
CALL open_to_tenants('files');

-- Who made each change to a drive, with what it takes to undo it.
CREATE TABLE drive_changes (
    workspace_id  uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id            uuid NOT NULL,
    at            timestamptz NOT NULL,
    member_id     uuid, -- null for the operator
    credential_id uuid,
    record_id     uuid NOT NULL,
    kind          text NOT NULL, -- folder, document or file
    item_id       uuid NOT NULL,
    action        text NOT NULL, -- add, remove, restore, rename or move
    before        text NOT NULL, -- the old name or path, if it changed
    PRIMARY KEY (workspace_id, id)
);
CREATE INDEX drive_changes_record ON drive_changes (workspace_id, record_id);
CREATE INDEX drive_changes_credential ON drive_changes (workspace_id, credential_id, at) WHERE credential_id IS NOT NULL;
CALL open_to_tenants('drive_changes');

-- Takes a record's drive out of search, or puts it back. A hidden entry is in a
-- container that nobody has; the others are those that search.Shelf names.
-- +goose StatementBegin
CREATE FUNCTION hide_drive(workspace uuid, record uuid, hide boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE documents SET hidden = hide WHERE workspace_id = workspace AND record_id = record AND hidden <> hide;
    IF FOUND THEN
        UPDATE search_entries e
        SET container_id = overlay(d.object_id::text PLACING CASE WHEN hide THEN '0' ELSE item.mark END FROM 15)::uuid
        FROM documents d, LATERAL (
            SELECT d.id, 'd' UNION ALL SELECT f.id, 'f' FROM files f WHERE f.workspace_id = workspace AND f.document_id = d.id
        ) item (id, mark)
        WHERE d.workspace_id = workspace AND d.record_id = record AND e.workspace_id = workspace AND e.id = item.id;
    END IF;
END $$;
-- +goose StatementEnd

-- A trigger, because deleting, merging and every kind of undoing all move records in and out of the trash.
-- +goose StatementBegin
CREATE FUNCTION drive_follows_record() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM hide_drive(NEW.workspace_id, NEW.id, NEW.trashed_at IS NOT NULL);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER drive_follows_record AFTER UPDATE OF trashed_at ON records
    FOR EACH ROW WHEN ((OLD.trashed_at IS NULL) <> (NEW.trashed_at IS NULL)) EXECUTE FUNCTION drive_follows_record();
