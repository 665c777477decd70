package main

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// procStat is part of /proc/<pid>/stat.
type procStat struct {
	parent int
	// reaped is the CPU time of the children that have ended.
	reaped time.Duration
}

func statOf(pid int) (procStat, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return procStat{}, fmt.Errorf("measuring CPU needs Linux: %w", err)
	}
	// Fields are numbered as in proc_pid_stat(5). The second, the name, may hold spaces.
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	field := func(number int) int {
		n, _ := strconv.Atoi(fields[number-3])
		return n
	}
	const tick = 10 * time.Millisecond
	return procStat{parent: field(4), reaped: time.Duration(field(16)+field(17)) * tick}, nil
}

// family is a process, and the children that it had when they were listed.
type family struct {
	pid      int
	children []int
}

func familyOf(pid int) (family, error) {
	f := family{pid: pid}
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		other, _ := strconv.Atoi(entry.Name())
		if stat, err := statOf(other); err == nil && stat.parent == pid {
			f.children = append(f.children, other)
		}
	}
	return f, err
}

// cpu returns all the CPU time, user and system, that they have used.
func (f family) cpu() (time.Duration, error) {
	total, err := cpuClock(f.pid)
	if err != nil {
		return 0, fmt.Errorf("read the CPU time of process %d: %w", f.pid, err)
	}
	for _, child := range f.children {
		used, _ := cpuClock(child) // one that has ended is among the reaped
		total += used
	}
	stat, err := statOf(f.pid)
	return total + stat.reaped, err
}

func cpuOf(pid int) (time.Duration, error) {
	f, err := familyOf(pid)
	if err != nil {
		return 0, err
	}
	return f.cpu()
}

// cpuClock reads the clock of clock_getcpuclockid(3). Ticks are too coarse to sum over Postgres's many processes.
func cpuClock(pid int) (time.Duration, error) {
	const scheduled = 2
	var used unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|scheduled), &used)
	return time.Duration(used.Nano()), err
}
