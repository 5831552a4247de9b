//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

func TestStatusWriterKeepsToItsOwnEntry(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	c.Apply(t, `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: coredns-custom},
data: {theirs.override: "log\n"}}`)
	g := testGateway{name: "own-entry", hijack: true}
	c.sync(t, renderSources(t, g.source()))
	c.setReadyPods(t, g.deployment(), 1)
	c.awaitReason(t, g.parent(), "Ready", parentHealthy)

	edit := jsonMergePatch(`{"data": {"precast.override": %q}}`, c.rules(t)+"# edited")
	require.NoError(t, c.Client.Patch(t.Context(), rulesConfigMap(), edit))
	harness.WaitFor(t, "the edit to be undone", func() bool { return !strings.Contains(c.rules(t), "edited") })
	assert.Equal(t, "log\n", refreshed(t, c, rulesConfigMap()).Data["theirs.override"])

	g.hijack = false
	c.sync(t, renderSources(t, g.source()))
	c.awaitReason(t, g.parent(), "Ready", parentHealthy)
	assert.NotContains(t, c.rules(t), g.rule(), "Ready means that the rule is gone")
}

// loadRulesThatCoreDNSMissed hands a real CoreDNS the rules while it starts, which
// it overlooks. The writer's second change, made sooner here, must have it load them.
func (l *lifecycle) loadRulesThatCoreDNSMissed(t *testing.T) {
	t.Helper()
	const outside, gateway = "192.0.2.1", "192.0.2.2"
	g, port := l.gateways[0], harness.FreePort(t)
	dir := harness.WriteFiles(t, map[string]string{"precast.override": "# no rules yet\n", "Corefile": fmt.Sprintf(`.:%d {
	bind 127.0.0.1
	reload 2s 1s
	hosts pause {
		%s %s
		%s %s.egress-operator-system.svc.cluster.local
	}
	import *.override
}`, port, outside, g.host(), gateway, g.name)})
	replace := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "next"), []byte(text), 0o644))
		require.NoError(t, os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, name)))
	}

	// CoreDNS waits on this pipe after it has loaded its config, as in a cluster it waits for the API server.
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "pause"), 0o600))
	coreDNS := harness.Command{Args: []string{"coredns", "-conf", filepath.Join(dir, "Corefile")}, Dir: dir}.Start(t)
	var pause *os.File
	coreDNS.WaitUntil(t, "CoreDNS to open the pipe", func() bool {
		pause, _ = os.OpenFile(filepath.Join(dir, "pause"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return pause != nil
	})
	first := l.rules(t)
	require.Contains(t, first, " # until ")
	replace("precast.override", first)
	replace("pause", "")
	require.NoError(t, pause.Close())

	coreDNS.WaitUntil(t, "an answer", func() bool { return askDNS(t, port, g.host()) != "" })
	time.Sleep(4 * time.Second) // It looks for a change at least once.
	require.Equal(t, outside, askDNS(t, port, g.host()), "if CoreDNS no longer misses a change, one is enough")

	rules, _, _ := strings.Cut(first, " # until ")
	soon := rules + " # until " + time.Now().Add(3*time.Second).UTC().Format(time.RFC3339) + "\n"
	hasten := jsonMergePatch(`{"data": {"precast.override": %q}}`, soon)
	require.NoError(t, l.Client.Patch(t.Context(), rulesConfigMap(), hasten))
	harness.WaitFor(t, "the second change", func() bool { return !strings.Contains(l.rules(t), " # until ") })
	replace("precast.override", l.rules(t))
	coreDNS.WaitUntil(t, "the rule to be loaded", func() bool { return askDNS(t, port, g.host()) == gateway })
}

// askDNS returns what the DNS server on a port of loopback answers for a host, or "".
func askDNS(t *testing.T, port int, host string) string {
	t.Helper()
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, harness.Loopback(port))
	}}
	addresses, err := resolver.LookupIP(t.Context(), "ip4", host+".")
	if err != nil {
		return ""
	}
	return addresses[0].String()
}

func TestStatusCoreDNSPatchMountsTheRules(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	c.Kubectl(t, "-n", "kube-system", "create", "deployment", "coredns", "--image", "coredns")
	c.Kubectl(t, "-n", "kube-system", "patch", "deployment", "coredns", "--patch-file",
		harness.RepoPath("deploy/coredns/kubeadm-patch.yaml"))
	assert.Equal(t, "coredns-custom /etc/coredns/custom",
		c.Kubectl(t, "-n", "kube-system", "get", "deployment", "coredns", "--output",
			"jsonpath={.spec.template.spec.volumes[*].configMap.name} "+
				"{.spec.template.spec.containers[*].volumeMounts[*].mountPath}"))
}
