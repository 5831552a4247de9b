// Package quickheap lets the heap of a program that imports it reach about
// 32 MB, not 4, before it is collected. Most runs end before that.
//
// It is a package of its own, with few imports, so that it is initialised before
// the tables of the Envoy library, with which the heap would pass 4 MB.
package quickheap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	leastGoal = 32 << 20

	// Go's own pace: it collects when the heap has grown by 100%, as if from 4 MB or more.
	usualPercent = 100
	leastLive    = 4 << 20
)

func init() {
	if os.Getenv("GOGC") == "" {
		pace(0)
	}
}

// pace aims each collection at leastGoal, until Go's own pace aims higher.
func pace(live uint64) {
	percent := max(usualPercent, int(100*leastGoal/max(live, leastLive))-100)
	debug.SetGCPercent(percent)
	if percent > usualPercent {
		afterNextCollection(func() { pace(read("/gc/heap/live:bytes")) })
	}
}

func afterNextCollection(f func()) {
	runtime.AddCleanup(new(*int), func(f func()) { f() }, f)
}

func read(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
