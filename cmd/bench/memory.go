package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
)

// Lines of /proc/<pid>/status.
const (
	resident     = "VmRSS"
	peakResident = "VmHWM"
	// ownResident leaves out pages of the program's file, which the kernel shares and may drop.
	ownResident = "RssAnon"
)

func memoryOf(pid int, line string) (bytes uint64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := regexp.MustCompile(line + `:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0, fmt.Errorf("read %s of process %d: %w", line, pid, err)
	}
	kB, err := strconv.ParseUint(string(match[1]), 10, 64)
	return kB << 10, err
}
