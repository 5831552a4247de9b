package lock_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/store/lock"
	"github.com/precast-krm/precast/internal/testing/paramstest"
)

func TestGitMergesChangesToNeighbouringEntries(t *testing.T) {
	server, dir := paramstest.Start(t), t.TempDir()
	save := func(name string, l *lock.Lock) string {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(marshal(t, l)), 0o600))
		return filepath.Join(dir, name)
	}
	names := []string{"/a", "/b", "/c", "/d"}
	for _, name := range names {
		server.Put(name, "old")
	}
	base := locked(t, "a", "c", "d")
	for _, name := range names {
		server.Put(name, "new")
	}
	ours, theirs, both := parse(t, marshal(t, base)), parse(t, marshal(t, base)), parse(t, marshal(t, base))
	refresh(t, ours, lock.Moves{All: true}, "a", "c")
	refresh(t, theirs, lock.Moves{All: true}, "b", "d")
	refresh(t, both, lock.Moves{All: true}, names...)

	merged, err := exec.Command("git", "merge-file", "--stdout",
		save("ours", ours), save("base", base), save("theirs", theirs)).Output()
	require.NoError(t, err)
	assert.Equal(t, marshal(t, both), string(merged))
}
