//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/e2e/harness"
)

// The pods share one network, in which only one can have the metrics port.
const withoutMetrics = "MetricsPort 0\n"

func TestOnionOnAPrivateTorNetwork(t *testing.T) {
	t.Parallel()
	harness.PrecastBinary(t)
	network := harness.StartTorNetwork(t, "127.0.0.1")
	for name, test := range map[string]func(*testing.T, harness.TorNetwork){
		"a public service answers at the address that keygen printed": testPublicOnion,
		"a private service answers only the clients on its list":      testOnionClientList,
		"a changed client Secret takes effect with no render":         testOnionClientRotation,
		"tor never serves with a bad key":                             testOnionBadKeys,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, network)
		})
	}
}

func testPublicOnion(t *testing.T, network harness.TorNetwork) { //nolint:thelper // a subtest
	site := newOnionSite(t, network.Join)
	visitor := network.StartClient(t)
	pod := startTorPod(t, debianImage(), site.render(t), site.key)

	pod.waitUntilReady(t)
	visitor.RequirePage(t, site.address, site.page)
	assert.True(t, pod.isLive(t))

	response, err := http.Get("http://" + harness.Loopback(9035) + "/metrics")
	require.NoError(t, err)
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Contains(t, string(metrics), "tor_hs_")

	assert.Zero(t, pod.Stop(), "tor, not a shell, must get the signal")
}

func testOnionClientList(t *testing.T, network harness.TorNetwork) { //nolint:thelper // a subtest
	site := newOnionSite(t, network.Join+withoutMetrics)
	aliceSecret, aliceLine := site.newClientKey(t, "alice")
	bobSecret, bobLine := site.newClientKey(t, "bob")
	secrets := onionStream(site.key, aliceSecret, bobSecret)
	alice, bob, stranger := network.StartClient(t, aliceLine), network.StartClient(t, bobLine), network.StartClient(t)

	pod := startTorPod(t, debianImage(), site.render(t, "alice", "bob"), secrets)
	pod.waitUntilReady(t)
	bob.RequirePage(t, site.address, site.page)
	stranger.RequireRefusal(t, site.address, harness.ClientKeyMissing)

	pod.Stop()
	startTorPod(t, debianImage(), site.render(t, "alice"), secrets).waitUntilReady(t)
	alice.RequirePage(t, site.address, site.page)
	bob.RequireRefusal(t, site.address, harness.ClientKeyWrong)
}

func testOnionClientRotation(t *testing.T, network harness.TorNetwork) { //nolint:thelper // a subtest
	site := newOnionSite(t, network.Join+withoutMetrics)
	oldSecret, oldLine := site.newClientKey(t, "alice")
	newSecret, newLine := site.newClientKey(t, "alice")
	oldLaptop, newLaptop := network.StartClient(t, oldLine), network.StartClient(t, newLine)

	pod := startTorPod(t, busyboxImage(), site.render(t, "alice"), onionStream(site.key, oldSecret))
	pod.waitUntilReady(t)
	oldLaptop.RequirePage(t, site.address, site.page)

	pod.syncSecrets(t, onionStream(site.key, oldSecret))
	require.True(t, pod.isLive(t), "a sync that changes nothing must not restart tor")
	pod.syncSecrets(t, onionStream(site.key, newSecret))
	require.False(t, pod.isLive(t))
	pod.Stop()
	pod.startContainer(t)
	pod.waitUntilReady(t)
	require.True(t, pod.isLive(t))
	newLaptop.RequirePage(t, site.address, site.page)
	oldLaptop.RequireRefusal(t, site.address, harness.ClientKeyWrong)

	pod.syncSecrets(t, site.key)
	require.False(t, pod.isLive(t), "a deleted client Secret must stop tor")
	pod.Stop()
	pod.startContainer(t)
	requireNoStart(t, pod, "authorizedClients[0] is missing or malformed")
}

func testOnionBadKeys(t *testing.T, network harness.TorNetwork) { //nolint:thelper // a subtest
	site := newOnionSite(t, network.Join+withoutMetrics)
	visitor := network.StartClient(t)
	rendered := site.render(t, "alice", "bob")
	alice, _ := site.newClientKey(t, "alice")
	bob, bobLine := site.newClientKey(t, "bob")
	otherKey, otherAddress := onionKeygen(t, "--plain")

	entries := harness.ObjectsOfKind[corev1.Secret](t, site.key, "Secret")[0].Data
	file, public := string(entries["privateKeyFile"]), harness.ObjectsOfKind[corev1.Secret](t, bob, "Secret")[0].StringData["publicKey"]
	withKey := func(file string) string {
		return onionStream(onionSecret(t, "site-tor-secret", "privateKeyFile", file), alice, bob)
	}
	withBob := func(entry, value string) string {
		return onionStream(site.key, alice, onionSecret(t, "bob", entry, value))
	}
	const badKey, badBob = "the key is not an hs_ed25519_secret_key file", "authorizedClients[1] is missing or malformed"

	for name, c := range map[string]struct{ secrets, message string }{
		"an empty key":               {withKey(""), badKey},
		"a short key":                {withKey(file[:95]), badKey},
		"a key with a line end":      {withKey(file + "\n"), badKey},
		"a key with a bad header":    {withKey(strings.Replace(file, "\x00", ".", 3)), badKey},
		"the public key":             {withKey(string(entries["publicKeyFile"])), badKey},
		"another key":                {onionStream(otherKey, alice, bob), "the key is for " + otherAddress},
		"no client Secret at all":    {site.key, "authorizedClients[0] is missing or malformed"},
		"a missing client Secret":    {onionStream(site.key, alice), badBob},
		"an empty client key":        {withBob("publicKey", ""), badBob},
		"a short client key":         {withBob("publicKey", public[1:]), badBob},
		"a client key not in base32": {withBob("publicKey", "1"+public[1:]), badBob},
		"a client key of other type": {withBob("authKey", "descriptor:ed25519:"+public), badBob},
		"a client's private line":    {withBob("authKey", bobLine), badBob},
		"only a private client key":  {withBob("privateKey", public), badBob},
	} {
		for shell, image := range map[string]torImage{"dash": debianImage(), "busybox": busyboxImage()} {
			t.Run(name+" under "+shell, func(t *testing.T) {
				requireNoStart(t, startTorPod(t, image, rendered, c.secrets), c.message)
			})
		}
	}

	// An address that is not found proves something only once another is.
	sound := newOnionSite(t, site.extraConfig)
	startTorPod(t, debianImage(), sound.render(t), sound.key).waitUntilReady(t)
	visitor.RequirePage(t, sound.address, sound.page)
	visitor.RequireRefusal(t, site.address, harness.DescriptorNotFound)
	visitor.RequireRefusal(t, otherAddress, harness.DescriptorNotFound)
}

func requireNoStart(t *testing.T, pod *torPod, message string) {
	t.Helper()
	require.Equal(t, 1, pod.Wait(t))
	assert.Contains(t, pod.Log(), message)
	assert.NotContains(t, pod.Log(), "Bootstrapped")
	assert.ErrorIs(t, syscall.Kill(-pod.PID(), 0), syscall.ESRCH, "a process of the container is left")
}
