package quickheap

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestThePaceFollowsTheLiveHeap(t *testing.T) {
	pace(0) // even if GOGC is set
	for _, step := range []struct{ liveMB, least, most uint64 }{
		{liveMB: 8, least: 200, most: 300},
		{liveMB: 0, least: 700, most: 700},
		{liveMB: 64, least: usualPercent, most: usualPercent},
	} {
		live := make([]byte, step.liveMB<<20)
		require.Eventually(t, func() bool {
			runtime.GC()
			percent := read("/gc/gogc:percent")
			return step.least <= percent && percent <= step.most
		}, time.Minute, time.Millisecond, "with %d MB live", step.liveMB)
		runtime.KeepAlive(live)
	}
}
