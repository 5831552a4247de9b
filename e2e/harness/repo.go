//go:build e2e

package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// e2e/run sets this, as go test starts each package in its own folder.
var repoRoot = os.Getenv("E2E_ROOT")

// RepoPath returns the absolute path of a file in the repository, or of its root.
func RepoPath(elem ...string) string {
	return filepath.Join(repoRoot, filepath.Join(elem...))
}

// ModuleDir returns the folder of a Go module that e2e/go.mod requires.
func ModuleDir(tb testing.TB, module string) string {
	tb.Helper()
	return strings.TrimSpace(MustRun(tb, "go", "list", "-m", "-f", "{{.Dir}}", module))
}

// WriteFiles puts files, by relative path, in a new temporary folder and returns it.
func WriteFiles(tb testing.TB, files map[string]string) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(tb, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(tb, os.WriteFile(path, []byte(content), 0o644))
	}
	return dir
}
