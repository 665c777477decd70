package pdfengine

import (
	"context"
	"os/exec"
	"syscall"
)

// ownBinary returns a command that runs this very program, even if an upgrade has replaced its file.
// The kernel kills it when this process ends, however busy it is.
func ownBinary(ctx context.Context) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, "/proc/self/exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd, nil
}
