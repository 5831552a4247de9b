//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"runtime"
	"testing"
)

const releaseVersion = "v0.0.0-e2e"

var (
	theDist   shared[string]
	theImages shared[engine]
)

// distDir returns the folder that `make dist` wrote.
func distDir(tb testing.TB) string {
	tb.Helper()
	return theDist.get(tb, func(tb testing.TB) string {
		tb.Helper()
		dir := tb.TempDir()
		makeRelease("dist", dir).mustRun(tb)
		return dir
	})
}

// releaseArchive returns the path of this platform's archive.
func releaseArchive(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(distDir(tb), fmt.Sprintf("precast_%s_linux_%s.tar.gz", releaseVersion, runtime.GOARCH))
}

// builtImages returns an engine that holds what `make images` builds.
func builtImages(tb testing.TB) engine {
	tb.Helper()
	dist := distDir(tb)
	return theImages.get(tb, func(tb testing.TB) engine {
		tb.Helper()
		images, build := newEngine(tb), makeRelease("images", dist)
		build.Env = images.Env
		build.mustRun(tb)
		return images
	})
}

// makeRelease leaves out -trimpath and the other platforms, as each would
// compile every dependency again.
func makeRelease(target, dist string) command {
	return command{Dir: repoPath(), Args: []string{
		"make", target, "DIST=" + dist, "VERSION=" + releaseVersion, "PLATFORMS=linux/" + runtime.GOARCH, "BUILD_FLAGS=",
	}}
}
