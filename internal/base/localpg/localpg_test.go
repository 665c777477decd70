package localpg_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/localpg"
)

// With this variable set, the test binary is a process that holds the cluster in
// the directory named, or in a scratch one, until its input ends.
const holdVariable = "LOCALPG_TEST_HOLD"

func TestMain(m *testing.M) {
	dir, isHolder := os.LookupEnv(holdVariable)
	if !isHolder {
		os.Exit(m.Run())
	}
	if err := hold(dir); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func hold(dir string) (err error) {
	options := optionsFor(dir)
	if dir == "" {
		if options.Scratch, err = localpg.NewScratch("postern-test-"); err != nil {
			return err
		}
		options.Dir = options.Scratch.Dir
	}
	options.Server = true
	cluster, err := localpg.Open(context.Background(), options)
	if err != nil {
		return err
	}
	fmt.Println(cluster.URL(localpg.Database), options.Dir)
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, cluster.Close())
}

func optionsFor(dir string) localpg.Options {
	return localpg.Options{Dir: dir, BinDir: os.Getenv("POSTERN_POSTGRES_BIN")}
}

type holder struct {
	cmd      *exec.Cmd
	input    io.Closer
	url, dir string
}

func startHolder(t *testing.T, dir string, prepare ...func(*exec.Cmd)) *holder {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	h := &holder{cmd: exec.CommandContext(t.Context(), self)}
	h.cmd.Env = append(os.Environ(), holdVariable+"="+dir, "GORACE=atexit_sleep_ms=0")
	for _, change := range prepare {
		change(h.cmd)
	}
	h.input, err = h.cmd.StdinPipe()
	check(t, err)
	output, err := h.cmd.StdoutPipe()
	check(t, err)
	check(t, h.cmd.Start())
	t.Cleanup(func() { _ = h.cmd.Wait() })

	line, _ := bufio.NewReader(output).ReadString('\n')
	if !strings.HasPrefix(line, "postgres://") {
		t.Fatalf("the holder did not start: %s", line)
	}
	h.url, h.dir, _ = strings.Cut(strings.TrimSpace(line), " ")
	return h
}

func (h *holder) finish(t *testing.T) {
	t.Helper()
	check(t, h.input.Close())
	check(t, h.cmd.Wait())
}

func (h *holder) kill(t *testing.T) {
	t.Helper()
	check(t, h.cmd.Process.Kill())
	_ = h.cmd.Wait()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, options localpg.Options) *localpg.Cluster {
	t.Helper()
	cluster, err := localpg.Open(t.Context(), options)
	check(t, err)
	return cluster
}

// ask runs a statement on a new connection, and returns its last row as text.
func ask(t *testing.T, url, statement string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), statement).ReadAll()
	check(t, err)
	var row []string
	for _, values := range results[len(results)-1].Rows {
		row = nil
		for _, value := range values {
			row = append(row, string(value))
		}
	}
	return strings.Join(row, " ")
}

func postmaster(t *testing.T, dir string) int {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "data", "postmaster.pid"))
	check(t, err)
	pid, err := strconv.Atoi(strings.Fields(string(text))[0])
	check(t, err)
	return pid
}

func alive(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	deadline := time.After(time.Minute)
	for tick := time.Tick(10 * time.Millisecond); !done(); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("still waiting until %s", what)
		}
	}
}

