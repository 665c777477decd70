package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
)

// contents returns a digest of every table, with its grants and policies.
func contents(t *testing.T, url string) map[string]string {
	t.Helper()
	digests := map[string]string{}
	check(t, dbtest.Open(t, url).Unscoped(t.Context(), func(tx *db.Tx) error {
		var tables []string
		check(t, tx.Raw(`SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname IN ('public', 'record_keys')`).Scan(&tables).Error)
		for _, table := range tables {
			var digest string
			check(t, tx.Raw(`SELECT concat_ws(' ', count(*), md5(string_agg(t::text, '' ORDER BY t::text)),
				has_table_privilege('postern_tenant', ?, 'SELECT'), row_security_active(?), (SELECT count(*) FROM pg_policy WHERE polrelid = ?::regclass))
				FROM `+table+` t`, table, table, table).Scan(&digest).Error)
			digests[table] = digest
		}
		return nil
	}))
	return digests
}

// interruptBackup signals a backup that a lock holds up, and checks that it leaves no part of itself.
func interruptBackup(t *testing.T, sh shell, url, file string) {
	t.Helper()
	written := func() []string {
		names, err := filepath.Glob(filepath.Join(filepath.Dir(file), "*"+filepath.Base(file)+"*"))
		check(t, err)
		return names
	}
	check(t, dbtest.Open(t, url).Unscoped(t.Context(), func(tx *db.Tx) error {
		check(t, tx.Exec(`LOCK TABLE records`).Error)
		backup := sh.command("backup", file)
		check(t, backup.Start())
		ended := make(chan error, 1)
		go func() { ended <- backup.Wait() }()
		for tick := time.Tick(10 * time.Millisecond); len(written()) == 0; {
			select {
			case <-tick:
			case err := <-ended:
				t.Fatalf("the backup ended before it wrote: %v", err)
			}
		}
		check(t, backup.Process.Signal(syscall.SIGTERM))
		if err := <-ended; err == nil || len(written()) > 0 {
			t.Errorf("an interrupted backup ends with %v, and leaves %q", err, written())
		}
		return nil
	}))
}

func TestABackupRestoresWhole(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	made, err := demo.Seed(t.Context(), s.DemoServices())
	check(t, err)
	s.Stop()
	secret, empty := "POSTERN_SECRET="+strings.Repeat("test", 8), dbtest.UnmigratedURL(t)
	old := newShell(t, secret, "DATABASE_URL="+s.Config.DatabaseURL+"&pool_max_conns=4")
	file := filepath.Join(old.dir, "postern.dump")
	interruptBackup(t, old, s.Config.DatabaseURL, file)
	old.ok("backup", file)
	old.fails(exitFailure, "exists already", "backup", file)
	old.fails(exitFailure, "not empty", "restore", file)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the backup is %v, %v; want it private", info, err)
	}

	restored := newShell(t, secret, "DATABASE_URL="+empty, "POSTERN_ADDR=127.0.0.1:0")
	whole, err := os.ReadFile(file)
	check(t, err)
	restored.piping(string(whole[:len(whole)-200])).fails(exitFailure, "nothing was restored", "restore", "-")
	restored.ok("restore", file)
	before, after := contents(t, s.Config.DatabaseURL), contents(t, empty)
	for table, digest := range before {
		if after[table] != digest {
			t.Errorf("%s was %q and is %q", table, digest, after[table])
		}
	}
	restored.with("POSTERN_SECRET="+strings.Repeat("else", 8)).fails(exitFailure, "not the secret", "serve")

	running := restored.start("serve")
	client := mcptest.New(t, running.await("MCP clients"), made[0].Key)
	if found := client.Call("chat_search_messages", `{"query":"renewal"}`).OK(); !strings.Contains(found, "revised quote") {
		t.Errorf("the old key finds %s", found)
	}
	client.Call("write", `{"action":"create","object":"deals","items":[{"data":{"name":"After the restore"}}]}`).OK()
	running.stop(syscall.SIGTERM)
}

func TestABackupMovesIntoAnEmbeddedDatabase(t *testing.T) {
	t.Parallel()
	old := withDatabase(t)
	moved := newShell(t).piping(old.ok("backup", "-") + "\n")
	moved.fails(exitFailure, "the backup is restored, but "+filepath.Join(moved.dir, ".postern", "secret"), "restore", "-")
	check(t, os.WriteFile(filepath.Join(moved.dir, ".postern", "secret"), []byte(strings.Repeat("test", 8)), 0o600))
	if report, _, code := moved.with("POSTERN_ADDR=127.0.0.1:0").run("doctor"); code != exitFailure || !strings.Contains(report, "ok    Secret") || !strings.Contains(report, "MEND  Workers") {
		t.Errorf("with no server running, the doctor exits with %d and says\n%s", code, report)
	}
	moved.ok("key", "list", "--workspace", "acme")
}
