package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/postern-mcp/postern/internal/base/checkout"
)

// buildPostern builds the program that users run. The servers of other scenarios also hold the baselines and the load generator.
func buildPostern(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "postern")
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "./cmd/postern")
	build.Dir = checkout.Path("")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build postern: %w: %s", err, output)
	}
	return binary, nil
}

// uncacheBinary leaves the program as it is after the machine has started.
func (b *bench) uncacheBinary() error {
	binary, err := b.binary()
	if err != nil {
		return err
	}
	file, err := os.Open(binary)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), uncache(file), file.Close())
}

// command prepares a run of postern on a database, with no setting from this process but where Postgres is.
func (b *bench) command(ctx context.Context, databaseURL string, args ...string) (*exec.Cmd, error) {
	binary, err := b.binary()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir, cmd.Stderr = filepath.Dir(binary), &strings.Builder{}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GOGC" || name == "GOMEMLIMIT" || strings.HasPrefix(name, "POSTERN_") && name != "POSTERN_POSTGRES_BIN"
	}), settings(databaseURL)...)
	return cmd, nil
}

// whileRunning starts a command that serves, calls fn with its origin once it prints that, and stops it.
func whileRunning(cmd *exec.Cmd, fn func(origin string) error) error {
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err == nil {
		err = fn(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]))
	}
	_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended, which Wait reports
	_, _ = io.Copy(io.Discard, stdout)
	return explained(cmd, errors.Join(err, cmd.Wait()))
}

func explained(cmd *exec.Cmd, err error) error {
	if err != nil {
		return fmt.Errorf("postern %s: %w: %.1000s", strings.Join(cmd.Args[1:], " "), err, cmd.Stderr)
	}
	return nil
}