// One cluster goes through its whole life, because making one is the slow part.
func TestLifeOfACluster(t *testing.T) {
	t.Parallel()
	home := filepath.Join(t.TempDir(), "a private home's folder")
	check(t, os.Mkdir(home, 0o700))
	dir := filepath.Join(home, "postgres")
	check(t, os.MkdirAll(filepath.Join(dir, "data.new", "left by an interrupted start"), 0o700))
	server, command := optionsFor(dir), optionsFor(dir)
	server.Server = true

	first := startHolder(t, dir, func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, "LC_ALL=xx_XX.ISO-8859-1", "PGDATA=/nowhere") })
	ask(t, first.url, `CREATE TABLE kept AS SELECT 'still here' AS note`)

	step := func(name string, run func(*testing.T)) {
		if !t.Run(name, run) {
			t.FailNow()
		}
	}
	step("is private, durable and Unicode", func(t *testing.T) {
		got := ask(t, first.url, `SELECT rolsuper, rolcreaterole, current_setting('server_encoding'), lower('ÉЖ'),
			current_setting('listen_addresses'), current_setting('fsync') FROM pg_roles WHERE rolname = current_user`)
		if diff := cmp.Diff("f f UTF8 éж 127.0.0.1 on", got); diff != "" {
			t.Error(diff)
		}
		config, err := pgx.ParseConfig(first.url)
		check(t, err)
		config.Password = "wrong"
		if _, err := pgx.ConnectConfig(t.Context(), config); err == nil || !strings.Contains(err.Error(), "28P01") {
			t.Errorf("with a wrong password: error = %v, want a failed authentication", err)
		}
	})
	step("refuses a second server", func(t *testing.T) {
		if _, err := localpg.Open(t.Context(), server); !errors.Is(err, localpg.ErrInUse) {
			t.Errorf("error = %v, want ErrInUse", err)
		}
	})
	step("lets a command come and go beside the server", func(t *testing.T) {
		cluster := open(t, command)
		if got := cluster.URL(localpg.Database); got != first.url {
			t.Errorf("URL = %s, want the server's", got)
		}
		check(t, cluster.Close())
		ask(t, first.url, `SELECT 1`)
	})
	step("stops cleanly after kill -9", func(t *testing.T) {
		pid := postmaster(t, dir)
		first.kill(t)
		eventually(t, "Postgres has stopped", func() bool { return !alive(pid) })
		if _, err := os.Stat(filepath.Join(dir, "data", "postmaster.pid")); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("postmaster.pid is left (%v), so the stop was not clean", err)
		}
	})
	step("starts again straight after kill -9", func(t *testing.T) {
		startHolder(t, dir).kill(t)
		cluster := open(t, server)
		if got := ask(t, cluster.URL(localpg.Database), `TABLE kept`); got != "still here" {
			t.Errorf("the table holds %q", got)
		}
		check(t, cluster.Close())
	})
	step("outlives the command that started it if a server has joined", func(t *testing.T) {
		cluster := open(t, command)
		pid := postmaster(t, dir)
		late := startHolder(t, dir)
		check(t, cluster.Close())
		ask(t, late.url, `TABLE kept`)
		late.finish(t)
		if alive(pid) {
			t.Error("Postgres is running after its last lease ended")
		}
	})
	step("recovers after Postgres itself is killed", func(t *testing.T) {
		crashed := open(t, server)
		check(t, syscall.Kill(postmaster(t, dir), syscall.SIGKILL))
		check(t, crashed.Close())
		cluster := open(t, server)
		ask(t, cluster.URL(localpg.Database), `TABLE kept`)
		check(t, cluster.Close())
	})
	step("opens from a copy", func(t *testing.T) {
		restored := filepath.Join(t.TempDir(), "restored")
		check(t, exec.Command("cp", "-R", dir, restored).Run())
		cluster := open(t, optionsFor(restored))
		ask(t, cluster.URL(localpg.Database), `TABLE kept`)
		check(t, cluster.Close())
	})
	step("says why Postgres will not start", func(t *testing.T) {
		check(t, os.WriteFile(filepath.Join(dir, "data", "postgresql.auto.conf"), []byte("no_such_setting = 1\n"), 0o600))
		_, err := localpg.Open(t.Context(), server)
		if err == nil || !strings.Contains(err.Error(), "postgresql.auto.conf") || strings.Contains(err.Error(), "\n") {
			t.Errorf("error = %v, want one line that names the file", err)
		}
	})
}

func TestSimultaneousOpensShareOneCluster(t *testing.T) {
	t.Parallel()
	scratch, err := localpg.NewScratch("postern-test-")
	check(t, err)
	options := optionsFor(scratch.Dir)
	options.Scratch = scratch

	const callers = 4
	done := make(chan error)
	for range callers {
		go func() { done <- visit(t.Context(), options) }()
	}
	for range callers {
		if err := <-done; err != nil {
			t.Error(err)
		}
	}

	check(t, scratch.Remove())
	if _, err := os.Stat(scratch.Dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the scratch directory is left: %v", err)
	}
}

// visit comes and goes several times, so that starts and stops cross other callers' visits.
func visit(ctx context.Context, options localpg.Options) error {
	for range 5 {
		cluster, err := localpg.Open(ctx, options)
		if err != nil {
			return err
		}
		conn, err := pgx.Connect(ctx, cluster.URL(localpg.Database))
		if err == nil {
			err = errors.Join(conn.Ping(ctx), conn.Close(ctx))
		}
		if err := errors.Join(err, cluster.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Under root this also covers the ordinary user, whom every other test covers otherwise.
func TestScratchLeavesNothingAfterKill(t *testing.T) {
	t.Parallel()
	h := startHolder(t, "", func(cmd *exec.Cmd) {
		if os.Geteuid() == 0 {
			asOrdinaryUser(t, cmd)
		}
	})
	pid := postmaster(t, h.dir)

	h.kill(t)

	eventually(t, "the directory is gone", func() bool {
		_, err := os.Stat(h.dir)
		return errors.Is(err, fs.ErrNotExist)
	})
	if alive(pid) {
		t.Error("Postgres outlived its directory")
	}
}

func asOrdinaryUser(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	const nobody = 65534
	home := t.TempDir()
	check(t, os.Chmod(filepath.Dir(home), 0o755))
	check(t, os.Chown(home, nobody, nobody))
	check(t, exec.Command("cp", cmd.Path, home).Run())
	cmd.Path, cmd.Dir = filepath.Join(home, filepath.Base(cmd.Path)), home
	cmd.Env = append(cmd.Env, "HOME="+home, "TMPDIR="+home)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
}
