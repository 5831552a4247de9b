package repo_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/repo"
)

func TestWriteNewNeverOverwrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	require.NoError(t, repo.WriteNew(path, []byte("first"), 0o600))
	require.ErrorIs(t, repo.WriteNew(path, []byte("second"), 0o644), fs.ErrExist)

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "first", string(text))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())
}

func TestWriteNewFollowsNoLink(t *testing.T) {
	link, target := filepath.Join(t.TempDir(), "link"), filepath.Join(t.TempDir(), "target")
	require.NoError(t, os.Symlink(target, link))
	require.ErrorIs(t, repo.WriteNew(link, []byte("key"), 0o600), fs.ErrExist)
	assert.NoFileExists(t, target)
}
