package pdfengine

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// exitTooLarge is the status of a child that a file has made outgrow its memory.
const exitTooLarge = 3

// guardHeap ends the process if, before stop is called, Go's heap holds limit bytes more than it
// does now. pdfcpu bounds each stream and table, but not their sum, and Go has no hard limit of its own.
func guardHeap(limit int) (stop func()) {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	size := func() int64 {
		metrics.Read(heap)
		return int64(heap[0].Value.Uint64())
	}
	most := size() + int64(limit)
	debug.SetMemoryLimit(most) // so that garbage alone does not get there
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(20 * time.Millisecond); size() <= most; {
			select {
			case <-tick:
			case <-done:
				return
			}
		}
		os.Exit(exitTooLarge)
	}()
	return func() { close(done) }
}
