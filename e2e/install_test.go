//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

func (f folder) git(tb testing.TB, args ...string) string {
	tb.Helper()
	return harness.Git(tb, string(f), args...)
}

// assertRendersQuickstart runs an installed binary outside the checkout.
func assertRendersQuickstart(t *testing.T, binary string) {
	t.Helper()
	example := copyExample(t, "quickstart")
	rendered := harness.Command{Dir: string(example), Args: []string{binary, "render", "."}}.Quietly(t)
	assertAllThreeKinds(t, rendered)
	assert.Equal(t, renderCommand(t, example, ".").Quietly(t), rendered)
}

func TestInstallFromAnArchive(t *testing.T) {
	t.Parallel()
	check := harness.Command{Dir: harness.DistDir(t), Args: []string{"sha256sum", "--check", "--strict", "checksums.txt"}}
	assert.Equal(t, filepath.Base(harness.ReleaseArchive(t))+": OK\ninstall.yaml: OK\n", check.MustRun(t))

	bin := folder(t.TempDir())
	assert.Equal(t, "LICENSE\nprecast\nprecast-migrate\nprecast-status\n",
		harness.MustRun(t, "tar", "-xvzf", harness.ReleaseArchive(t), "-C", string(bin)))
	for _, program := range []string{"precast", "precast-migrate", "precast-status"} {
		assert.Contains(t, harness.MustRun(t, bin.path(program), "--version"), harness.ReleaseVersion)
	}
	assertRendersQuickstart(t, bin.path("precast"))
}

func TestInstallWithGo(t *testing.T) {
	t.Parallel()
	const module = "github.com/precast-krm/precast"
	harness.PrecastBinary(t) // fills the build cache
	remote := folder(publishCheckout(t).Dir)
	remote.git(t, "tag", "--delete", harness.ReleaseVersion) // The version then names the commit.
	commit := remote.git(t, "rev-parse", "HEAD")

	// With another module cache, every dependency would be compiled again.
	cache := folder(strings.TrimSpace(harness.MustRun(t, "go", "env", "GOMODCACHE")))
	t.Cleanup(func() {
		clone := fmt.Sprintf("cache/vcs/%x", sha256.Sum256([]byte("git3:https://"+module)))
		for _, name := range []string{
			filepath.Dir(module), "cache/download/" + module, clone, clone + ".info",
			clone + ".lock",
		} {
			require.NoError(t, os.RemoveAll(cache.path(name)))
		}
	})
	bin := folder(t.TempDir())
	harness.Command{
		Dir:  string(bin),
		Args: []string{"go", "install", "-modcacherw", "-ldflags=-s -w", module + "/cmd/precast@" + commit},
		Env: append([]string{
			"GOBIN=" + string(bin), "GOPRIVATE=" + module, "GONOPROXY=" + module, "GOSUMDB=off",
			"GOPROXY=file://" + cache.path("cache/download"),
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + string(remote) + ".insteadOf",
			"GIT_CONFIG_VALUE_0=https://" + module,
		}, harness.GitEnv...),
	}.MustRun(t)

	assert.Contains(t, harness.MustRun(t, bin.path("precast"), "--version"), commit[:12])
	assertRendersQuickstart(t, bin.path("precast"))
}
