//go:build e2e

package harness

import (
	"os"
	"path"
	"path/filepath"
	"testing"
)

var precastBuild, statusWriterBuild, sealedSecretsBuild Shared[string]

// PrecastBinary returns the path of precast, alone in its folder.
func PrecastBinary(tb testing.TB) string {
	tb.Helper()
	// Another build, such as a release, shows whether a test can fail.
	if other := os.Getenv("E2E_PRECAST"); other != "" {
		return other
	}
	return buildOnce(tb, &precastBuild, RepoPath(), "./cmd/precast")
}

// StatusWriterBinary returns the path of precast-status.
func StatusWriterBinary(tb testing.TB) string {
	tb.Helper()
	return buildOnce(tb, &statusWriterBuild, RepoPath(), "./cmd/precast-status")
}

// SealedSecretsBinary returns the path of the Sealed Secrets controller, a tool in e2e/go.mod.
func SealedSecretsBinary(tb testing.TB) string {
	tb.Helper()
	return buildOnce(tb, &sealedSecretsBuild, RepoPath("e2e"), "github.com/bitnami/sealed-secrets/cmd/controller")
}

func buildOnce(tb testing.TB, build *Shared[string], module, pkg string) string {
	tb.Helper()
	return build.Get(tb, func(tb testing.TB) string {
		tb.Helper()
		binary := filepath.Join(tb.TempDir(), path.Base(pkg))
		// Leaving out debug information halves the time to link.
		MustRun(tb, "go", "build", "-C", module, "-ldflags=-s -w", "-o", binary, pkg)
		return binary
	})
}
