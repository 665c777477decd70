package localpg

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// runner starts the programs of one Postgres installation on one cluster.
type runner struct {
	binDir string
	user   user
	// held are the locks that every child keeps for as long as it lives, as descriptors 4 and 5.
	held []*os.File
}

func (c *Cluster) newRunner(ctx context.Context, running *os.File) (runner, error) {
	run := runner{held: []*os.File{running}}
	if c.options.Scratch != nil {
		run.held = append(run.held, c.options.Scratch.hold)
	}
	major, err := clusterVersion(c.options.Dir)
	if err != nil {
		return run, err
	}
	if run.user, err = userFor(c.path(dataName)); err != nil {
		return run, err
	}
	run.binDir, err = newFinder(c.options, run.user).find(ctx, major)
	return run, err
}

// clusterVersion returns the major version that made the cluster in dir, or anyVersion if there is none.
func clusterVersion(dir string) (int, error) {
	if Missing(dir) {
		return anyVersion, nil
	}
	text, err := os.ReadFile(filepath.Join(dir, dataName, "PG_VERSION"))
	if err != nil {
		return 0, fmt.Errorf("read the database's version: %w", err)
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return 0, fmt.Errorf("read the database's version in %s: %w", dir, err)
	}
	return major, nil
}

func (r runner) program(name string) string { return filepath.Join(r.binDir, name) }

// command returns a child that works in the open directory dir, which it knows as pathOf(dir).
func (r runner) command(ctx context.Context, dir *os.File, program string, args ...string) *exec.Cmd {
	cmd := r.user.command(ctx, program, args...)
	cmd.ExtraFiles = append([]*os.File{dir}, r.held...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) } // so that it frees its shared memory
	return cmd
}

// pathOf names dir for a child. Another user may be unable to walk to it, through
// root's home for one, so that child is sent by way of the descriptor it inherits.
func (r runner) pathOf(dir *os.File) string {
	if r.user.isOther() && runtime.GOOS == "linux" {
		return "/proc/self/fd/3"
	}
	return dir.Name()
}
