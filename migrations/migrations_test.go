package migrations_test

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/migrations"
)

func TestMain(m *testing.M) {
	pdfengine.ServeIfChild()
	dbtest.Main(m)
}

func exec(t *testing.T, database *db.DB, statement string) {
	t.Helper()
	_, pool := database.Drivers()
	if _, err := pool.Exec(t.Context(), statement); err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
}

func TestSimultaneousStartsMigrateOnce(t *testing.T) {
	t.Parallel()
	address := dbtest.UnmigratedURL(t)

	var starts errgroup.Group
	for range 4 {
		database := dbtest.Open(t, address+"&pool_max_conns=1")
		starts.Go(func() error { return migrations.Apply(t.Context(), database) })
	}
	if err := starts.Wait(); err != nil {
		t.Fatal(err)
	}

	var applied, distinct, jobs int
	_, pool := dbtest.Open(t, address).Drivers()
	err := pool.QueryRow(t.Context(), `SELECT count(*), count(DISTINCT version_id), (SELECT count(*) FROM river_job) FROM goose_db_version`).
		Scan(&applied, &distinct, &jobs)
	if err != nil {
		t.Fatal(err)
	}
	if applied != distinct || applied < 2 {
		t.Errorf("%d migrations were applied, of which %d are distinct", applied, distinct)
	}
}

func TestNewerSchemaIsRefused(t *testing.T) {
	t.Parallel()
	database := dbtest.New(t)
	if err := migrations.Apply(t.Context(), database); err != nil {
		t.Fatalf("on a current database: %v", err)
	}

	exec(t, database, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)

	if err := migrations.Apply(t.Context(), database); !errors.Is(err, migrations.ErrNewerSchema) {
		t.Errorf("error = %v, want ErrNewerSchema", err)
	}
}

func TestOtherEncodingIsRefused(t *testing.T) {
	t.Parallel()
	superuser := dbtest.AsSuperuser(t, dbtest.UnmigratedURL(t))
	address, err := url.Parse(superuser)
	if err != nil {
		t.Fatal(err)
	}
	address.Path += "_latin"
	exec(t, dbtest.Open(t, superuser), `CREATE DATABASE `+address.Path[1:]+` TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'`)

	err = migrations.Apply(t.Context(), dbtest.Open(t, address.String()))

	if err == nil || !strings.Contains(err.Error(), "LATIN1") {
		t.Errorf("error = %v, want one that names the encoding", err)
	}
}
