//go:build e2e

package harness

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// How long and how often the tests poll.
const (
	Patience     = 3 * time.Minute // generous, since only a failing test waits that long
	PollInterval = 100 * time.Millisecond
)

// WaitFor polls until done is true. It calls done on the test's own goroutine.
func WaitFor(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(PollInterval) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Eventually polls until check's assertions hold, and else reports their last failure.
func Eventually(tb testing.TB, check func(*assert.CollectT)) {
	tb.Helper()
	require.EventuallyWithT(tb, check, Patience, PollInterval)
}
