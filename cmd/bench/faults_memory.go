package main

import (
	"context"
	"fmt"
	"net/http"
	"runtime"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
)

const (
	memoryPath = "/memory"

	// A round may end with this much more than the first did, in caches that were still filling and jobs still at work.
	heapSlack      = 8 << 20
	goroutineSlack = 100
)

// memoryUse is what a process holds on to.
type memoryUse struct {
	Heap       uint64
	Goroutines int
}

func reportMemory(w http.ResponseWriter, _ *http.Request) {
	runtime.GC()
	runtime.GC() // a sync.Pool takes two
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	_ = json.MarshalWrite(w, memoryUse{stats.HeapAlloc, runtime.NumGoroutine()}) // the reader sees any failure
}

func (f *fleet) readMemory(ctx context.Context) error {
	httpClient.CloseIdleConnections()
	answer, err := fetch(ctx, http.MethodGet, f.postern.ProfileURL+memoryPath, nil, nil)
	if err != nil {
		return err
	}
	var use memoryUse
	err = json.Unmarshal(answer, &use)
	f.memory = append(f.memory, use)
	return err
}

func flat(rounds []memoryUse) finding {
	found, first := finding{promise: "Memory after a round is as after the first"}, rounds[0]
	for i, use := range rounds {
		found.check(use.Heap <= first.Heap+heapSlack && use.Goroutines <= first.Goroutines+goroutineSlack, "round %d left %+v, and the first %+v", i+1, use, first)
	}
	return found
}

func (f *fleet) memoryTable() *table {
	t := &table{
		title: "Memory under faults",
		note: fmt.Sprintf("Of the replica that is never killed, which may grow by %s and %d goroutines. The heap counts 32 MiB that is reserved and never touched.",
			humanize.IBytes(heapSlack), goroutineSlack),
		columns: []string{"After round", "Live heap MiB", "Goroutines"},
	}
	for i, use := range f.memory {
		t.add(fmt.Sprint(i+1), fmt.Sprintf("%.1f", float64(use.Heap)/(1<<20)), fmt.Sprint(use.Goroutines))
	}
	return t
}
