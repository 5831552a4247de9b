// Package quickheap lets the heap of a program that imports it reach 32 MB, not
// 4, before it is first collected. Most runs end before that.
//
// It is a package of its own, with few imports, so that it is initialised before
// the tables of the Envoy library, with which the heap would pass 4 MB.
package quickheap

import (
	"os"
	"runtime"
	"runtime/debug"
)

func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(800)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
