//go:build e2e

package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Engine is a podman with a store of its own. With no network to pull from, it
// runs only the images that a test builds or imports.
type Engine struct {
	// Env makes make, kustomize and kpt use this engine.
	Env []string
}

// These settings need no systemd, no overlay mounts and no raised limits.
const (
	containersConf = `[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
tmp_dir = "%s/libpod"
`
	storageConf = `[storage]
driver = "vfs"
graphroot = "%[1]s/store"
runroot = "%[1]s/run"
`
)

// NewEngine returns an engine with no images.
func NewEngine(tb testing.TB) Engine {
	tb.Helper()
	podman, err := exec.LookPath("podman")
	require.NoError(tb, err)
	state := tb.TempDir()
	dir := WriteFiles(tb, map[string]string{
		"containers.conf": fmt.Sprintf(containersConf, state),
		"storage.conf":    fmt.Sprintf(storageConf, state),
	})
	// kustomize knows no other name.
	require.NoError(tb, os.Symlink(podman, filepath.Join(dir, "docker")))
	return Engine{Env: []string{
		"CONTAINERS_CONF=" + filepath.Join(dir, "containers.conf"),
		"CONTAINERS_STORAGE_CONF=" + filepath.Join(dir, "storage.conf"),
		"KPT_FN_RUNTIME=podman",
		PathWith(dir),
	}}
}

// Podman is podman on this engine's store.
func (e Engine) Podman(args ...string) Command {
	return Command{Args: append([]string{"podman"}, args...), Env: e.Env}
}

// PathWith returns the variable PATH with dir in front.
func PathWith(dir string) string {
	return "PATH=" + dir + string(filepath.ListSeparator) + os.Getenv("PATH")
}
