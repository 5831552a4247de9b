//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/e2e/harness"
)

func goldenFile(tb testing.TB, path string) string {
	tb.Helper()
	text, err := os.ReadFile(harness.RepoPath("testdata", path))
	require.NoError(tb, err)
	return string(text)
}

func TestTorKindsGetAStatus(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	namespace := c.NewNamespace(t)
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }
	pods := func(parent string) *appsv1.Deployment {
		return &appsv1.Deployment{ObjectMeta: named(parent + "-tor-daemon")}
	}
	output := strings.NewReplacer("namespace: shop", "namespace: "+namespace, "namespace: crawl", "namespace: "+namespace).
		Replace(goldenFile(t, "tor/every-port/expected.yaml") + "---\n" +
			goldenFile(t, "balanced/two-backends/expected.yaml"))
	c.RequireRestrictedPods(t, output)

	c.Kubectl(t, "apply", "--server-side", "-f", harness.RepoPath("e2e/testdata/servicemonitor-crd.yaml"))
	c.WaitForCRDs(t)
	c.Apply(t, output)
	c.awaitReason(t, &onionv1alpha2.OnionService{ObjectMeta: named("shop-tor-obb-1")}, "PodsNotReady", parentProgressing)
	proxy := &onionv1alpha2.Tor{ObjectMeta: named("proxy")}
	shop := &onionv1alpha2.OnionBalancedService{ObjectMeta: named("shop")}
	c.awaitReason(t, proxy, "PodsNotReady", parentProgressing)
	c.setReadyPods(t, pods("proxy"), 2)
	c.awaitReason(t, proxy, "Ready", parentHealthy)

	c.setReadyPods(t, pods("shop"), 1)
	c.setReadyPods(t, pods("shop-tor-obb-1"), 1)
	harness.WaitFor(t, "one ready backend", func() bool { return refreshed(t, c, shop).Status.ReadyBackends == 1 })
	assert.Contains(t, c.awaitReason(t, shop, "PodsNotReady", parentProgressing), "OnionService shop-tor-obb-2: ")
	c.setReadyPods(t, pods("shop-tor-obb-2"), 1)
	c.awaitReason(t, shop, "Ready", parentHealthy)

	status := refreshed(t, c, shop).Status
	assert.Equal(t, shop.Annotations["precast.dev/onion-address"], status.Hostname)
	assert.Equal(t, strings.ReplaceAll(shop.Annotations["precast.dev/backend-addresses"], " ", ""),
		status.Backends["shop-tor-obb-1"].Hostname+","+status.Backends["shop-tor-obb-2"].Hostname)
	assert.EqualValues(t, 2, status.ReadyBackends)
}

func TestTorKindsLoweringBackendsPrunesUnderKpt(t *testing.T) {
	t.Parallel()
	keygen := []string{harness.PrecastBinary(t), "keygen", "-o-", "shop", "-n", "shop", "--plain", "--backends", "2"}
	service, _, _ := strings.Cut(goldenFile(t, "balanced/two-backends/input.yaml"), "---\n")
	pkg := folder(harness.WriteFiles(t, map[string]string{
		"Kptfile":      copyExample(t, "kpt").read(t, "Kptfile"),
		"precast.yaml": goldenFile(t, "balanced/two-backends/precast.yaml") + "metadata: {name: precast}\n",
		"keys.yaml":    harness.MustRun(t, keygen...),
		"web.yaml":     service,
		"shop.yaml": `apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionBalancedService
metadata: {name: shop, namespace: shop}
spec:
  backends: 2
  template: {spec: {rules: [{port: {number: 80}, backend: {service: {name: web, port: {name: http}}}}]}}
`,
	}))
	kptRender(t, pkg).MustRun(t)
	first := pkg.files(t)
	files := childrenFiles(t, pkg)
	require.Equal(t, []string{
		"onionbalancedservice_shop.precast.yaml",
		"onionservice_shop-tor-obb-1.precast.yaml", "onionservice_shop-tor-obb-2.precast.yaml",
	}, files)
	kptRender(t, pkg).MustRun(t)
	assert.Equal(t, first, pkg.files(t), "a second render changed the package")

	pkg.edit(t, "shop.yaml", "backends: 2", "backends: 1")
	kptRender(t, pkg).MustRun(t)
	assert.Equal(t, files[:2], childrenFiles(t, pkg))
	assert.NotContains(t, pkg.read(t, files[0]), "obb-2")
	assert.Equal(t, first["keys.yaml"], pkg.read(t, "keys.yaml"))

	require.NoError(t, os.Remove(pkg.path("shop.yaml")))
	kptRender(t, pkg).MustRun(t)
	assert.Empty(t, childrenFiles(t, pkg))
	assert.Equal(t, first["keys.yaml"], pkg.read(t, "keys.yaml"))
}

