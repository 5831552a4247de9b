//go:build e2e

package harness

import (
	"fmt"
	"path/filepath"
	"runtime"
	"testing"
)

// ReleaseVersion is the version of the archives and images that the tests build.
const ReleaseVersion = "v0.0.0-e2e"

var (
	theDist   Shared[string]
	theImages Shared[Engine]
)

// DistDir returns the folder that `make dist` wrote.
func DistDir(tb testing.TB) string {
	tb.Helper()
	return theDist.Get(tb, func(tb testing.TB) string {
		tb.Helper()
		dir := tb.TempDir()
		makeRelease("dist", dir).MustRun(tb)
		return dir
	})
}

// ReleaseArchive returns the path of this platform's archive.
func ReleaseArchive(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(DistDir(tb), fmt.Sprintf("precast_%s_linux_%s.tar.gz", ReleaseVersion, runtime.GOARCH))
}

// BuiltImages returns an engine that holds what `make images` builds.
func BuiltImages(tb testing.TB) Engine {
	tb.Helper()
	dist := DistDir(tb)
	return theImages.Get(tb, func(tb testing.TB) Engine {
		tb.Helper()
		images, build := NewEngine(tb), makeRelease("images", dist)
		build.Env = images.Env
		build.MustRun(tb)
		return images
	})
}

// makeRelease leaves out -trimpath and the other platforms, as each would
// compile every dependency again.
func makeRelease(target, dist string) Command {
	return Command{Dir: RepoPath(), Args: []string{
		"make", target, "DIST=" + dist, "VERSION=" + ReleaseVersion, "PLATFORMS=linux/" + runtime.GOARCH, "BUILD_FLAGS=",
	}}
}
