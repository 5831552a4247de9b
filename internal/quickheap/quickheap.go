// Package quickheap spares a program that imports it the frequent collections of
// a small heap. Most runs end before the first.
//
// It is a package of its own, with few imports, so that it is initialised before
// the tables of the Envoy library, which would start one.
package quickheap

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// A raised GOGC would do without this limit, but overshoots when the live heap leaps.
	memoryLimit = 48 << 20
	// largeHeap is the live size from which Go's own pace leaves as much room.
	largeHeap = 16 << 20
)

func init() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		collectOnlyAtTheLimit()
	}
}

func collectOnlyAtTheLimit() {
	debug.SetMemoryLimit(memoryLimit)
	restoreOnceLarge(debug.SetGCPercent(-1))
}

// restoreOnceLarge looks at the heap after each collection.
func restoreOnceLarge(percent int) {
	if read("/gc/heap/live:bytes") < largeHeap {
		runtime.AddCleanup(new(*int), restoreOnceLarge, percent)
		return
	}
	debug.SetGCPercent(percent)
	debug.SetMemoryLimit(math.MaxInt64)
}

func read(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
