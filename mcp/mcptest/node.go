package mcptest

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/postern-mcp/postern/internal/base/checkout"
)

// oldestNode is the first with fs.globSync, without which the conformance suite does not start.
const oldestNode = 22

// Node returns a command that runs Node in the folder of the pinned packages.
// If Node or they are missing, it skips the test, or fails it when CI=true.
func Node(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out Node")
	}
	if err := nodeProblem(); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	cmd := exec.CommandContext(t.Context(), nodeProgram(), args...)
	cmd.Dir = packagesDir()
	return cmd
}

func nodeProgram() string { return cmp.Or(os.Getenv("POSTERN_TEST_NODE"), "node") }

func packagesDir() string { return checkout.Path("mcp/testdata/node") }

var nodeProblem = sync.OnceValue(func() error {
	version, err := exec.Command(nodeProgram(), "--version").Output()
	var major int
	if err == nil {
		_, err = fmt.Sscanf(string(version), "v%d", &major)
	}
	if err == nil && major < oldestNode {
		err = fmt.Errorf("found %s", bytes.TrimSpace(version))
	}
	if err != nil {
		return fmt.Errorf("this test needs Node %d or later, on PATH or named by POSTERN_TEST_NODE: %w", oldestNode, err)
	}
	if _, err := os.Stat(filepath.Join(packagesDir(), "node_modules", ".package-lock.json")); err != nil {
		return fmt.Errorf("this test needs `npm ci` to be run in mcp/testdata/node: %w", err)
	}
	return nil
})
