package repo

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// put writes files under top. A text that starts with "->" makes a symlink, and an empty one deletes.
func put(t *testing.T, top string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(top, name)
		require.NoError(t, os.RemoveAll(path))
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(text, "->"); isLink {
			require.NoError(t, os.Symlink(target, path))
		} else if text != "" {
			require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		}
	}
}

func mustGit(t *testing.T, dir string, args ...string) {
	t.Helper()
	author := []string{"-c", "user.name=a", "-c", "user.email=a@example.com"}
	_, err := git(t.Context(), dir, append(author, args...)...)
	require.NoError(t, err)
}

func committed(t *testing.T, files map[string]string, initFlags ...string) string {
	t.Helper()
	top := Real(t.TempDir())
	put(t, top, files)
	mustGit(t, top, append([]string{"init"}, initFlags...)...)
	mustGit(t, top, "add", ".")
	mustGit(t, top, "commit", "-m", "first")
	return top
}

func snapshotOf(t *testing.T, top string) *Snapshot {
	t.Helper()
	s, err := MergeBase(t.Context(), top, "HEAD")
	require.NoError(t, err)
	return s
}

func textAt(t *testing.T, path string) string {
	t.Helper()
	file, err := Open(path)
	require.NoError(t, err)
	defer file.Close()
	text, err := io.ReadAll(file)
	require.NoError(t, err)
	return string(text)
}

func TestASnapshotWritesOnlyWhatIsAskedFor(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		top := committed(t, map[string]string{
			"a/b/one line\n.yaml": "\x00old\n\n", "a/b/beside": "x", "a/link": "->../deep/../b/", "deep": "->a/b",
			"other/file": "x", "loop": "->loop",
		}, "--object-format="+format)
		put(t, top, map[string]string{"a": ""})
		s := snapshotOf(t, top)
		assert.Equal(t, "\x00old\n\n", textAt(t, s.Path(top+"/a/link/one line\n.yaml")))
		matches, err := fs.Glob(DirFS(s.Dir), "a/*/bes*")
		require.NoError(t, err)
		assert.Equal(t, []string{"a/b/beside", "a/link/beside"}, matches)
		_, err = Stat(s.Dir + "/loop/a")
		require.Error(t, err)
		assert.NoFileExists(t, s.Dir+"/a/b/beside")
		assert.NoDirExists(t, s.Dir+"/other")

		Under(s.Dir)
		assert.FileExists(t, s.Dir+"/other/file")
		require.NoError(t, s.Close())
		assert.NoDirExists(t, s.Dir)
	}
}

func TestFiltersRunForTheFilesThatAreRead(t *testing.T) {
	top := committed(t, map[string]string{".gitattributes": "*.txt filter=longer", "a.txt": "a\n", "b.txt": "b\n"})
	mustGit(t, top, "config", "filter.longer.smudge", "echo %f | tee -a ran; cat")
	s := snapshotOf(t, top)
	assert.Equal(t, "a.txt\na\n", textAt(t, s.Dir+"/a.txt"))
	assert.Equal(t, "a.txt\n", textAt(t, top+"/ran"))
	require.NoError(t, s.Close())
}

func TestABloblessCloneFetchesOnlyWhatIsRead(t *testing.T) {
	origin := committed(t, map[string]string{"app/a": "a", "other/b": "b", "other/c": "c"})
	mustGit(t, origin, "config", "uploadpack.allowFilter", "true")
	top := Real(t.TempDir())
	mustGit(t, top, "clone", "--filter=blob:none", "--sparse", "file://"+origin, ".")
	mustGit(t, top, "sparse-checkout", "set", "app")
	s := snapshotOf(t, top)
	assert.Equal(t, "b", textAt(t, s.Dir+"/other/b"))
	require.NoError(t, os.RemoveAll(origin))
	assert.Equal(t, "a", textAt(t, s.Dir+"/app/a"))

	_, err := Open(s.Dir + "/other/c")
	require.Error(t, err)
	require.ErrorContains(t, s.Close(), "git cannot read other/c")
}

func TestUnchanged(t *testing.T) {
	files := map[string]string{"a/file": "x", "twin": "x", "link": "->a/file", "dir/file": "x", "unread/file": "x"}
	for name, c := range map[string]struct {
		change map[string]string
		want   bool
	}{
		"nothing":                     {nil, true},
		"a file that was not read":    {map[string]string{"unread/file": "y", "dir/file": "y"}, true},
		"a file's text":               {map[string]string{"a/file": "y"}, false},
		"a file is gone":              {map[string]string{"a/file": ""}, false},
		"a file where there was none": {map[string]string{"absent": "x"}, false},
		"a name in a folder":          {map[string]string{"dir/new": "x"}, false},
		"a symlink's target":          {map[string]string{"link": "->twin"}, false},
	} {
		top := committed(t, files)
		put(t, top, c.change)
		s := snapshotOf(t, top)
		assert.Equal(t, c.want, s.Unchanged([]string{top, top + "/link", top + "/dir", top + "/absent", os.DevNull}), name)
		require.NoError(t, s.Close())
	}
}
