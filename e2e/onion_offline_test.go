//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
)

const torOffline = "DisableNetwork 1\n"

// onionKeygen returns what keygen prints for web/site, and the address in it.
func onionKeygen(tb testing.TB, flags ...string) (manifest, address string) {
	tb.Helper()
	keygen := []string{harness.PrecastBinary(tb), "keygen", "-o-", "site", "-n", "web"}
	manifest = harness.MustRun(tb, append(keygen, flags...)...)
	return manifest, harness.ParseManifests(tb, manifest)[0].GetAnnotations()[api.OnionAddressAnnotation]
}

func onionStream(manifests ...string) string { return strings.Join(manifests, "---\n") }

// hostnameByTor lets tor load the service in dir, or make one there, and returns its address.
func hostnameByTor(t *testing.T, dir string) string {
	t.Helper()
	require.NoError(t, os.Chmod(dir, 0o700))
	torrc := fmt.Sprintf("%sSocksPort 0\nDataDirectory %s/data\nHiddenServiceDir %s\nHiddenServicePort 80\n", torOffline,
		dir, dir)
	tor := harness.Command{Args: []string{"tor", "-f", "-"}, Stdin: torrc}.Start(t)
	defer tor.Stop()
	var hostname []byte
	tor.WaitUntil(t, "tor to write its hostname", func() bool {
		hostname, _ = os.ReadFile(filepath.Join(dir, "hostname"))
		return len(hostname) > 0
	})
	return strings.TrimSpace(string(hostname))
}

func TestOnionAddressOfAGeneratedKeyIsTors(t *testing.T) {
	t.Parallel()
	for range 5 {
		manifest, address := onionKeygen(t, "--plain")
		entries := harness.ObjectsOfKind[corev1.Secret](t, manifest, "Secret")[0].Data
		dir := harness.WriteFiles(t, map[string]string{"hs_ed25519_secret_key": string(entries["privateKeyFile"])})

		assert.Equal(t, hostnameByTor(t, dir), address)
		assert.Equal(t, address, string(entries["onionAddress"]))
		public, err := os.ReadFile(filepath.Join(dir, "hs_ed25519_public_key"))
		require.NoError(t, err)
		assert.Equal(t, public, entries["publicKeyFile"])
	}
}

func TestOnionAddressOfAnImportedKeyIsTors(t *testing.T) {
	t.Parallel()
	unclamped := "== ed25519v1-secret: type0 ==\x00\x00\x00" + string(bytes.Repeat([]byte{0x17}, 64))
	dirs := []string{harness.WriteFiles(t, map[string]string{"hs_ed25519_secret_key": unclamped})}
	for range 5 {
		dirs = append(dirs, t.TempDir())
	}
	for _, dir := range dirs {
		hostname := hostnameByTor(t, dir)
		_, address := onionKeygen(t, "--plain", "--import", filepath.Join(dir, "hs_ed25519_secret_key"))
		assert.Equal(t, hostname, address)
	}
}

func TestOnionScriptsPassShellcheck(t *testing.T) {
	t.Parallel()
	r := harness.Command{Args: []string{
		"shellcheck", harness.RepoPath("functions/onion/service/start.sh"),
		harness.RepoPath("functions/onion/service/backends.sh"), harness.RepoPath("e2e/tornet"),
		harness.RepoPath("functions/onion/service/overlap.sh"), harness.RepoPath("functions/onion/internal/torpod/client.sh"),
	}}.Run(t)
	assert.Zero(t, r.ExitCode, r.Stdout)
}
