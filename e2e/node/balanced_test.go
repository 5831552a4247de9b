//go:build e2e

package node

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/e2e/harness"
)

// balancerImage has Debian's Onionbalance, as the image of release/onionbalance has.
const balancerImage = "onionbalance:local"

// copyPython adds Debian's Python packages, and the libraries that they load, to the folder $1.
const copyPython = `set -eu
mkdir -p "$1/usr/bin" "$1/usr/lib"
mv "$1/bin/python3" "$1/usr/bin"
cp -a /usr/lib/python3* "$1/usr/lib"
for module in /usr/lib/*/ossl-modules/*; do install -D "$module" "$1$module"; done
find /usr/lib/python3* -name '*.so' -exec ldd {} + | grep -o '=> /[^ ]*' | cut -c 4- | sort -u |
  xargs -I {} install -D {} "$1{}"`

var sharedBalancerImage harness.Shared[struct{}]

func importBalancerImage(tb testing.TB) {
	tb.Helper()
	sharedBalancerImage.Get(tb, func(tb testing.TB) struct{} {
		tb.Helper()
		root := newRoot(tb, "/usr/bin/python3")
		harness.MustRun(tb, "sh", "-c", copyPython, "sh", root)
		importImage(tb, balancerImage, root, "{}")
		return struct{}{}
	})
}

// shop returns a balanced service whose backends' torrc ends with a line.
func shop(namespace, join, line string) string {
	return fmt.Sprintf(`apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionBalancedService
metadata: {name: shop, namespace: %s, annotations: {precast.dev/overlap-seconds: "40"}}
spec:
  backends: 2
  balancerTemplate: {extraConfig: %q}
  template:
    spec:
      rules: [{port: {number: 80}, backend: {service: {name: web, port: {number: 8080}}}}]
      extraConfig: %q
      template: {spec: {containers: [{name: tor, livenessProbe: {periodSeconds: 5}}]}}
`, namespace, join, join+line)
}

// whoAsksApp serves the IP address of whoever asks, which tells one backend's pod from another.
func whoAsksApp(namespace string) string {
	const script = `mkdir /tmp/cgi-bin && cd /tmp && printf '#!/bin/sh\necho\necho $REMOTE_ADDR' >cgi-bin/index.cgi && ` +
		"chmod +x cgi-bin/index.cgi && exec httpd -f -p 0.0.0.0:8080"
	_, service, _ := strings.Cut(webApp(namespace, "web", ""), "---\n")
	return busybox(namespace, "web", script, nil) + "---\n" + service
}

// visitor fetches through one tor that is never restarted, so it keeps what it knows of the service.
type visitor struct{ proxy, address string }

const visitorsTor = `apiVersion: tor.k8s.torproject.org/v1alpha2
kind: Tor
metadata: {name: visitor, namespace: %s}
spec:
  control: {enable: true, secretRef: [{name: operators, key: alice}]}
  config: %q
  # If a pod stops during a rendezvous, tor waits about three times this long before it tries again.
  extraArgs: [--LearnCircuitBuildTimeout, "0", --CircuitBuildTimeout, "10"]
`

// visit returns the IP address of the backend's pod. Each visit has new circuits, and so picks a backend anew.
func (v visitor) visit() (string, error) {
	time.Sleep(time.Second)
	proxy := &url.URL{Scheme: "socks5", Host: v.proxy + ":9050", User: url.UserPassword(rand.Text(), "x")}
	web := http.Client{
		Timeout:   2 * time.Minute,
		Transport: &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true},
	}
	response, err := web.Get("http://" + v.address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	return strings.TrimSpace(string(page)), err
}

// forget makes tor look the service up again.
func (v visitor) forget(t *testing.T) {
	t.Helper()
	control, err := net.Dial("tcp", v.proxy+":9051")
	require.NoError(t, err)
	defer control.Close()
	fmt.Fprint(control, "AUTHENTICATE \"password\"\r\nSIGNAL NEWNYM\r\nQUIT\r\n")
	reply, _ := io.ReadAll(control)
	require.Contains(t, string(reply), "250 OK\r\n250 OK")
}

