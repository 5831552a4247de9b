//go:build e2e

package harness

import (
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Shared is a value that the first test to need it makes for the whole run.
type Shared[T any] struct {
	once  sync.Once
	value T
	made  bool
}

// Get returns the value. The testing.TB that create receives keeps its
// cleanups and temporary folders until the run ends.
func (s *Shared[T]) Get(tb testing.TB, create func(testing.TB) T) T {
	tb.Helper()
	s.once.Do(func() {
		s.value = create(wholeRun{tb})
		s.made = true
	})
	require.True(tb, s.made, "a shared fixture failed in another test")
	return s.value
}

// wholeRun is a test whose cleanups wait for the end of the run.
type wholeRun struct{ testing.TB }

var runCleanups struct {
	sync.Mutex
	funcs []func()
}

func (wholeRun) Cleanup(f func()) {
	runCleanups.Lock()
	defer runCleanups.Unlock()
	runCleanups.funcs = append(runCleanups.funcs, f)
}

// Failed is false because cleanups ask it, and cannot log once the test is over.
func (wholeRun) Failed() bool { return false }

func (r wholeRun) TempDir() string {
	dir, err := os.MkdirTemp("", "precast-e2e-")
	require.NoError(r, err)
	r.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// EndRun stops and removes what the shared values started. TestMain must call it.
func EndRun() {
	for _, f := range slices.Backward(runCleanups.funcs) {
		f()
	}
}