// torWith returns the command that runs tor with the torrc of a Tor that has this client block.
func torWith(tb testing.TB, client string) harness.Command {
	tb.Helper()
	dir := harness.WriteFiles(tb, map[string]string{
		"tor.yaml": "{apiVersion: tor.k8s.torproject.org/v1alpha2, kind: Tor, metadata: {name: a}, spec: {client: " +
			client + "}}",
	})
	output := renderCommand(tb, folder(dir), "tor.yaml").MustRun(tb)
	return harness.Command{
		Args:  []string{"tor", "--defaults-torrc", os.DevNull, "-f", "-", "--DataDirectory", filepath.Join(dir, "data")},
		Stdin: harness.ObjectsOfKind[corev1.ConfigMap](tb, output, "ConfigMap")[0].Data["torrc"],
	}
}

func TestTorKindsFlagsAndRulesAreOnesThatTorKnows(t *testing.T) {
	t.Parallel()
	verify := torWith(t, `{socks: {
  flags: [IsolateClientAddr, NoIsolateClientProtocol, IsolateDestAddr, isolatedestports, IsolateSOCKSAuth,
    SessionGroup=2, KeepAliveIsolateSOCKSAuth, PreferSOCKSNoAuth, NoIPv4Traffic, IPv6Traffic, PreferIPv6,
    NoPreferIPv6Automap, DNSRequest, OnionTraffic, NoOnionTrafficOnly, ExtendedErrors, CacheIPv4DNS, CacheIPv6DNS,
    NoCacheDNS, UseIPv4Cache, UseIPv6Cache, NoUseDNSCache],
  policy: ['reject fd00::1', 'accept6 [fd00::]/8', 'reject6 *', 'accept private', 'reject *4',
    'accept 10.0.0.0/8:*']}}`)
	verify.Args = append(verify.Args, "--verify-config")
	assert.NotRegexp(t, `(?i)unrecognized|malformed`, verify.MustRun(t))
}

func TestTorKindsPolicyRejectsWhomItDoesNotAccept(t *testing.T) {
	t.Parallel()
	port := harness.FreePort(t)
	tor := torWith(t, fmt.Sprintf("{socks: {port: %d, policy: [accept 127.0.0.2]}}", port)).Start(t)
	greet := func(from string) string {
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
		connection, err := dialer.Dial("tcp", harness.Loopback(port))
		require.NoError(t, err)
		defer connection.Close()
		require.NoError(t, connection.SetDeadline(time.Now().Add(harness.Patience)))
		_, _ = connection.Write([]byte("\x05\x01\x00"))
		reply, _ := io.ReadAll(io.LimitReader(connection, 2))
		return string(reply)
	}
	tor.WaitUntil(t, "the SOCKS port", func() bool { return harness.Listening(harness.Loopback(port)) })
	assert.Equal(t, "\x05\x00", greet("127.0.0.2"))
	assert.Empty(t, greet("127.0.0.3"))
}
