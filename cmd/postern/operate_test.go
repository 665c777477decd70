package main

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestWorkspaceCommands(t *testing.T) {
	t.Parallel()
	sh := withDatabase(t)
	adding := []string{"import", "--workspace", "acme", "--object", "deals", "-"}
	sh.piping("name\nRenewal\n").ok(adding...)
	sh.fails(exitUsage, "such as 500MB", "workspace", "quota", "acme", "10")
	sh.ok("workspace", "quota", "acme", "50B")
	sh.piping("name\nMore\n").fails(exitFailure, "storage is full", adding...)
	if list := sh.ok("workspace", "list"); !strings.Contains(list, "of 50 B, full") || !strings.Contains(list, "ada@acme.example") {
		t.Errorf("the list is\n%s", list)
	}
	sh.ok("workspace", "export", "acme", "acme.zip")
	archive, err := zip.OpenReader(filepath.Join(sh.dir, "acme.zip"))
	check(t, err)
	check(t, archive.Close())
	sh.ok("workspace", "quota", "acme", "default")
	sh.piping("name\nMore\n").ok(adding...)

	sh.fails(exitFailure, "nothing was deleted", "workspace", "delete", "acme", "--confirm", "globex")
	if _, _, code := sh.run("workspace", "delete", "acme"); code != exitFailure {
		t.Errorf("with no answer, deleting exits with %d", code)
	}
	sh.piping("acme\n").ok("workspace", "delete", "acme")
	sh.fails(exitFailure, "no workspace", "workspace", "export", "acme", "again.zip")
}

func TestTheEmbeddedSecretRotates(t *testing.T) {
	t.Parallel()
	sh := newShell(t, "POSTERN_ADDR=127.0.0.1:0")
	file := filepath.Join(sh.dir, ".postern", "secret")
	keys := func() []string {
		text, err := os.ReadFile(file)
		check(t, err)
		return strings.Split(strings.TrimSpace(string(text)), ",")
	}
	running := sh.start("serve")
	running.await("MCP clients")
	old := keys()[0]
	sh.fails(exitFailure, "Restart with it", "secret", "rotate")
	running.stop(syscall.SIGTERM)

	running = sh.start("serve")
	running.await("MCP clients")
	if _, said, code := sh.run("secret", "rotate"); code != 0 || !strings.Contains(said, "can now go") || len(keys()) != 2 || keys()[1] != old {
		t.Fatalf("the second run exits with %d, leaves %d keys and says %s", code, len(keys()), said)
	}
	check(t, os.WriteFile(file, []byte(keys()[0]), 0o600))
	sh.ok("migrate")
	running.stop(syscall.SIGTERM)

	check(t, os.Remove(file))
	report, _, _ := sh.run("doctor")
	if _, err := os.Stat(file); err == nil || !strings.Contains(report, "MEND  Secret") {
		t.Errorf("without the secret's file, doctor makes one (%t) and reports:\n%s", err == nil, report)
	}
	sh.fails(exitFailure, "--lost", "secret", "rotate")
	sh.ok("secret", "rotate", "--lost")
	sh.ok("migrate")
}
