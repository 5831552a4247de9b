//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

// outsideAddress stands for what the Internet's DNS would answer.
const outsideAddress = "192.0.2.1"

func TestStatusRulesSteerCoreDNS(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	c.Apply(t, `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: coredns-custom}, data: {theirs.override: "log\n"}}`)
	early, late := testGateway{name: "dns-early", hijack: true}, testGateway{name: "dns-late", hijack: true}
	c.sync(t, renderSources(t, early.source(), late.source()))
	dns := c.startCoreDNS(t, early.host(), late.host(), "sub."+late.host())
	c.awaitReason(t, late.parent(), "PodsNotReady", parentProgressing)

	c.setReadyPods(t, early.deployment(), 1)
	dns.awaitAnswer(t, early.host(), refreshed(t, c, early.service()).Spec.ClusterIP)
	assert.Equal(t, outsideAddress, dns.lookUp(t, late.host()), "not before a pod is ready")

	c.setReadyPods(t, late.deployment(), 1)
	dns.awaitAnswer(t, late.host(), refreshed(t, c, late.service()).Spec.ClusterIP)
	assert.Equal(t, outsideAddress, dns.lookUp(t, "sub."+late.host()), "only the exact name")

	late.hijack = false
	c.sync(t, renderSources(t, late.source()))
	c.awaitReason(t, late.parent(), "Ready", parentHealthy)
	assert.NotContains(t, c.rules(t), late.rule(), "Ready means that the rule is gone")
	dns.awaitAnswer(t, late.host(), outsideAddress)

	require.NoError(t, c.Client.Patch(t.Context(), rulesConfigMap(), jsonMergePatch(`{"data": {"precast.override": "# edited"}}`)))
	harness.Eventually(t, func(collect *assert.CollectT) { assert.Contains(collect, c.rules(t), early.rule()) })
	assert.Equal(t, "log\n", refreshed(t, c, rulesConfigMap()).Data["theirs.override"])
}

// clusterDNS is a real CoreDNS that imports coredns-custom, as that of k3s does.
type clusterDNS struct {
	*harness.Process
	cluster      writerCluster
	dir, address string
}

func (c writerCluster) startCoreDNS(t *testing.T, outsideHosts ...string) clusterDNS {
	t.Helper()
	port, hosts := harness.FreePort(t), ""
	for _, host := range outsideHosts {
		hosts += outsideAddress + " " + host + "\n"
	}
	dir := harness.WriteFiles(t, map[string]string{"hosts": hosts, "Corefile": fmt.Sprintf(`.:%d {
	bind 127.0.0.1
	errors
	reload 2s 1s
	hosts hosts example.com
	kubernetes cluster.local {
		kubeconfig %s e2e
		noendpoints
	}
	import *.override
}`, port, c.Kubeconfig)})
	coreDNS := harness.Command{Args: []string{"coredns", "-conf", filepath.Join(dir, "Corefile")}, Dir: dir}.Start(t)
	return clusterDNS{coreDNS, c, dir, harness.Loopback(port)}
}

// awaitAnswer also plays the kubelet, which copies the ConfigMap into CoreDNS's pod.
func (d clusterDNS) awaitAnswer(t *testing.T, host, address string) {
	t.Helper()
	d.WaitUntil(t, host+" to resolve to "+address, func() bool {
		for name, content := range refreshed(t, d.cluster, rulesConfigMap()).Data {
			next := filepath.Join(d.dir, "next")
			require.NoError(t, os.WriteFile(next, []byte(content), 0o644))
			require.NoError(t, os.Rename(next, filepath.Join(d.dir, name)))
		}
		return d.lookUp(t, host) == address
	})
}

// lookUp returns a host's address, or else the error's text.
func (d clusterDNS) lookUp(t *testing.T, host string) string {
	t.Helper()
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, d.address)
	}}
	addresses, err := resolver.LookupIP(t.Context(), "ip4", host+".")
	if err != nil {
		return err.Error()
	}
	return addresses[0].String()
}

func TestStatusCoreDNSPatchMountsTheRules(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	c.Kubectl(t, "-n", "kube-system", "create", "deployment", "coredns", "--image", "coredns")
	c.Kubectl(t, "-n", "kube-system", "patch", "deployment", "coredns", "--patch-file", harness.RepoPath("deploy/coredns/kubeadm-patch.yaml"))
	assert.Equal(t, "coredns-custom /etc/coredns/custom", c.Kubectl(t, "-n", "kube-system", "get", "deployment", "coredns", "--output",
		"jsonpath={.spec.template.spec.volumes[*].configMap.name} {.spec.template.spec.containers[*].volumeMounts[*].mountPath}"))
}
