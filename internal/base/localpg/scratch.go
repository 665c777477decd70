package localpg

import (
	"context"
	"fmt"
	"os"
	"os/exec"
)

// Scratch is a temporary directory that does not outlive its maker, even after kill -9.
// A child process removes it once a pipe, held by the maker and by the Postgres inside, is closed.
type Scratch struct {
	// Dir is the directory's path.
	Dir string

	hold    *os.File
	janitor *exec.Cmd
}

// NewScratch makes a Scratch in the system's temporary directory.
func NewScratch(prefix string) (*Scratch, error) {
	dir, err := os.MkdirTemp("", prefix)
	if err != nil {
		return nil, err
	}
	watched, hold, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(watched)

	janitor := user{}.command(context.Background(), "/bin/sh", "-c", `read -r _; rm -rf -- "$1"`, "postern-janitor", dir)
	janitor.Stdin = watched
	if err := janitor.Start(); err != nil {
		closeAll(hold)
		return nil, fmt.Errorf("watch %s: %w", dir, err)
	}
	return &Scratch{Dir: dir, hold: hold, janitor: janitor}, nil
}

// Remove returns once the directory is gone, which is after every lease on its cluster has ended.
func (s *Scratch) Remove() error {
	closeAll(s.hold)
	if err := s.janitor.Wait(); err != nil {
		return fmt.Errorf("remove %s: %w", s.Dir, err)
	}
	return nil
}
