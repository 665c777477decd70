package localpg

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	stopTimeout  = time.Minute
	portAttempts = 3
)

// supervise runs Postgres, and stops it when standard input, the lease pipe, ends.
// The signal is repeated because a Postgres that has only just started ignores it.
const supervise = `
exec 9<&0 </dev/null
"$@" 9<&- &
postgres=$!
{ read -r _ <&9; exec 9<&-; while kill -INT "$postgres"; do sleep 1; done; } 2>/dev/null 4<&- 5<&- &
watcher=$!
exec 9<&-
wait "$postgres"
kill "$watcher" 2>/dev/null
wait "$watcher" 2>/dev/null`

var (
	settings = []string{
		"listen_addresses=" + host, "unix_socket_directories=",
		"shared_buffers=256MB", "work_mem=16MB", "maintenance_work_mem=128MB", "max_wal_size=2GB",
		"random_page_cost=1.1", "jit=off",
		// Statements and the details of errors would put users' values in the log.
		"log_min_error_statement=panic", "log_error_verbosity=terse", "log_checkpoints=off",
	}
	scratchSettings = []string{
		"fsync=off", "synchronous_commit=off", "full_page_writes=off", "wal_level=minimal", "max_wal_senders=0",
		"max_connections=400", // parallel tests have a pool each
	}

	errPortTaken = errors.New("every free port was taken before Postgres could listen on it")
)

// start runs Postgres and takes the first lease. The caller holds the gate.
func (c *Cluster) start(ctx context.Context) error {
	running, err := c.awaitStop(ctx)
	if err != nil {
		return err
	}
	defer closeAll(running)

	run, err := c.newRunner(ctx, running)
	if err != nil {
		return err
	}
	if Missing(c.options.Dir) {
		if err := c.create(ctx, run); err != nil {
			return err
		}
	}
	for range portAttempts {
		if err = c.launch(ctx, run); !errors.Is(err, errPortTaken) {
			break
		}
		closeAll(c.lease)
	}
	return err
}

// awaitStop returns the running lock, once the last Postgres process has let go of it.
func (c *Cluster) awaitStop(ctx context.Context) (*os.File, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, stopTimeout,
		fmt.Errorf("the Postgres in %s has not stopped after %s; its process id is in postmaster.pid", c.path(dataName), stopTimeout))
	defer cancel()
	return lock(ctx, c.path(runningLock))
}

func (c *Cluster) launch(ctx context.Context, run runner) (err error) {
	port := c.options.Port
	if port == 0 {
		if port, err = freePort(ctx); err != nil {
			return err
		}
	}
	log, err := os.OpenFile(c.path(logName), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	data, err := os.Open(c.path(dataName))
	if err != nil {
		closeAll(log)
		return err
	}
	defer closeAll(log, data)

	args := []string{"-c", supervise, "postern-postgres", run.program("postgres"), "-D", run.pathOf(data), "-p", strconv.Itoa(port)}
	for _, setting := range c.settings() {
		args = append(args, "-c", setting)
	}
	supervisor := run.command(context.WithoutCancel(ctx), data, "/bin/sh", args...)
	lease, watched, err := newLease(c.path(leaseName))
	if err != nil {
		return err
	}
	defer closeAll(watched)
	c.lease = lease
	supervisor.Stdin, supervisor.Stdout, supervisor.Stderr = watched, log, log
	if err := supervisor.Start(); err != nil {
		return fmt.Errorf("start Postgres: %w", err)
	}
	exited := make(chan struct{})
	go func() {
		_ = supervisor.Wait() // the log says more than the status
		close(exited)
	}()
	return c.awaitReady(ctx, port, exited)
}

func (c *Cluster) settings() []string {
	if c.options.Scratch == nil {
		return settings
	}
	return slices.Concat(settings, scratchSettings)
}

// awaitReady has no deadline of its own, because recovery after a crash takes as long as it takes.
func (c *Cluster) awaitReady(ctx context.Context, port int, exited <-chan struct{}) error {
	for {
		if ready, err := readyPort(c.path(dataName)); err == nil && ready == port {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-exited:
			log, _ := os.ReadFile(c.path(logName))
			cause := lastComplaint(log)
			if strings.Contains(cause, "could not create any TCP/IP sockets") {
				return errPortTaken
			}
			return fmt.Errorf("start Postgres: %s (see %s)", cause, c.path(logName))
		case <-time.After(pollInterval):
		}
	}
}

// readyPort returns the port of the Postgres in dataDir, if it is taking connections.
func readyPort(dataDir string) (int, error) {
	const portLine, statusLine = 3, 7 // as in Postgres's pidfile.h
	text, err := os.ReadFile(filepath.Join(dataDir, "postmaster.pid"))
	if err != nil {
		return 0, fmt.Errorf("find the running Postgres: %w", err)
	}
	lines := strings.Split(string(text), "\n")
	if len(lines) <= statusLine || strings.TrimSpace(lines[statusLine]) != "ready" {
		return 0, fmt.Errorf("the Postgres in %s is not taking connections", dataDir)
	}
	return strconv.Atoi(lines[portLine])
}

func freePort(ctx context.Context) (int, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return 0, fmt.Errorf("find a free port: %w", err)
	}
	defer func() { _ = listener.Close() }()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return strconv.Atoi(port)
}

// lastComplaint picks from a Postgres program's output the line that says why it gave up.
func lastComplaint(output []byte) string {
	const tail = 6
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	for i := len(lines) - 1; i >= max(0, len(lines)-tail); i-- {
		for _, mark := range []string{"FATAL:", "PANIC:", "error:"} {
			if _, cause, found := strings.Cut(lines[i], mark); found {
				return strings.TrimSpace(cause)
			}
		}
	}
	return lines[len(lines)-1]
}
