//go:build e2e

package e2e

import (
	"path"
	"path/filepath"
	"testing"
)

var precastBuild, statusWriterBuild, sealedSecretsBuild shared[string]

// precastBinary returns the path of precast, alone in its folder.
func precastBinary(tb testing.TB) string {
	tb.Helper()
	return buildOnce(tb, &precastBuild, "./cmd/precast")
}

// statusWriterBinary returns the path of precast-status.
func statusWriterBinary(tb testing.TB) string {
	tb.Helper()
	return buildOnce(tb, &statusWriterBuild, "./cmd/precast-status")
}

// sealedSecretsBinary returns the path of the Sealed Secrets controller, a tool in go.mod.
func sealedSecretsBinary(tb testing.TB) string {
	tb.Helper()
	return buildOnce(tb, &sealedSecretsBuild, "github.com/bitnami/sealed-secrets/cmd/controller")
}

func buildOnce(tb testing.TB, build *shared[string], pkg string) string {
	tb.Helper()
	return build.get(tb, func(tb testing.TB) string {
		tb.Helper()
		binary := filepath.Join(tb.TempDir(), path.Base(pkg))
		// Leaving out debug information halves the time to link.
		mustRun(tb, "go", "build", "-C", repoPath(), "-ldflags=-s -w", "-o", binary, pkg)
		return binary
	})
}
