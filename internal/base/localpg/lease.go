package localpg

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// A lease is the writing end of a named pipe that nothing is ever written to.
// The supervisor reads the other end, and so learns from the kernel when no holder is left.

// newLease makes the pipe, and returns the first lease and the supervisor's end.
func newLease(path string) (lease, watched *os.File, err error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, nil, fmt.Errorf("make the pipe %s: %w", path, err)
	}
	// Opening one end blocks until the other is open, unless both are asked for.
	both, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	defer closeAll(both)
	if watched, err = os.Open(path); err != nil {
		return nil, nil, err
	}
	if lease, err = os.OpenFile(path, os.O_WRONLY, 0); err != nil {
		closeAll(watched)
		return nil, nil, err
	}
	return lease, watched, nil
}

// joinLease takes a lease on a cluster that is running and will stay so, or returns nil.
func joinLease(path string) (*os.File, error) {
	if held, err := leaseHeld(path); err != nil || !held {
		return nil, err
	}
	lease, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, syscall.ENXIO) { // no reader: Postgres has died under its holders
		return nil, nil
	}
	return lease, err
}

// leaseHeld reports whether any process holds a lease. It bypasses os.File, whose Read would wait.
func leaseHeld(path string) (bool, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("open %s: %w", path, err)
	}
	defer func() { _ = syscall.Close(fd) }()

	_, err = syscall.Read(fd, make([]byte, 1))
	if errors.Is(err, syscall.EAGAIN) {
		return true, nil
	}
	return false, err
}