// requireEachServes waits until each pod has served a page.
func (v visitor) requireEachServes(t *testing.T, pods []corev1.Pod) {
	t.Helper()
	require.Len(t, pods, 2)
	harness.WaitFor(t, "both backends to serve", func() bool {
		v.forget(t)
		served := map[string]bool{}
		for range 8 {
			if ip, err := v.visit(); err == nil {
				served[ip] = true
			}
		}
		return served[pods[0].Status.PodIP] && served[pods[1].Status.PodIP]
	})
}

// requirePagesOutlive visits until some time after the old pods are gone. Each of those may cut
// the one connection that is open when it stops. No other visit may fail, nor two in a row.
func (v visitor) requirePagesOutlive(t *testing.T, old []corev1.Pod, current func() []corev1.Pod) {
	t.Helper()
	isOld := func(pod corev1.Pod) bool {
		i := slices.IndexFunc(old, func(o corev1.Pod) bool { return o.UID == pod.UID })
		if i >= 0 {
			require.LessOrEqual(t, restarts(pod), restarts(old[i]), "%s was restarted, not replaced", pod.Name)
		}
		return i >= 0
	}
	var visits, cut int
	var slowest time.Duration
	for afterwards, deadline := 0, time.Now().Add(2*harness.Patience); afterwards < 10; visits++ {
		require.True(t, time.Now().Before(deadline), "the old pods stay")
		if !slices.ContainsFunc(current(), isOld) {
			afterwards++
		}
		began := time.Now()
		if _, err := v.visit(); err != nil {
			t.Log(err)
			cut++
			require.LessOrEqual(t, cut, len(old), err)
			_, err = v.visit()
			require.NoError(t, err, "after %d visits", visits)
		}
		slowest = max(slowest, time.Since(began))
	}
	t.Logf("%d pods stopped: %d visits, %d cut, the slowest in %s", len(old), visits, cut, slowest.Round(time.Second))
}

func restarts(pod corev1.Pod) int32 { return pod.Status.ContainerStatuses[0].RestartCount }

func TestABalancedServiceServesThroughEveryChange(t *testing.T) {
	n, namespace := start(t)
	importBalancerImage(t)
	join := torNetwork(t).Join
	keys, address := plainKeys(t, namespace, "shop", "--backends", "2")
	apply := func(line string) {
		n.Apply(t, render(t, torKindsSettings, keys, shop(namespace, join, line), whoAsksApp(namespace),
			passwordSecret(namespace, "password"), fmt.Sprintf(visitorsTor, namespace, join)))
	}
	backends := func() []corev1.Pod {
		return append(n.pods(t, namespace, map[string]string{"controller": "shop-tor-obb-1"}),
			n.pods(t, namespace, map[string]string{"controller": "shop-tor-obb-2"})...)
	}
	apply("")
	n.waitUntilReady(t, namespace, "tor/visitor")
	n.waitUntilReady(t, namespace, "onionbalancedservice/shop")
	var live onionv1alpha2.OnionBalancedService
	require.NoError(t, n.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "shop"}, &live))
	assert.Equal(t, address, live.Status.Hostname)
	assert.EqualValues(t, 2, live.Status.ReadyBackends)
	v := visitor{
		n.Kubectl(t, "get", "-n", namespace, "service/visitor-tor-svc", "-o", "jsonpath={.spec.clusterIP}"),
		address,
	}
	old := backends()
	v.requireEachServes(t, old)

	apply("HiddenServiceMaxStreams 100")
	v.requirePagesOutlive(t, old, backends)
	v.requireEachServes(t, backends())

	deleted := backends()[:1]
	require.NoError(t, n.Client.Delete(t.Context(), &deleted[0]))
	v.requirePagesOutlive(t, deleted, backends)
}

func TestAFrontWithTheWrongKeyDoesNotStart(t *testing.T) {
	n, namespace := start(t)
	importBalancerImage(t)
	keys, pinned := plainKeys(t, namespace, "shop", "--backends", "2")
	wrongKey, other := plainKeys(t, namespace, "shop")
	var front []string
	for document := range strings.SplitSeq(render(t, torKindsSettings, keys, shop(namespace, "DisableNetwork 1\n", "")),
		"\n---\n") {
		if strings.Contains(document, "precast.dev/owner: OnionBalancedService/shop") {
			front = append(front, document)
		}
	}
	n.Apply(t, strings.Join(append(front, wrongKey), "\n---\n"))
	n.requireStopped(t, namespace, "shop", "not starting Onionbalance: the key is for "+other+", but "+pinned+" is pinned")
}
