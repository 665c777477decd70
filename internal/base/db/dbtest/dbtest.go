// Package dbtest gives each test a database of its own, cloned from a migrated
// template in one throw-away Postgres per test binary.
package dbtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/localpg"
	"github.com/postern-mcp/postern/migrations"
)

var (
	scratch *localpg.Scratch
	cluster *localpg.Cluster
	admin   *db.DB
	clones  atomic.Int64

	// Postgres starts with the first test that needs it.
	started = sync.OnceValue(start)
)

// Main runs a package's tests, and then removes their Postgres. Call it from TestMain.
func Main(m *testing.M) {
	code := m.Run()
	if err := stop(); err != nil {
		fmt.Fprintln(os.Stderr, "dbtest:", err)
		code = 1
	}
	os.Exit(code)
}

// New returns a migrated, empty database that lasts as long as the test.
func New(t testing.TB) *db.DB {
	t.Helper()
	return Open(t, URL(t))
}

// URL is New for code that connects by itself. Its user owns the database and is no superuser.
func URL(t testing.TB) string {
	t.Helper()
	name := clone(t, localpg.Database)
	return cluster.URL(name)
}

// UnmigratedURL is URL for a database with no tables.
func UnmigratedURL(t testing.TB) string {
	t.Helper()
	name := clone(t, "template0")
	return cluster.URL(name)
}

// AsSuperuser returns the URL of the same database as url, for the cluster's superuser.
func AsSuperuser(t testing.TB, url string) string {
	t.Helper()
	return cluster.SuperuserURL(parse(t, url).Database)
}

// Open connects to url until the test ends.
func Open(t testing.TB, url string) *db.DB {
	t.Helper()
	database, err := db.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(database.Close)
	return database
}

// Outage ends every connection to the database at url, and refuses new ones until restore is called.
func Outage(t testing.TB, url string) (restore func()) {
	t.Helper()
	name := parse(t, url).Database
	exec(t, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS false")
	// One that was let in just before is not yet in pg_stat_activity, but holds a lock on the database until it is.
	exec(t, `SELECT pg_terminate_backend(pid, 10000) FROM pg_locks
		WHERE classid = 'pg_database'::regclass AND objid = (SELECT oid FROM pg_database WHERE datname = '`+name+`')`)
	// Signal them all first, then wait: a wait lasts a tenth of a second for each one still alive.
	for _, wait := range []string{"0", "10000"} {
		exec(t, "SELECT pg_terminate_backend(pid, "+wait+") FROM pg_stat_activity WHERE datname = '"+name+"'")
	}
	return func() { exec(t, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS true") }
}

func clone(t testing.TB, template string) string {
	t.Helper()
	if err := started(); err != nil {
		t.Fatalf("start Postgres for the tests: %v", err)
	}
	name := fmt.Sprint("test_", clones.Add(1))
	// Copying files takes half the work of the default, which goes through the buffers.
	exec(t, fmt.Sprintf("CREATE DATABASE %s TEMPLATE %s OWNER %s STRATEGY file_copy", name, template, parse(t, cluster.URL(name)).User))
	t.Cleanup(func() { exec(t, "DROP DATABASE "+name+" WITH (FORCE)") })
	return name
}

// exec runs a statement as the superuser. It outlives the test's context, because clean-ups use it.
func exec(t testing.TB, statement string) {
	t.Helper()
	_, pool := admin.Drivers()
	if _, err := pool.Exec(context.WithoutCancel(t.Context()), statement); err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
}

func parse(t testing.TB, url string) *pgx.ConnConfig {
	t.Helper()
	config, err := pgx.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func start() (err error) {
	ctx := context.Background()
	if scratch, err = localpg.NewScratch("postern-test-"); err != nil {
		return err
	}
	cluster, err = localpg.Open(ctx, localpg.Options{Dir: scratch.Dir, Scratch: scratch, BinDir: os.Getenv("POSTERN_POSTGRES_BIN")})
	if err != nil {
		return err
	}
	if admin, err = db.Open(ctx, cluster.SuperuserURL("postgres")); err != nil {
		return err
	}
	template, err := db.Open(ctx, cluster.URL(localpg.Database))
	if err != nil {
		return err
	}
	defer template.Close()
	return migrations.Apply(ctx, template)
}

func stop() (err error) {
	if admin != nil {
		admin.Close()
	}
	if cluster != nil {
		err = cluster.Close()
	}
	if scratch != nil {
		err = errors.Join(err, scratch.Remove())
	}
	return err
}
