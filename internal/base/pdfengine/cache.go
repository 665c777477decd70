package pdfengine

import (
	"os"
	"syscall"

	"github.com/tetratelabs/wazero"
)

// openCache returns the cache of compiled code in dir, locked so that of the children that start
// together only one compiles. If dir cannot be used, each child compiles for itself.
func openCache(dir string) (cache wazero.CompilationCache, unlock func()) {
	if lock, ok := openPrivate(dir); ok {
		_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) // without it, the work is merely done twice
		if cache, err := wazero.NewCompilationCacheWithDir(dir); err == nil {
			return cache, func() { lock.Close() }
		}
		lock.Close()
	}
	return wazero.NewCompilationCache(), func() {}
}

// openPrivate makes and opens a directory, unless it is read-only or anyone else could write there:
// what the cache holds is run as machine code.
//
//nolint:gosec // the path comes from the parent process
func openPrivate(dir string) (*os.File, bool) {
	const writable = 2
	if os.MkdirAll(dir, 0o700) != nil || syscall.Access(dir, writable) != nil {
		return nil, false
	}
	file, err := os.Open(dir)
	if err != nil {
		return nil, false
	}
	var stat syscall.Stat_t
	if syscall.Fstat(int(file.Fd()), &stat) != nil || int(stat.Uid) != os.Geteuid() || stat.Mode&0o022 != 0 {
		file.Close()
		return nil, false
	}
	return file, true
}
