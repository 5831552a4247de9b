//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// go test starts in the package's folder.
var repoRoot, _ = filepath.Abs("..")

// repoPath returns the absolute path of a file in the repository, or of its root.
func repoPath(elem ...string) string {
	return filepath.Join(repoRoot, filepath.Join(elem...))
}

// moduleDir returns the folder of a Go module that go.mod requires.
func moduleDir(tb testing.TB, module string) string {
	tb.Helper()
	return strings.TrimSpace(mustRun(tb, "go", "list", "-m", "-f", "{{.Dir}}", module))
}

// writeFiles puts files, by relative path, in a new temporary folder and returns it.
func writeFiles(tb testing.TB, files map[string]string) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(tb, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(tb, os.WriteFile(path, []byte(content), 0o644))
	}
	return dir
}
