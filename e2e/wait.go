//go:build e2e

package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	patience     = 3 * time.Minute // generous, since only a failing test waits that long
	pollInterval = 100 * time.Millisecond
)

// waitFor polls until done is true. It calls done on the test's own goroutine.
func waitFor(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s", what)
		}
	}
}

// eventually polls until check's assertions hold, and else reports their last failure.
func eventually(tb testing.TB, check func(*assert.CollectT)) {
	tb.Helper()
	require.EventuallyWithT(tb, check, patience, pollInterval)
}
