//go:build e2e

package node

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
)

// These images have all that an onion pod may need besides [torImage]'s BusyBox: dash
// and coreutils, with getent as in the default image, and without any resolver.
const (
	debianImage    = "tor-debian:local"
	coreutilsImage = "tor-coreutils:local"
)

var sharedOnionImages harness.Shared[bool]

func importOnionImages(tb testing.TB) bool {
	tb.Helper()
	const programs = "tor dash basename cat cp cut expr head mkdir rm seq sha256sum sleep tr wc"
	for image, more := range map[string]string{debianImage: " getent", coreutilsImage: ""} {
		bin := filepath.Join(newRoot(tb, strings.Fields(programs+more)...), "bin")
		harness.MustRun(tb, "find", bin, "(", "-type", "l", "-o", "-name", "busybox", ")", "-delete")
		require.NoError(tb, os.Symlink("dash", filepath.Join(bin, "sh")))
		importImage(tb, image, filepath.Dir(bin), "{}")
	}
	return true
}

// onionSite is an OnionService on the node. Its tor has no network until [onionSite.join].
type onionSite struct {
	*node
	t *testing.T

	namespace, name string
	// key is its Secret, as keygen printed it.
	key, address string

	image, torrc string
	// backends are the service fields of its rules, for the ports from 80 on.
	backends []string
	clients  []string
	// spec has further lines of the spec, and pod further fields of the template's.
	spec, pod string
}

func newOnionSite(t *testing.T, n *node, namespace, name string) *onionSite {
	t.Helper()
	sharedOnionImages.Get(t, importOnionImages)
	s := &onionSite{node: n, t: t, namespace: namespace, name: name}
	s.image, s.torrc, s.backends = debianImage, "DisableNetwork 1\n", []string{"name: blog"}
	s.key, s.address = s.newKey()
	return s
}

// startBlog returns a site on the private Tor network, whose backend answers "blog".
func startBlog(t *testing.T) *onionSite {
	t.Helper()
	n, namespace := start(t)
	n.Apply(t, webApp(namespace, "blog", "blog"))
	return newOnionSite(t, n, namespace, "site").join()
}

func (s *onionSite) join() *onionSite {
	s.torrc = torNetwork(s.t).Join
	return s
}

func (s *onionSite) newKey() (secret, address string) {
	secret = harness.MustRun(s.t, harness.PrecastBinary(s.t), "keygen", "-o-", s.name, "-n", s.namespace, "--plain")
	return secret, harness.ParseManifests(s.t, secret)[0].GetAnnotations()[api.OnionAddressAnnotation]
}

// newClientKey returns a client's Secret and its private line.
func (s *onionSite) newClientKey(name string) (secret, privateLine string) {
	keygen := harness.Command{Dir: s.t.TempDir(), Args: []string{
		harness.PrecastBinary(s.t), "keygen", "-o-", "--client", name, "-n", s.namespace, "--address", s.address,
	}}
	secret = keygen.MustRun(s.t)
	line, err := os.ReadFile(filepath.Join(keygen.Dir, name+".auth_private"))
	require.NoError(s.t, err)
	return secret, string(line)
}

// secret returns a Secret with one entry.
func (s *onionSite) secret(name, entry, value string) string {
	data, err := json.Marshal(map[string][]byte{entry: []byte(value)})
	require.NoError(s.t, err)
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s, namespace: %s}\ndata: %s\n",
		name, s.namespace, data)
}

// render renders the site beside further documents.
func (s *onionSite) render(documents ...string) string {
	text := fmt.Sprintf(`apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: %s, namespace: %s, annotations: {precast.dev/onion-address: %s, precast.dev/private: "%t"}}
spec:
  extraConfig: %q
  template: {spec: {containers: [{name: tor, readinessProbe: {periodSeconds: 4}}], %s}}
  %s
  rules:
`, s.name, s.namespace, s.address, len(s.clients) > 0, s.torrc, s.pod, s.spec)
	for i, backend := range s.backends {
		text += fmt.Sprintf("  - {port: {number: %d}, backend: {service: {%s, port: {number: 8080}}}}\n", 80+i, backend)
	}
	if len(s.clients) > 0 {
		text += "  authorizedClients: [{name: " + strings.Join(s.clients, "}, {name: ") + "}]\n"
	}
	return render(s.t, "onion: {image: '"+s.image+"'}", append(documents, text)...)
}

// deploy renders the site with its key and further documents, and applies the result.
func (s *onionSite) deploy(documents ...string) { s.Apply(s.t, s.render(append(documents, s.key)...)) }

func (s *onionSite) kubectl(args ...string) string {
	return s.Kubectl(s.t, append([]string{"-n", s.namespace}, args...)...)
}

func (s *onionSite) deployment() string { return s.name + api.OnionDeploymentSuffix }

// tor returns the state of the container, which is empty while there is not exactly one pod.
func (s *onionSite) tor() corev1.ContainerStatus {
	pods := s.pods(s.t, s.namespace, map[string]string{"controller": s.name})
	if len(pods) != 1 || len(pods[0].Status.ContainerStatuses) == 0 {
		return corev1.ContainerStatus{}
	}
	return pods[0].Status.ContainerStatuses[0]
}

// waitFor polls the container's state, slowly, since many tests do so at once.
func (s *onionSite) waitFor(what string, done func(corev1.ContainerStatus) bool) {
	s.t.Helper()
	harness.WaitFor(s.t, s.name+" "+what, func() bool {
		time.Sleep(time.Second)
		return done(s.tor())
	})
}

func (s *onionSite) log() string {
	return s.KubectlCommand("logs", "-n", s.namespace, "deployment/"+s.deployment()).Run(s.t).Stdout
}

// waitForTor waits until the start script has become tor, and returns the log.
func (s *onionSite) waitForTor() (log string) {
	s.t.Helper()
	s.waitFor("to start tor", func(c corev1.ContainerStatus) bool {
		if c.State.Running != nil {
			log = s.log()
		}
		return strings.Contains(log, "Bootstrapped 0%")
	})
	return log
}

// waitForRestart waits until the container has started again since it had that state.
func (s *onionSite) waitForRestart(before corev1.ContainerStatus) {
	s.t.Helper()
	s.waitFor("to restart", func(c corev1.ContainerStatus) bool { return c.RestartCount > before.RestartCount })
}

// requireRefusal waits until the start script has refused, with a termination message that holds text.
func (s *onionSite) requireRefusal(text string) {
	s.t.Helper()
	s.waitFor(fmt.Sprintf("to stop with %q", text), func(c corev1.ContainerStatus) bool {
		last := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
		return last != nil && last.ExitCode == 1 && strings.Contains(last.Message, text) &&
			!strings.Contains(last.Message, "Bootstrapped")
	})
}
