//go:build e2e

package node

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

const torKindsSettings = "onion: {image: '" + torImage + "', balancerImage: '" + balancerImage + "'}"

// plainKeys returns the Secrets that keygen prints, and the first one's address.
func plainKeys(tb testing.TB, namespace, name string, flags ...string) (secrets, address string) {
	tb.Helper()
	args := append([]string{harness.PrecastBinary(tb), "keygen", "-o-", name, "-n", namespace, "--plain"}, flags...)
	secrets = harness.Command{Args: args, Dir: tb.TempDir()}.MustRun(tb)
	return secrets, regexp.MustCompile(`[a-z2-7]{56}\.onion`).FindString(secrets)
}

func (n *node) waitUntilReady(tb testing.TB, namespace, parent string) {
	tb.Helper()
	n.Kubectl(tb, "wait", "--for=condition=Ready", "--timeout=6m", "-n", namespace, parent)
}

const proxyAndSite = `apiVersion: tor.k8s.torproject.org/v1alpha2
kind: Tor
metadata: {name: proxy, namespace: %[1]s}
spec:
  client: {socks: {enable: true, policy: [accept 10.244.0.0/24]}, dns: {enable: true}}
  control:
    enable: true
    secretRef: [{name: operators, key: absent, optional: true}, {name: operators, key: alice}]
  metrics: {enable: true, port: 9100}
  configMapKeyRef: [{name: network, key: join}, {name: absent, key: absent, optional: true}]
  extraArgs: [--NumEntryGuards, "2"]
  template: {spec: {containers: [{name: tor, livenessProbe: {periodSeconds: 5}}]}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: network, namespace: %[1]s}
data: {join: %[2]q}
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: site, namespace: %[1]s, annotations: {precast.dev/private: "false"}}
spec:
  rules: [{port: {number: 80}, backend: {service: {name: web, port: {name: http}}}}]
  extraConfig: %[2]q
`

func passwordSecret(namespace, password string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: operators, namespace: %s}, "+
		"stringData: {alice: %q}}", namespace, password)
}

func TestATorIsAProxyWithAControlPort(t *testing.T) {
	n, namespace := start(t)
	importImage(t, "curl:local", newRoot(t, "curl"), "{}")
	key, address := plainKeys(t, namespace, "site")
	const password = "--first $PATH *"
	// The password comes first. A tor that starts as it arrives is restarted in the middle of the test.
	n.Apply(t, render(t, torKindsSettings, passwordSecret(namespace, password+"\n"),
		fmt.Sprintf(proxyAndSite, namespace, torNetwork(t).Join), key, webApp(namespace, "web", "hello"),
		strings.Replace(busybox(namespace, "app", "sleep inf", nil), "busybox:local", "curl:local", 1)))
	n.waitUntilReady(t, namespace, "tor/proxy")
	n.waitUntilReady(t, namespace, "onionservice/site")
	n.waitForRollout(t, namespace, "app")
	inApp := func(script string) string { return n.exec(t, namespace, "app", script).Stdout }

	// A new SOCKS user gets new circuits, so that no attempt waits for a failed one.
	harness.WaitFor(t, "a page through the proxy", func() bool {
		return inApp("sleep 1; curl -m 20 --proxy socks5h://$$:x@proxy-tor-svc:9050 http://"+address) == "hello"
	})
	assert.Contains(t, inApp("curl -m 20 http://proxy-tor-metrics-svc:9035/metrics"), "# TYPE tor_")

	control := func(password, command string) string {
		return inApp(fmt.Sprintf(`{ printf '%%s\r\n' 'AUTHENTICATE "%s"' '%s' QUIT; sleep 2; } | nc proxy-tor-svc 9051`,
			password, command))
	}
	accepted := control(password, "GETINFO net/listeners/dns")
	require.True(t, strings.HasPrefix(accepted, "250 OK"), accepted)
	assert.Contains(t, accepted, `"0.0.0.0:53"`)
	assert.Contains(t, control(password, "GETCONF NumEntryGuards"), "NumEntryGuards=2")
	for _, wrong := range []string{"wrong", ""} {
		assert.Contains(t, control(wrong, "GETINFO version"), "515 Authentication failed")
	}
	assert.NotContains(t, n.Kubectl(t, "logs", "-n", namespace, "deployment/proxy-tor-daemon"), password)

	// A new password needs no render, and revokes the old one.
	n.Apply(t, passwordSecret(namespace, "second"))
	harness.WaitFor(t, "the new password to work", func() bool {
		return strings.HasPrefix(control("second", "GETINFO version"), "250 OK")
	})
	assert.Contains(t, control(password, "GETINFO version"), "515 Authentication failed")
}

func TestATorDoesNotStartWithoutItsPasswords(t *testing.T) {
	n, namespace := start(t)
	tor := func(name, secretRef string) string {
		return fmt.Sprintf("{apiVersion: tor.k8s.torproject.org/v1alpha2, kind: Tor, metadata: {name: %s, namespace: %s}, "+
			"spec: {config: DisableNetwork 1, control: {enable: true, secretRef: [%s]}}}", name, namespace, secretRef)
	}
	n.Apply(t, passwordSecret(namespace, ""))
	n.Apply(t, render(t, torKindsSettings, tor("empty", "{name: operators, key: alice}"),
		tor("missing", "{name: absent, key: a}"), tor("none", "{name: absent, key: a, optional: true}")))
	n.requireStopped(t, namespace, "empty", "control password 0 is empty")
	n.requireStopped(t, namespace, "missing", "control password 0 is missing")
	n.requireStopped(t, namespace, "none", "the control port has no password")
}

// requireStopped waits until a container of a parent's pod has stopped with a message.
func (n *node) requireStopped(tb testing.TB, namespace, parent, message string) {
	tb.Helper()
	harness.WaitFor(tb, parent+" to stop because "+message, func() bool {
		for _, pod := range n.pods(tb, namespace, map[string]string{"controller": parent}) {
			for _, container := range pod.Status.ContainerStatuses {
				if last := container.LastTerminationState.Terminated; last != nil && strings.Contains(last.Message, message) {
					return last.ExitCode == 1
				}
			}
		}
		return false
	})
}
