package quickheap

import (
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A limit that stayed would have a large render do nothing but collect.
func TestTheLimitLastsOnlyWhileTheHeapIsSmall(t *testing.T) {
	limit := func() uint64 { return read("/gc/gomemlimit:bytes") }
	runtime.GC()
	if limit() != memoryLimit { // GOGC is set, or the test has run before
		collectOnlyAtTheLimit()
	}
	for range 5 {
		runtime.GC()
	}
	assert.EqualValues(t, memoryLimit, limit())

	live := make([]byte, largeHeap)
	require.Eventually(t, func() bool {
		runtime.GC()
		return limit() == math.MaxInt64
	}, time.Minute, time.Millisecond)
	assert.Less(t, read("/gc/gogc:percent"), uint64(math.MaxInt32), "collection is still off")
	runtime.KeepAlive(live)
}
