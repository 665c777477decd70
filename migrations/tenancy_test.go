package migrations_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// leaks lists every way in which a relation that tenants can reach is not held to one workspace.
// Permissive policies add up, so any beside the standard one counts.
const leaks = `
WITH reachable AS (
    SELECT c.oid, c.oid::regclass::text AS name, c.relkind, c.relrowsecurity, a.attnum,
           CASE WHEN c.oid = 'workspaces'::regclass THEN '(id = current_workspace())'
                ELSE '(workspace_id = ( SELECT current_workspace() AS current_workspace))' END AS rule
    FROM pg_class c
    LEFT JOIN pg_attribute a ON a.attrelid = c.oid
         AND a.attname = CASE WHEN c.oid = 'workspaces'::regclass THEN 'id' ELSE 'workspace_id' END
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
      AND c.relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
      AND (has_any_column_privilege('postern_tenant', c.oid, 'SELECT, INSERT, UPDATE')
           OR has_table_privilege('postern_tenant', c.oid, 'DELETE, TRUNCATE'))
)
SELECT name || ': ' || problem FROM reachable r, LATERAL (SELECT CASE
    WHEN attnum IS NULL THEN 'no workspace_id'
    WHEN NOT relrowsecurity THEN 'no row-level security'
    WHEN has_table_privilege('postern_tenant', r.oid, 'TRUNCATE') THEN 'can be truncated'
    WHEN (SELECT bool_and(pg_get_expr(polqual, polrelid) IS NOT DISTINCT FROM rule AND polwithcheck IS NULL)
          FROM pg_policy WHERE polrelid = r.oid AND polpermissive) IS NOT TRUE THEN 'not the tenant policy alone'
    WHEN NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = r.oid AND contype = 'p' AND conkey[1] = attnum)
        THEN 'primary key does not start with workspace_id'
END) AS found (problem)
WHERE problem IS NOT NULL ORDER BY 1`

func column(t *testing.T, database *db.DB, query string) []string {
	t.Helper()
	_, pool := database.Drivers()
	rows, err := pool.Query(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestEveryTableIsClosedOrHeldToOneWorkspace(t *testing.T) {
	t.Parallel()
	database := dbtest.New(t)
	// Some tables are made with a workspace's objects, not by a migration.
	workspace := access.Workspace{ID: db.NewID(), Slug: "acme", Name: "Acme"}
	exec(t, database, `INSERT INTO workspaces (id, slug, name) VALUES ('`+workspace.ID.String()+`', 'acme', 'Acme')`)
	if err := database.Tenant(t.Context(), workspace.ID, func(tx *db.Tx) error { return record.Furnish(tx, workspace) }); err != nil {
		t.Fatal(err)
	}
	if len(column(t, database, `SELECT tablename FROM pg_tables WHERE schemaname = 'record_keys'`)) == 0 {
		t.Fatal("a furnished workspace has no tables of its own, so they went unchecked")
	}

	for _, leak := range column(t, database, leaks) {
		t.Error(leak)
	}
}

func TestLeaksAreFound(t *testing.T) {
	t.Parallel()
	database := dbtest.New(t)
	exec(t, database, `
		CREATE SCHEMA later;
		CREATE TABLE later.closed (workspace_id uuid);
		CREATE TABLE later.sound (workspace_id uuid PRIMARY KEY);
		CREATE TABLE later.global (id uuid PRIMARY KEY);
		CREATE TABLE later.granted (workspace_id uuid PRIMARY KEY);
		CREATE TABLE later.miskeyed (workspace_id uuid, id uuid, PRIMARY KEY (id, workspace_id));
		CREATE TABLE later.widened (workspace_id uuid PRIMARY KEY);
		CREATE VIEW later.viewed AS TABLE later.sound;
		GRANT SELECT ON later.global, later.granted, later.viewed TO postern_tenant;
		CALL open_to_tenants('later.sound');
		CALL open_to_tenants('later.miskeyed');
		CALL open_to_tenants('later.widened');
		CREATE POLICY everyone ON later.widened FOR INSERT WITH CHECK (true)`)

	want := []string{
		"later.global: no workspace_id",
		"later.granted: no row-level security",
		"later.miskeyed: primary key does not start with workspace_id",
		"later.viewed: no row-level security",
		"later.widened: not the tenant policy alone",
	}
	if diff := cmp.Diff(want, column(t, database, leaks)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
