//go:build e2e

package harness

import (
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// GitEnv keeps the user's own settings, such as signing and hooks, away from git.
var GitEnv = []string{
	"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
	"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
}

// Git runs git in a folder, and returns its output without the last newline.
func Git(tb testing.TB, dir string, args ...string) string {
	tb.Helper()
	git := Command{Dir: dir, Env: GitEnv, Args: append([]string{"git"}, args...)}
	return strings.TrimSpace(git.MustRun(tb))
}

// GitServer serves one bare repository, to anybody, by Git's smart HTTP.
type GitServer struct{ URL, Dir string }

// StartGitServer serves an empty repository, whose default branch is main, until the test ends.
func StartGitServer(tb testing.TB) GitServer {
	tb.Helper()
	const name = "platform.git"
	root := tb.TempDir()
	Git(tb, root, "init", "--bare", "--initial-branch=main", name)
	git, err := exec.LookPath("git")
	require.NoError(tb, err)
	server := httptest.NewServer(&cgi.Handler{
		Path: git, Args: []string{"http-backend"},
		// The backend accepts pushes only from a user.
		Env: append([]string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"}, GitEnv...),
	})
	tb.Cleanup(server.Close)
	return GitServer{URL: server.URL + "/" + name, Dir: filepath.Join(root, name)}
}
