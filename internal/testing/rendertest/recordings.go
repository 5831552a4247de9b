package rendertest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Recordings returns the folder of what the real operators wrote, or skips the test.
func Recordings(tb testing.TB) string {
	tb.Helper()
	root := os.Getenv("PRECAST_RECORDINGS")
	if root == "" {
		tb.Skip("PRECAST_RECORDINGS does not name a folder of recordings")
	}
	return root
}

// RecordedCases returns the folder of each of a function's [Recordings].
func RecordedCases(tb testing.TB, function string) (dirs []string) {
	tb.Helper()
	inputs, err := filepath.Glob(filepath.Join(Recordings(tb), function, "*", "input.yaml"))
	require.NoError(tb, err)
	require.NotEmpty(tb, inputs)
	for _, input := range inputs {
		dirs = append(dirs, filepath.Dir(input))
	}
	return dirs
}
