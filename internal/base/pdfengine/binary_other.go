//go:build !linux

package pdfengine

import (
	"context"
	"os"
	"os/exec"
)

// ownBinary returns a command that runs this program. Should this process be killed, the child
// ends when it sees its input close.
func ownBinary(ctx context.Context) (*exec.Cmd, error) {
	path, err := os.Executable()
	return exec.CommandContext(ctx, path), err
}
