//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReadOnlySubfolderChangesNothing(t *testing.T) {
	dir, asUser := unprivileged(t)
	render := func(namespaces ...string) (string, error) {
		var input strings.Builder
		for _, namespace := range namespaces {
			input.WriteString("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: " + namespace + "}}\n")
		}
		command := exec.CommandContext(t.Context(), "./precast", "render", "-", "--output", "out")
		command.Dir, command.SysProcAttr, command.Stdin = dir, asUser, strings.NewReader(input.String())
		output, err := command.CombinedOutput()
		return string(output), err
	}
	output, err := render("locked")
	require.NoError(t, err, output)
	locked := filepath.Join(dir, "out", "locked")
	require.NoError(t, os.Chmod(locked, 0o555))
	defer os.Chmod(locked, 0o755) //nolint:errcheck // removing the folder reports a failure

	for want, namespaces := range map[string][]string{
		"configmap_a.yaml must go, but its folder cannot be changed": {"added"},
		"precast-tmp: permission denied":                             {"added", "locked, labels: {now: changed}"},
	} {
		output, err = render(namespaces...)
		require.Error(t, err)
		assert.Contains(t, output, want)
		assert.NoDirExists(t, filepath.Join(dir, "out", "added"))
	}
}

// unprivileged returns a folder with precast in it, and how to run that so that permissions count, even for root.
func unprivileged(t *testing.T) (string, *syscall.SysProcAttr) {
	t.Helper()
	dir := t.TempDir()
	self, err := os.Executable()
	require.NoError(t, err)
	program, err := os.ReadFile(self)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "precast"), program, 0o755))
	if os.Geteuid() != 0 {
		return dir, nil
	}
	const nobody = 65534
	require.NoError(t, os.Chmod(filepath.Dir(dir), 0o755))
	require.NoError(t, os.Chown(dir, nobody, nobody))
	return dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
}
