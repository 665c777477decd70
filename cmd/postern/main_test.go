package main

import (
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
)

func TestMistakesAreOneLineAndMakeNothing(t *testing.T) {
	t.Parallel()
	sh := newShell(t)

	sh.fails(exitUsage, "launch", "launch")
	sh.fails(exitUsage, "--scopes", "key", "create", "--workspace", "acme", "--member", "ada@acme.example")
	sh.fails(exitUsage, "--expires", "key", "create", "--workspace", "acme", "--member", "ada@acme.example", "--scopes", "mcp:read", "--expires", "0")
	sh.fails(exitUsage, "loopback", "demo", "--addr", "postern.example:8080")
	sh.fails(exitFailure, "no Postern data", "key", "list", "--workspace", "acme")
	sh.fails(exitFailure, "missing.csv", "import", "--workspace", "acme", "--object", "contacts", "missing.csv")
	sh.with("POSTERN_RATE_LIMIT=lots").fails(exitFailure, "POSTERN_RATE_LIMIT", "serve")

	database := dbtest.URL(t)
	sh.with("DATABASE_URL="+database).fails(exitFailure, "POSTERN_SECRET", "serve")
	wrong, err := url.Parse(database)
	check(t, err)
	wrong.User, wrong.RawQuery = url.UserPassword("postern", "wrong"), "" // trying TLS first makes the driver's error two lines
	sh.with("DATABASE_URL="+wrong.String(), "POSTERN_SECRET="+strings.Repeat("test", 8)).fails(exitFailure, "DATABASE_URL", "migrate")

	if left, err := os.ReadDir(sh.dir); err != nil || len(left) > 0 {
		t.Errorf("the directory holds %v (error: %v)", left, err)
	}
}

func TestVersionAndHelpNeedNoSettings(t *testing.T) {
	t.Parallel()
	sh := newShell(t, "POSTERN_ADDR=nonsense")

	if got := sh.ok("version"); got != "postern devel" {
		t.Errorf("version = %q", got)
	}
	if got := sh.ok(); !strings.Contains(got, "key create") {
		t.Errorf("with no arguments it printed %q, want the commands", got)
	}
}

func TestMigratePreparesAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	database := dbtest.UnmigratedURL(t)
	sh := newShell(t, "DATABASE_URL="+database, "POSTERN_SECRET="+strings.Repeat("test", 8))

	if got := sh.ok("migrate") + sh.ok("migrate"); got != "" {
		t.Errorf("output = %q, want none", got)
	}

	_, pool := dbtest.Open(t, database).Drivers()
	_, err := pool.Exec(t.Context(), `SELECT FROM records, river_job`)
	check(t, err)
}
