-- +goose Up

-- Tells every replica, on commit, to look again at the tokens that a row has a say in.
-- The argument names the column that holds the id of their credential, member or workspace.
-- +goose StatementBegin
CREATE FUNCTION announce_access_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('access_changed', coalesce(to_jsonb(OLD), to_jsonb(NEW)) ->> TG_ARGV[0]);
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- The conditions name what does not count, so a new column is announced unless it opts out.
-- Busy columns must: commits that notify take turns.
CREATE TRIGGER access_changed AFTER UPDATE ON credentials FOR EACH ROW
    WHEN (to_jsonb(OLD) - 'last_used_at' <> to_jsonb(NEW) - 'last_used_at')
    EXECUTE FUNCTION announce_access_change('id');

CREATE TRIGGER access_changed AFTER UPDATE ON credential_secrets FOR EACH ROW
    WHEN (to_jsonb(OLD) - 'last_used_at' <> to_jsonb(NEW) - 'last_used_at')
    EXECUTE FUNCTION announce_access_change('credential_id');

-- Deleting a credential or a workspace comes down to this. Sweeping an expired secret changes nothing.
CREATE TRIGGER access_ended AFTER DELETE ON credential_secrets FOR EACH ROW
    WHEN (OLD.expires_at IS NULL OR OLD.expires_at > now())
    EXECUTE FUNCTION announce_access_change('credential_id');

CREATE TRIGGER access_changed AFTER UPDATE ON members FOR EACH ROW
    WHEN (OLD IS DISTINCT FROM NEW)
    EXECUTE FUNCTION announce_access_change('id');

CREATE TRIGGER access_changed AFTER UPDATE ON roles FOR EACH ROW
    WHEN (OLD IS DISTINCT FROM NEW)
    EXECUTE FUNCTION announce_access_change('workspace_id');

CREATE TRIGGER access_changed AFTER INSERT OR UPDATE OR DELETE ON policies FOR EACH ROW
    EXECUTE FUNCTION announce_access_change('workspace_id');

CREATE TRIGGER access_changed AFTER UPDATE ON workspaces FOR EACH ROW
    WHEN (to_jsonb(OLD) - 'schema_version' <> to_jsonb(NEW) - 'schema_version')
    EXECUTE FUNCTION announce_access_change('id');
