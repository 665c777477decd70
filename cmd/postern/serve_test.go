package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/postern-mcp/postern/mcp/mcptest"
)

func TestServeWithNoDatabaseGiven(t *testing.T) {
	t.Parallel()
	bare := newShell(t)
	sh := bare.with("POSTERN_ADDR=127.0.0.1:0")
	pidFile, secretFile := filepath.Join(sh.dir, ".postern/postgres/data/postmaster.pid"), filepath.Join(sh.dir, ".postern/secret")

	first := sh.start("serve")
	origin, setUp := first.await("running at"), first.await("/setup/")
	if got := statusOf(t, setUp); got != http.StatusOK {
		t.Errorf("the set-up link answers %d", got)
	}
	sh.fails(exitFailure, "already running", "serve")

	// Commands find the running database, and the server's address, through the data alone.
	link := bare.ok("workspace", "create", "acme", "--owner", "ada@acme.example")
	if !strings.HasPrefix(link, origin+"/reset/") || statusOf(t, link) != http.StatusOK {
		t.Errorf("the owner's link %q does not open at %s", link, origin)
	}
	if got := statusOf(t, setUp); got != http.StatusNotFound {
		t.Errorf("once there is an account, the set-up link answers %d", got)
	}
	secret, err := os.ReadFile(secretFile)
	check(t, err)
	if info, err := os.Stat(secretFile); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the secret's file is %v (error: %v), want it private", info, err)
	}

	check(t, first.cmd.Process.Kill())
	awaitGone(t, pidFile)

	key := bare.ok("key", "create", "--workspace", "acme", "--member", "ada@acme.example", "--scopes", "mcp:read")
	if exists(pidFile) {
		t.Error("a command left the database running")
	}

	second := sh.start("serve")
	if got := mcptest.New(t, second.await("MCP clients"), key).Names(); len(got) != 3 {
		t.Errorf("after a restart the key lists %v, want three tools", got)
	}
	if rest := second.stop(syscall.SIGTERM); rest != "" || exists(pidFile) {
		t.Errorf("the second start went on to print %q; its database is still running: %v", rest, exists(pidFile))
	}
	if again, err := os.ReadFile(secretFile); err != nil || string(again) != string(secret) {
		t.Errorf("the secret changed over a restart (error: %v)", err)
	}
}

func TestServeOnAPortInUse(t *testing.T) {
	t.Parallel()
	sh := withDatabase(t)
	origin := sh.start("serve").await("running at")

	sh.with("POSTERN_ADDR="+strings.TrimPrefix(origin, "http://")).fails(exitFailure, "POSTERN_ADDR", "serve")
}

func TestUserReset(t *testing.T) {
	t.Parallel()
	sh := withDatabase(t)
	sh = sh.with("POSTERN_URL=" + sh.start("serve").await("running at"))

	earlier, later := sh.ok("user", "reset", "ada@acme.example"), sh.ok("user", "reset", "Ada@Acme.example")

	if a, b := statusOf(t, earlier), statusOf(t, later); a != http.StatusNotFound || b != http.StatusOK {
		t.Errorf("the earlier link answers %d and the later %d, want 404 and 200", a, b)
	}
	sh.fails(exitFailure, "nobody@acme.example", "user", "reset", "nobody@acme.example")
	sh.fails(exitFailure, "already called", "workspace", "create", "acme", "--owner", "ada@acme.example")
	if got := sh.ok("workspace", "create", "globex", "--owner", "ada@acme.example"); got != "" {
		t.Errorf("an owner who has an account got the link %q", got)
	}
}
