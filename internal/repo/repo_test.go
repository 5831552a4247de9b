package repo

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tree makes a repository beside another folder, and returns the folder that holds both.
func tree(t *testing.T) string {
	t.Helper()
	top := Real(t.TempDir())
	t.Chdir(top)
	for _, dir := range []string{"repo/.git", "repo/apps/shop", "outside"} {
		require.NoError(t, os.MkdirAll(dir, 0o755))
	}
	for _, file := range []string{"mark", "repo/apps/inner"} {
		require.NoError(t, os.WriteFile(file, nil, 0o644))
	}
	require.NoError(t, os.Symlink("../outside", "repo/out"))
	require.NoError(t, os.Symlink("apps/shop", "repo/in"))
	return top
}

func TestTheRootIsTheHostsOrGitsOrTheWorkingDirectory(t *testing.T) {
	top := tree(t)
	repository, apps := Root(filepath.Join(top, "repo")), Root(filepath.Join(top, "repo/apps"))
	assert.Equal(t, repository, Of("repo/apps/shop", ""))
	assert.Equal(t, apps, Of("repo/apps/shop", apps))
	assert.Equal(t, repository, Of("repo", apps), "the host's root does not hold it")
	assert.Equal(t, Root(top), Of("outside", ""))
	t.Chdir("repo")
	assert.Equal(t, Root(filepath.Join(top, "outside")), Of("../outside", ""))
}

func TestAPathMayNotLeadOutOfTheRoot(t *testing.T) {
	root := Root(filepath.Join(tree(t), "repo"))
	for _, path := range []string{"repo", "repo/in", "repo/in/absent/file"} {
		require.NoError(t, root.Check(path))
	}
	for _, path := range []string{"repo/..", "repo/out", "repo/out/absent", "repo-2"} {
		assert.ErrorContains(t, root.Check(path), "leads out of the repository", path)
	}
}

func TestNearestStopsAtTheRoot(t *testing.T) {
	root := Root(filepath.Join(tree(t), "repo"))
	assert.Equal(t, "repo/apps/inner", root.Nearest("repo/in", "inner"))
	assert.Empty(t, root.Nearest("repo/apps/shop", "mark"))
}

func TestPathsAreRelativeToTheirFileAndShownRelativeToTheUser(t *testing.T) {
	top := tree(t)
	assert.Equal(t, "a/cert.pem", Resolve("a/b", "../cert.pem"))
	assert.Equal(t, "/cert.pem", Resolve("a/b", "/cert.pem"))
	assert.Equal(t, "repo/x", Display(filepath.Join(top, "repo/x")))
	assert.Equal(t, "/absent/x", Display("/absent/x"))
}
