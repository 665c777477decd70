-- +goose Up

-- A workspace's quota, and what it held when it was last measured. Sizes are in bytes, and a quota of 0 is none.
CREATE TABLE storage (
    workspace_id  uuid PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE,
    own_quota     bigint CHECK (own_quota >= 0),
    default_quota bigint NOT NULL, -- a copy of the workers' setting
    used          bigint NOT NULL DEFAULT 0,
    measured_at   timestamptz NOT NULL DEFAULT 'epoch',
    took          interval NOT NULL DEFAULT '0',
    parts         jsonb NOT NULL DEFAULT '[]',
    is_full       boolean NOT NULL GENERATED ALWAYS AS (coalesce(own_quota, default_quota) BETWEEN 1 AND used) STORED
);
CALL open_to_tenants('storage', 'SELECT');

-- +goose StatementBegin
CREATE FUNCTION require_room() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM storage WHERE workspace_id = current_workspace() AND is_full) THEN
        RAISE 'the workspace has reached its storage quota' USING ERRCODE = 'QF001';
    END IF;
END $$;

CREATE FUNCTION refuse_when_full() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_room();
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- These fire after each row, so an upsert that only changes one passes, as when a task is completed or an event cancelled.
-- Records ask by themselves: they come by the hundred thousand, and deleting one adds rows too.
CREATE TRIGGER quota AFTER INSERT ON blobs FOR EACH ROW EXECUTE FUNCTION refuse_when_full();
CREATE TRIGGER quota AFTER INSERT ON documents FOR EACH ROW EXECUTE FUNCTION refuse_when_full();
CREATE TRIGGER quota AFTER INSERT ON memory_entries FOR EACH ROW EXECUTE FUNCTION refuse_when_full();
CREATE TRIGGER quota AFTER INSERT ON chat_messages FOR EACH ROW EXECUTE FUNCTION refuse_when_full();
CREATE TRIGGER quota AFTER INSERT ON calls FOR EACH ROW EXECUTE FUNCTION refuse_when_full();
CREATE TRIGGER quota AFTER INSERT ON tasks FOR EACH ROW EXECUTE FUNCTION refuse_when_full();
CREATE TRIGGER quota AFTER INSERT ON task_entries FOR EACH ROW
    WHEN (NEW.comment IS NOT NULL OR pg_column_size(NEW.after) > 500) EXECUTE FUNCTION refuse_when_full();
CREATE TRIGGER quota AFTER INSERT ON events FOR EACH ROW
    WHEN (NEW.cancelled_at IS NULL) EXECUTE FUNCTION refuse_when_full();
