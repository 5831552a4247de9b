//go:build e2e

package node

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/e2e/harness"
)

// newOfflineSite returns a site whose backend exists, and whose tor has no network.
func newOfflineSite(t *testing.T) *onionSite {
	t.Helper()
	n, namespace := start(t)
	n.Kubectl(t, "create", "service", "clusterip", "blog", "--tcp=8080", "-n", namespace)
	return newOnionSite(t, n, namespace, "site")
}

func TestOnionNeverStartsWithABadKey(t *testing.T) {
	base := newOfflineSite(t)
	entries := harness.ObjectsOfKind[corev1.Secret](t, base.key, "Secret")[0].Data
	otherKey, otherAddress := base.newKey()
	alice, line := base.newClientKey("alice")
	base.Apply(t, alice)
	file := string(entries["privateKeyFile"])
	otherFile := string(harness.ObjectsOfKind[corev1.Secret](t, otherKey, "Secret")[0].Data["privateKeyFile"])
	public := harness.ObjectsOfKind[corev1.Secret](t, alice, "Secret")[0].StringData["publicKey"]
	const badKey, badClient = "not an hs_ed25519_secret_key file", "authorizedClients[1] is missing or malformed"

	cases := map[string]struct{ key, clientEntry, clientKey, message string }{
		"empty-key":         {"", "publicKey", public, badKey},
		"short-key":         {file[:95], "publicKey", public, badKey},
		"key-with-line-end": {file + "\n", "publicKey", public, badKey},
		"bad-header":        {strings.Replace(file, "\x00", ".", 3), "publicKey", public, badKey},
		"public-key":        {string(entries["publicKeyFile"]), "publicKey", public, badKey},
		"another-key":       {otherFile, "publicKey", public, "the key is for " + otherAddress},
		"empty-client":      {file, "publicKey", "", badClient},
		"short-client":      {file, "publicKey", public[1:], badClient},
		"not-base32":        {file, "publicKey", "1" + public[1:], badClient},
		"other-type":        {file, "authKey", "descriptor:ed25519:" + public, badClient},
		"private-line":      {file, "authKey", line, badClient},
		"only-private-key":  {file, "privateKey", public, badClient},
	}
	// The Secrets are only in the cluster, where a render cannot refuse them.
	for shell, image := range map[string]string{"dash": debianImage, "busybox": torImage} {
		var manifests []string
		messages := map[*onionSite]string{}
		for name, c := range cases {
			site := *base
			site.name, site.image, site.clients = shell+"-"+name, image, []string{"alice", shell + "-" + name}
			manifests = append(manifests, site.secret(site.name+"-tor-secret", "privateKeyFile", c.key),
				site.secret(site.name, c.clientEntry, c.clientKey), site.render())
			messages[&site] = c.message
		}
		base.Apply(t, strings.Join(manifests, "---\n"))
		for site, message := range messages {
			site.requireRefusal(message)
		}
		base.kubectl("delete", "deployments", "--all", "--wait=false")
	}
}

func TestOnionTakesEveryFormOfKey(t *testing.T) {
	base := newOfflineSite(t)
	keys := []string{
		"375VDH53TAHFA64MGYUSZIJI2A32Q3J4PMDL4O2723N6FZRTXJSA",
		"3yi3goctk3znbzrlubhabhduotosxxa5trgtmkz5kqrsqxrg6qlq",
		"FIY57XXUVDOUTR3WDTZOE2I25AV3R3XEM4RXEEYCTCR445TMBREQ",
	}
	file := harness.ObjectsOfKind[corev1.Secret](t, base.key, "Secret")[0].Data["privateKeyFile"]
	base.Apply(t, strings.Join([]string{
		base.secret("identity", "tor.key", string(file)),
		base.secret("a", "publicKey", keys[0]+"\r\n"),
		base.secret("b", "authKey", "descriptor:x25519:"+keys[1]+"\n") + "stringData: {publicKey: " + keys[0] + "}\n",
		base.secret("c", "laptop", keys[2]),
	}, "---\n"))
	_, master := base.newKey()
	base.spec = "privateKeySecret: {name: identity, key: tor.key}\n  masterOnionAddress: " + master
	base.clients, base.pod = []string{"a", "b", "c, key: laptop"}, "securityContext: {runAsUser: 1001, runAsGroup: 1002}"
	base.torrc += "Log info stdout\n"

	for shell, image := range map[string]string{"dash": debianImage, "busybox": torImage} {
		site := *base
		site.name, site.image = shell, image
		site.Apply(t, site.render())
		log := site.waitForTor()
		assert.Contains(t, log, "MasterOnionAddress "+master+" registered")
		assert.Equal(t, len(keys), strings.Count(log, "Loaded a client authorization key file"))
		assert.Equal(t, "descriptor:x25519:"+strings.Join(keys, "\ndescriptor:x25519:")+"\n",
			site.exec(t, site.namespace, site.deployment(), "cat /run/tor/service/authorized_clients/*").Stdout)
	}
}

