-- +goose Up

CREATE TABLE objects (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id           uuid NOT NULL,
    name         text NOT NULL,
    label        text NOT NULL,
    attributes   jsonb NOT NULL,
    folders      text[] NOT NULL,
    removed      jsonb NOT NULL, -- the attributes and options that can be restored
    removed_at   timestamptz,    -- a removed object keeps its name, since roles refer to that
    PRIMARY KEY (workspace_id, id),
    UNIQUE (workspace_id, name)
);
CALL open_to_tenants('objects');

-- The truth about a record. Foreign keys are left out of this table and the next
-- because they would double the cost of an import.
CREATE TABLE records (
    workspace_id uuid NOT NULL,
    id           uuid NOT NULL,
    object_id    uuid NOT NULL,
    version      integer NOT NULL,
    created_at   timestamptz NOT NULL,
    updated_at   timestamptz NOT NULL,
    trashed_at   timestamptz,
    created_by   uuid, -- null for the operator
    updated_by   uuid,
    title        text NOT NULL,
    links        uuid[] NOT NULL, -- every record and member that data names, to fetch their labels with it
    data         jsonb NOT NULL,
    PRIMARY KEY (workspace_id, id)
);
CREATE INDEX records_trash ON records (trashed_at) WHERE trashed_at IS NOT NULL;
CALL open_to_tenants('records');

-- One row for each version of a record. Walking "before" back from the present
-- gives every earlier state, so a creation stores no values.
CREATE TABLE record_changes (
    workspace_id  uuid NOT NULL,
    record_id     uuid NOT NULL,
    version       integer NOT NULL,
    at            timestamptz NOT NULL,
    batch_id      uuid NOT NULL, -- shared by the changes of one call or one import
    member_id     uuid,
    credential_id uuid,
    action        text NOT NULL, -- create, update, trash, restore, or merge on the record that is kept
    before        jsonb,         -- the old value of each changed attribute, with null for none
    PRIMARY KEY (workspace_id, record_id, version)
);
CREATE INDEX record_changes_batch ON record_changes (workspace_id, batch_id);
CREATE INDEX record_changes_credential ON record_changes (workspace_id, credential_id, at) WHERE credential_id IS NOT NULL;
CALL open_to_tenants('record_changes', 'SELECT, INSERT, DELETE');

-- Imports, merges, undos and writes of several records. There is a row for each
-- object in a batch, so that a list counts only what its reader may read.
CREATE TABLE record_batches (
    workspace_id  uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id            uuid NOT NULL,
    object_id     uuid NOT NULL,
    kind          text NOT NULL,
    at            timestamptz NOT NULL,
    member_id     uuid,
    credential_id uuid,
    created       integer NOT NULL,
    updated       integer NOT NULL,
    trashed       integer NOT NULL,
    restored      integer NOT NULL,
    undone        boolean NOT NULL DEFAULT false,
    PRIMARY KEY (workspace_id, id, object_id)
);
CALL open_to_tenants('record_batches');

CREATE TABLE record_merges (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    batch_id     uuid NOT NULL,
    object_id    uuid NOT NULL,
    from_id      uuid NOT NULL,
    into_id      uuid NOT NULL,
    receipts     jsonb NOT NULL, -- what each attachment needs to move its things back
    undone_by    uuid,           -- a batch
    PRIMARY KEY (workspace_id, batch_id)
);
CALL open_to_tenants('record_merges');

-- Holds one table for each object, with a typed and indexed column for each
-- attribute. The program derives them from records.
CREATE SCHEMA record_keys;
GRANT USAGE ON SCHEMA record_keys TO postern_tenant;

CREATE TABLE idempotency_keys (
    workspace_id  uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    credential_id uuid NOT NULL,
    key_hash      bytea NOT NULL,
    request_hash  bytea NOT NULL,
    result        bytea,
    created_at    timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, credential_id, key_hash)
);
CALL open_to_tenants('idempotency_keys');

CREATE EXTENSION IF NOT EXISTS pg_trgm;

-- Under row-level security Postgres will not use a GIN index, because its operators are not
-- leakproof. This runs as the owner instead, applies the policy's condition itself, and gives
-- ids alone. It gives null if the column has no such index, or so many rows match that none would help.
-- +goose StatementBegin
CREATE FUNCTION key_candidates(key_table name, key_column name, test text, operand text) RETURNS uuid[]
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = public, pg_temp SET plan_cache_mode = auto AS $$
DECLARE
    most bigint;
    ids  uuid[];
BEGIN
    SELECT greatest(t.reltuples / 50, 100) INTO most FROM pg_index i JOIN pg_class t ON t.oid = i.indrelid
    WHERE i.indexrelid = to_regclass(format('record_keys.%I', key_table || '_' || key_column || '_late')) AND i.indisvalid;
    IF most IS NULL OR test NOT IN ('LIKE', '&&', '@>') THEN
        RETURN NULL;
    END IF;
    EXECUTE format('SELECT ARRAY(SELECT id FROM record_keys.%I WHERE workspace_id = %L AND NOT trashed AND %I %s %L LIMIT %s)',
        key_table, current_workspace(), key_column, test, operand, most) INTO ids;
    RETURN CASE WHEN cardinality(ids) < most THEN ids END;
END $$;
-- +goose StatementEnd
REVOKE ALL ON FUNCTION key_candidates FROM PUBLIC;
GRANT EXECUTE ON FUNCTION key_candidates TO postern_tenant;
