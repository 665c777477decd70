package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/localpg"
)

var binary string

func TestMain(m *testing.M) {
	runtime.KeepAlive(main) // so that a change to the program is one to this test, and is not answered from go test's cache
	scratch, err := localpg.NewScratch("postern-test-")
	if err == nil {
		binary = filepath.Join(scratch.Dir, "postern")
		build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, ".")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "build postern:", err)
		os.Exit(1)
	}
	dbtest.Main(m)
	runtime.KeepAlive(scratch) // it is removed when this process ends
}

// shell runs the binary in an empty directory, with no Postern settings but its own.
type shell struct {
	t     *testing.T
	dir   string
	env   []string
	stdin string
}

func newShell(t *testing.T, settings ...string) shell {
	t.Helper()
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "DATABASE_URL=") || strings.HasPrefix(entry, "POSTERN_") && !strings.HasPrefix(entry, "POSTERN_POSTGRES_BIN=")
	})
	return shell{t: t, dir: t.TempDir(), env: append(env, settings...)}
}

// withDatabase returns a shell on a database of its own that has the workspace acme.
func withDatabase(t *testing.T) shell {
	t.Helper()
	sh := newShell(t, "DATABASE_URL="+dbtest.URL(t), "POSTERN_SECRET="+strings.Repeat("test", 8), "POSTERN_ADDR=127.0.0.1:0")
	sh.ok("workspace", "create", "acme", "--owner", "ada@acme.example")
	return sh
}

func (sh shell) with(settings ...string) shell {
	sh.env = slices.Concat(sh.env, settings)
	return sh
}

func (sh shell) piping(input string) shell {
	sh.stdin = input
	return sh
}

func (sh shell) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(sh.t.Context(), binary, args...)
	cmd.Dir, cmd.Env, cmd.Stdin = sh.dir, sh.env, strings.NewReader(sh.stdin)
	return cmd
}

func (sh shell) run(args ...string) (stdout, stderr string, code int) {
	sh.t.Helper()
	var out, errs bytes.Buffer
	cmd := sh.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		sh.t.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// ok returns the output of a command that must succeed, without its last line break.
func (sh shell) ok(args ...string) string {
	sh.t.Helper()
	stdout, stderr, code := sh.run(args...)
	if code != 0 {
		sh.t.Fatalf("postern %q exited with %d: %s", args, code, stderr)
	}
	return strings.TrimSuffix(stdout, "\n")
}

// fails checks that a command exits with code, prints no result, and says want on one line.
func (sh shell) fails(code int, want string, args ...string) {
	sh.t.Helper()
	stdout, stderr, got := sh.run(args...)
	if got != code || stdout != "" || !strings.HasPrefix(stderr, "postern: ") || !strings.Contains(stderr, want) || strings.Count(stderr, "\n") != 1 {
		sh.t.Errorf("postern %q: exit %d, output %q, error %q; want exit %d and one line with %q", args, got, stdout, stderr, code, want)
	}
}

// daemon is a command that runs until it is stopped.
type daemon struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdout *bufio.Reader
	stderr bytes.Buffer
}

func (sh shell) start(args ...string) *daemon {
	sh.t.Helper()
	d := &daemon{t: sh.t, cmd: sh.command(args...)}
	d.cmd.Stderr = &d.stderr
	d.cmd.Cancel = func() error { return d.cmd.Process.Signal(syscall.SIGTERM) }
	stdout, err := d.cmd.StdoutPipe()
	check(sh.t, err)
	d.stdout = bufio.NewReader(stdout)
	check(sh.t, d.cmd.Start())
	sh.t.Cleanup(func() { _ = d.cmd.Wait() })
	return d
}

// await reads up to the first line that holds mark, and returns that line from its URL on.
func (d *daemon) await(mark string) string {
	d.t.Helper()
	line := d.line()
	for !strings.Contains(line, mark) {
		line = d.line()
	}
	_, address, _ := strings.Cut(line, "http://")
	return "http://" + address
}

func (d *daemon) line() string {
	d.t.Helper()
	line, err := d.stdout.ReadString('\n')
	if err != nil {
		d.t.Fatalf("the command ended (%v): %s", d.cmd.Wait(), &d.stderr)
	}
	return strings.TrimSpace(line)
}

// stop signals the command, checks that it exits with 0, and returns its unread output.
func (d *daemon) stop(signal os.Signal) string {
	d.t.Helper()
	check(d.t, d.cmd.Process.Signal(signal))
	rest, err := io.ReadAll(d.stdout)
	check(d.t, err)
	if err := d.cmd.Wait(); err != nil {
		d.t.Errorf("after %v: %v: %s", signal, err, &d.stderr)
	}
	return string(rest)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func statusOf(t *testing.T, url string) int {
	t.Helper()
	response, err := http.Get(url)
	check(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func awaitGone(t *testing.T, path string) {
	t.Helper()
	deadline := time.After(time.Minute)
	for tick := time.Tick(10 * time.Millisecond); exists(path); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("%s is still there", path)
		}
	}
}
