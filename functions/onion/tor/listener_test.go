package tor_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/testing/oniontest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

func TestTorsTorrc(t *testing.T) {
	t.Parallel()
	const socks = "SocksPort 0.0.0.0:9050\nSocksPort [::]:9050\n"
	for spec, want := range map[string]string{
		"{}":                               socks,
		"client: {socks: {enable: false}}": "SocksPort 0\n",
		"client: {socks: {port: 1080, address: ['[::1]', '::1'], flags: ['IsolateDestAddr,NoIPv6Traffic']}}": "" +
			"SocksPort [::1]:1080 IsolateDestAddr NoIPv6Traffic\n",
		"client: {socks: {policy: [accept 0.0.0.0/0, 'accept ::/0']}}": socks,
		"client: {socks: {policy: [accept 10.0.0.0/8]}}":               socks + "SocksPolicy accept 10.0.0.0/8,reject *\n",
		"client: {socks: {policy: ['reject fd00::/8, reject private']}}": socks +
			"SocksPolicy reject [fd00::]/8,reject private:*\n",
		"client: {socks: {policy: ['reject6 *', 'accept *:*']}}": socks + "SocksPolicy reject *6,accept *\n",
		"client: {httptunnel: {enable: true, address: [0.0.0.0], policy: [reject 10.1.2.3]}}": "" +
			"SocksPort 0\nHTTPTunnelPort 0.0.0.0:8080\nSocksPolicy reject 10.1.2.3\n",
		"{client: {socks: {enable: false}}, config: SocksPort unix:/run/tor/socks}": "SocksPort unix:/run/tor/socks\n",
		"metrics: {enable: true}":                       "MetricsPortPolicy accept *\nMetricsPort 0.0.0.0:9035\n" + socks,
		"{server: {enable: true}, config: ORPort 9999}": "SocksPort 0\nORPort 9999\n",
		`{config: 'Nickname \', configMapKeyRef: [{name: a, key: b}]}`: socks +
			"Nickname \\\n\n%include /etc/precast/includes\n",
	} {
		result := oniontest.RenderWeb(t, oniontest.SiteTor(spec))
		require.False(t, result.Failed, result.Messages)
		assert.Equal(t, "DataDirectory /var/lib/tor/data\nLog notice stdout\n"+want, withoutTuning(t, result), spec)
	}
}

// withoutTuning returns the torrc without the line that follows from the memory limit.
func withoutTuning(t *testing.T, result rendertest.Result) (torrc string) {
	t.Helper()
	for line := range strings.Lines(oniontest.ConfigOf(t, result)["torrc"]) {
		if !strings.HasPrefix(line, "MaxMemInQueues ") {
			torrc += line
		}
	}
	return torrc
}

func TestAnOpenProxyIsANoteEvenWhenStrict(t *testing.T) {
	t.Parallel()
	result := rendertest.Render(t, oniontest.SiteTor(), oniontest.WithBalancer+"\nstrict: true")
	oniontest.AssertOnly(t, result, "note", "spec.client.socks: every pod in the cluster may use this proxy")
	assert.False(t, result.Failed)
	for _, spec := range []string{
		"client: {socks: {policy: ['accept *']}}", "client: {socks: {address: [127.0.0.1]}}", "config: SocksPolicy reject *",
	} {
		assert.Empty(t, oniontest.RenderWeb(t, oniontest.SiteTor(spec)).Messages, spec)
	}
}

func TestTorsPortsReachItsServices(t *testing.T) {
	t.Parallel()
	result := oniontest.RenderWeb(t,
		oniontest.SiteTor("client: {dns: {enable: true}}", "metrics: {enable: true, port: 9100}", "replicas: 0"))
	ports := func(name string) (described []string) {
		for _, port := range rendertest.Get[corev1.Service](t, result, "Service", name).Spec.Ports {
			described = append(described, fmt.Sprintf("%s %d>%s/%s", port.Name, port.Port, &port.TargetPort, port.Protocol))
		}
		return described
	}
	assert.Equal(t, []string{"metrics 9100>9100/TCP", "dns 53>53/UDP"}, ports("site-tor-svc"))
	assert.Equal(t, []string{"metrics 9035>9100/TCP"}, ports("site-tor-metrics-svc"))
	assert.Equal(t, []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "53"}},
		oniontest.PodOf(t, result).SecurityContext.Sysctls)
	assert.Equal(t, new(int32(0)), oniontest.DeploymentOf(t, result).Spec.Replicas)

	result = oniontest.RenderWeb(t, oniontest.SiteTor("client: {socks: {enable: false}}"))
	assert.Nil(t, result.Find("Service", "site-tor-svc"), "a Service needs a port")
	assert.Nil(t, oniontest.DeploymentOf(t, result).Spec.Replicas, "an autoscaler may own the number")
}
