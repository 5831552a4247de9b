//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// engine is a podman with a store of its own. With no network to pull from, it
// runs only the images that a test builds or imports.
type engine struct {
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

func newEngine(tb testing.TB) engine {
	tb.Helper()
	podman, err := exec.LookPath("podman")
	require.NoError(tb, err)
	state := tb.TempDir()
	dir := writeFiles(tb, map[string]string{
		"containers.conf": fmt.Sprintf(containersConf, state),
		"storage.conf":    fmt.Sprintf(storageConf, state),
	})
	// kustomize knows no other name.
	require.NoError(tb, os.Symlink(podman, filepath.Join(dir, "docker")))
	return engine{Env: []string{
		"CONTAINERS_CONF=" + filepath.Join(dir, "containers.conf"),
		"CONTAINERS_STORAGE_CONF=" + filepath.Join(dir, "storage.conf"),
		"KPT_FN_RUNTIME=podman",
		pathWith(dir),
	}}
}

func (e engine) podman(args ...string) command {
	return command{Args: append([]string{"podman"}, args...), Env: e.Env}
}

// pathWith returns the variable PATH with dir in front.
func pathWith(dir string) string {
	return "PATH=" + dir + string(filepath.ListSeparator) + os.Getenv("PATH")
}
