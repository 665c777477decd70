package servertest

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/checkout"
)

const nobody = 65534

// StartPgBouncer runs docs/pgbouncer.ini in front of a database, and returns the URL that reaches it that way.
// If PgBouncer is missing it skips the test, or fails it when CI=true.
func StartPgBouncer(tb testing.TB, databaseURL string) string {
	tb.Helper()
	program, dir := findDaemon(tb, "pgbouncer"), tb.TempDir()
	address, err := url.Parse(databaseURL)
	must(tb, err)
	port := ReservePort(tb)
	addr := "127.0.0.1:" + port

	documented, err := os.ReadFile(checkout.Path("docs/pgbouncer.ini"))
	must(tb, err)
	// By default a client mostly gets its last connection back, which would hide any reliance on that.
	settings := string(documented) + "server_round_robin = 1\n"
	for from, to := range map[string]string{
		"host=db.example port=5432":   fmt.Sprintf("host=%s port=%s", address.Hostname(), address.Port()),
		"listen_port = 6432":          "listen_port = " + port,
		"/etc/pgbouncer/userlist.txt": filepath.Join(dir, "userlist.txt"),
	} {
		if !strings.Contains(settings, from) {
			tb.Fatalf("docs/pgbouncer.ini has no %q", from)
		}
		settings = strings.Replace(settings, from, to, 1)
	}
	password, _ := address.User.Password()
	must(tb, os.WriteFile(filepath.Join(dir, "userlist.txt"), fmt.Appendf(nil, "%q %q\n", address.User.Username(), password), 0o600))
	must(tb, os.WriteFile(filepath.Join(dir, "pgbouncer.ini"), []byte(settings), 0o600))

	cmd := exec.CommandContext(tb.Context(), program, filepath.Join(dir, "pgbouncer.ini"))
	if os.Geteuid() == 0 { // which it refuses to run as
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		for _, name := range []string{"..", ".", "userlist.txt", "pgbouncer.ini"} {
			must(tb, os.Chown(filepath.Join(dir, name), nobody, nobody))
		}
	}
	cmd.Stderr = tb.Output()
	must(tb, cmd.Start())
	tb.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context stops it

	for deadline, tick := time.Now().Add(time.Minute), time.Tick(10*time.Millisecond); ; <-tick {
		conn, err := net.Dial("tcp", addr)
		if err == nil {
			must(tb, conn.Close())
			address.Host = addr
			return address.String()
		}
		if time.Now().After(deadline) {
			tb.Fatalf("PgBouncer did not start: %v", err)
		}
	}
}
