package localpg

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
)

// FindProgram returns a client program, such as pg_dump, for a server of the given major version.
// It prefers that very version, whose dumps the server can load again, and otherwise takes a newer one.
func FindProgram(ctx context.Context, binDir, name string, major int) (path string, err error) {
	dirs := installedDirs()
	if binDir != "" {
		dirs = append([]string{binDir}, dirs...)
	}
	for _, dir := range dirs {
		candidate := filepath.Join(dir, name)
		output, _ := exec.CommandContext(ctx, candidate, "--version").Output() // most places have none, which leaves no output
		match := versionPattern.FindSubmatch(output)
		if match == nil {
			continue
		}
		if found, _ := strconv.Atoi(string(match[1])); found == major {
			return candidate, nil
		} else if found > major && path == "" {
			path = candidate
		}
	}
	if path == "" {
		return "", fmt.Errorf("there is no %s for Postgres %d; %s, or set POSTERN_POSTGRES_BIN", name, major, installAdvice(major))
	}
	return path, nil
}
