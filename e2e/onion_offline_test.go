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

	"github.com/precast-krm/precast/e2e/harness"
)

const torOffline = "DisableNetwork 1\n" + withoutMetrics

// hostnameByTor lets tor load the service in dir, or make one there, and returns its address.
func hostnameByTor(t *testing.T, dir string) string {
	t.Helper()
	require.NoError(t, os.Chmod(dir, 0o700))
	torrc := fmt.Sprintf("%sSocksPort 0\nDataDirectory %s/data\nHiddenServiceDir %s\nHiddenServicePort 80\n", torOffline, dir, dir)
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

func TestOnionPodIsNotReadyBeforeTorBootstraps(t *testing.T) {
	t.Parallel()
	site := newOnionSite(t, torOffline)
	pod := startTorPod(t, debianImage(), site.render(t), site.key)
	pod.waitForLog(t, "Bootstrapped 0%")
	assert.False(t, pod.isReady(t))
	assert.True(t, pod.isLive(t))

	otherKey, _ := onionKeygen(t, "--plain")
	pod.syncSecrets(t, otherKey)
	assert.False(t, pod.isLive(t), "a changed key must restart tor")
}

func TestOnionPodStopsOnABadTorrc(t *testing.T) {
	t.Parallel()
	site := newOnionSite(t, torOffline+"NoSuchOption 1\n")
	pod := startTorPod(t, debianImage(), site.render(t), site.key)
	requireNoStart(t, pod, "tor refused its configuration")
	assert.Contains(t, pod.Log(), "Unknown option 'NoSuchOption'")
}

func TestOnionPublicPodRefusesAPrivateTorrc(t *testing.T) {
	t.Parallel()
	site := newOnionSite(t, torOffline)
	pod := startTorPod(t, debianImage(), site.render(t), site.key)
	pod.waitForLog(t, "Bootstrapped 0%")

	// The ConfigMap of an update arrives, and its Deployment does not.
	projectFiles(t, pod.volumeDir("tor-config"), harness.ObjectsOfKind[corev1.ConfigMap](t, site.render(t, "alice"), "ConfigMap")[0].Data)
	require.False(t, pod.isLive(t))
	pod.Stop()
	pod.startContainer(t)
	requireNoStart(t, pod, "from another render")
}

func TestOnionPodTakesEveryFormOfKey(t *testing.T) {
	t.Parallel()
	const a, b, c = "375VDH53TAHFA64MGYUSZIJI2A32Q3J4PMDL4O2723N6FZRTXJSA", "3yi3goctk3znbzrlubhabhduotosxxa5trgtmkz5kqrsqxrg6qlq",
		"FIY57XXUVDOUTR3WDTZOE2I25AV3R3XEM4RXEEYCTCR445TMBREQ"
	key, _ := onionKeygen(t, "--plain")
	_, master := onionKeygen(t, "--plain")
	file := harness.ObjectsOfKind[corev1.Secret](t, key, "Secret")[0].Data["privateKeyFile"]
	secrets := onionStream(
		onionSecret(t, "identity", "tor.key", string(file)),
		onionSecret(t, "a", "publicKey", a+"\r\n"),
		onionSecret(t, "b", "authKey", "descriptor:x25519:"+b+"\n")+"stringData: {publicKey: "+a+", privateKey: "+a+"}\n",
		onionSecret(t, "c", "laptop", c),
	)
	// The Secrets are not in the input, so this also runs a pod with no pin.
	rendered := harness.Command{Args: []string{harness.PrecastBinary(t), "render", "-"}, Stdin: fmt.Sprintf(`apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: site, namespace: web}
spec:
  rules: [{port: {number: 80}, backend: {service: {name: web, port: {number: 80}}}}]
  privateKeySecret: {name: identity, key: tor.key}
  authorizedClients: [{name: a}, {name: b}, {name: c, key: laptop}]
  masterOnionAddress: %s
  extraConfig: %q
  template: {spec: {securityContext: {runAsUser: 1001, runAsGroup: 1002}, hostAliases: [{ip: 127.0.0.1, hostnames: [web]}]}}
`, master, torOffline+"Log info stdout\n")}.MustRun(t)

	for _, image := range []torImage{debianImage(), busyboxImage()} {
		pod := startTorPod(t, image, rendered, secrets)
		pod.waitForLog(t, "Bootstrapped 0%")
		for i, public := range []string{a, b, c} {
			name := fmt.Sprintf("client-%d.auth", i)
			assert.Equal(t, "descriptor:x25519:"+public+"\n", pod.serviceFile(t, "authorized_clients/"+name))
			pod.waitForLog(t, "Loaded a client authorization key file "+name)
		}
		assert.Contains(t, pod.Log(), "MasterOnionAddress "+master+" registered")
		pod.Stop()
	}
}

func TestOnionScriptsPassShellcheck(t *testing.T) {
	t.Parallel()
	r := harness.Command{Args: []string{"shellcheck", harness.RepoPath("functions/onion/start.sh"),
		harness.RepoPath("functions/onion/backends.sh"), harness.RepoPath("e2e/tornet")}}.Run(t)
	assert.Zero(t, r.ExitCode, r.Stdout)
}
