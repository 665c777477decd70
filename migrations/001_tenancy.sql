-- +goose Up

-- Tenant transactions switch to this role, so policies bind them even when Postern
-- connects as a superuser. Roles belong to the cluster: another database may have made it.
-- +goose StatementBegin
DO $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'postern_tenant') THEN
        CREATE ROLE postern_tenant NOLOGIN;
    END IF;
    -- From Postgres 16, a role's creator is a member that may not switch to it.
    IF NOT pg_has_role('postern_tenant', CASE WHEN current_setting('server_version_num')::int >= 160000 THEN 'SET' ELSE 'MEMBER' END) THEN
        GRANT postern_tenant TO CURRENT_USER;
    END IF;
EXCEPTION WHEN insufficient_privilege THEN
    RAISE EXCEPTION 'the database user may not create roles. As a superuser, run: CREATE ROLE postern_tenant NOLOGIN; GRANT postern_tenant TO %;', quote_ident(current_user);
END $$;
-- +goose StatementEnd

GRANT USAGE ON SCHEMA public TO postern_tenant;

CREATE FUNCTION current_workspace() RETURNS uuid LANGUAGE sql STABLE PARALLEL SAFE
    RETURN nullif(current_setting('app.workspace', true), '')::uuid;

-- Opens a table to tenant transactions, one workspace at a time. A table that is
-- never passed here is closed to them. The subquery reads the setting once, not per row.
-- +goose StatementBegin
CREATE PROCEDURE open_to_tenants(target regclass, privileges text DEFAULT 'SELECT, INSERT, UPDATE, DELETE') LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', target);
    EXECUTE format('CREATE POLICY tenant ON %s USING (workspace_id = (SELECT current_workspace()))', target);
    EXECUTE format('GRANT %s ON %s TO postern_tenant', privileges, target);
END $$;
-- +goose StatementEnd

CREATE TABLE workspaces (
    id             uuid PRIMARY KEY,
    slug           text NOT NULL UNIQUE,
    name           text NOT NULL,
    schema_version bigint NOT NULL DEFAULT 0,
    created_at     timestamptz NOT NULL DEFAULT now()
);
ALTER TABLE workspaces ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON workspaces USING (id = current_workspace());
GRANT SELECT, UPDATE ON workspaces TO postern_tenant;
