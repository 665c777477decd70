package server

import (
	"context"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"sync"
	"time"
)

// heapFloor keeps a server with little in memory from collecting garbage every few
// hundred requests. It is never touched, so it is itself only address space.
var heapFloor = sync.OnceValue(func() []byte { return make([]byte, 32<<20) })

const (
	restInterval = 3 * time.Second
	// A process that allocates less than restingBytes in an interval is only polling for jobs.
	restingBytes = 256 << 10
	worthFreeing = 4 << 20
)

// freeMemoryAtRest hands garbage back to the system whenever work has stopped, until ctx ends.
// The runtime would keep it resident, up to twice the heap's floor, for the next burst.
func freeMemoryAtRest(ctx context.Context) {
	allocated := []runtimemetrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var seen, freed uint64
	for ticks := time.Tick(restInterval); ; {
		runtimemetrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-seen < restingBytes && now-freed > worthFreeing {
			debug.FreeOSMemory()
			freed = now
		}
		seen = now
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}