func TestOnionStopsOnABadTorrc(t *testing.T) {
	site := newOfflineSite(t)
	site.torrc += "NoSuchOption 1\n"
	site.deploy()
	site.requireRefusal("Unknown option 'NoSuchOption'")
}

func TestOnionPublicPodRefusesAPrivateTorrc(t *testing.T) {
	site := newOfflineSite(t)
	site.deploy()
	site.waitForTor()

	// The ConfigMap of an update arrives, and its Deployment does not.
	site.clients = []string{"alice"}
	config := harness.ObjectsOfKind[corev1.ConfigMap](t, site.render(), "ConfigMap")[0]
	require.NoError(t, site.Client.Patch(t.Context(), &config, client.Merge))
	site.requireRefusal("the ConfigMap is from another render than the pod")
}

func TestOnionProbes(t *testing.T) {
	site := newOfflineSite(t)
	site.deploy()
	site.waitForTor()
	run := func(script string) int { return site.exec(t, site.namespace, site.deployment(), script).ExitCode }
	const probe = "sh /etc/precast/config/start.sh "
	assert.Equal(t, 1, run(probe+"ready"), "tor has not bootstrapped")
	assert.Zero(t, run(probe+"unchanged"))

	before := site.tor()
	require.Zero(t, run("kill $(cat /run/tor/watchers)"))
	site.waitForRestart(before)
	// The kubelet may report the restart before it reports how the last run ended.
	var ended *corev1.ContainerStateTerminated
	site.waitFor("to say how it ended", func(c corev1.ContainerStatus) bool {
		ended = c.LastTerminationState.Terminated
		return ended != nil
	})
	assert.Zero(t, ended.ExitCode, "tor, not a shell, must get the signal")

	site.waitForTor()
	otherKey, otherAddress := site.newKey()
	site.Apply(t, otherKey)
	site.requireRefusal("the key is for " + otherAddress)
}

func TestOnionKeepsItsGuardsOnAClaim(t *testing.T) {
	site, disk := startBlog(t), t.TempDir()
	site.pod = "volumes: [{name: tor-data, persistentVolumeClaim: {claimName: state}}]"
	site.deploy(fmt.Sprintf(`apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  local: {path: %[2]q}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: Exists}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: state, namespace: %[1]s}
spec: {volumeName: %[1]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`, site.namespace, disk))

	// tor gives each guard a random date when it picks it, and writes its state when it stops.
	runOnePod := func() []string {
		site.kubectl("scale", "--replicas=1", "deployment/"+site.deployment())
		site.waitFor("to be ready", func(c corev1.ContainerStatus) bool { return c.Ready })
		site.kubectl("scale", "--replicas=0", "deployment/"+site.deployment())
		site.waitFor("to stop", func(c corev1.ContainerStatus) bool { return c.Name == "" })
		state, err := os.ReadFile(filepath.Join(disk, "data", "state"))
		require.NoError(t, err)
		return regexp.MustCompile(`rsa_id=\S+ .*sampled_on=\S+`).FindAllString(string(state), -1)
	}
	guards := runOnePod()
	require.NotEmpty(t, guards)
	assert.Subset(t, runOnePod(), guards)
}
