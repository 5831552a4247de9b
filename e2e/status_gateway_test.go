//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
)

func TestStatusHijackStateTable(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	// Each row starts from the label that the row above has left.
	rows := []struct {
		hijack bool
		pods   int
		label  string
	}{
		{true, 0, "waiting-for-pods"},
		{false, 0, "false"},
		{true, 0, "waiting-for-pods"},
		{true, 1, "true"},
		{true, 0, "true"},
		{false, 0, "false"},
		{false, 2, "false"},
		{true, 2, "true"},
		{false, 2, "false"},
	}
	for i, row := range rows {
		g := testGateway{name: "table", hijack: row.hijack}
		what := fmt.Sprintf("row %d", i)
		rendered := renderSources(t, g.source())
		c.sync(t, rendered)
		c.setReadyPods(t, g.deployment(), row.pods)
		if row.pods > 0 {
			c.awaitReason(t, g.parent(), "Ready", parentHealthy)
		} else {
			c.awaitReason(t, g.parent(), "PodsNotReady", parentProgressing)
		}

		service, status := refreshed(t, c, g.service()), refreshed(t, c, g.parent()).Status
		require.Equal(t, row.label, service.Labels[api.HijackLabel], what)
		assert.Equal(t, row.label, status.HijackDNS, what)
		assert.Equal(t, service.Spec.ClusterIP, status.ClusterIP, what)
		assert.EqualValues(t, row.pods, status.ReadyReplicas, what)

		assert.Empty(t, c.sync(t, rendered), what)
		assert.Equal(t, service, refreshed(t, c, g.service()), what)
	}
	assert.Regexp(t, `table +table.example.com +10\.96\.\S+ +2 +false +True +Ready`,
		c.Kubectl(t, "get", "externalservice", "table"))
}

func TestStatusTakesOverTheOperatorsLabel(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	g := testGateway{name: "taken-over", hijack: true}
	c.sync(t, g.source())
	operator := client.WithFieldOwner(c.Client, "operator")
	apply := func(labels string) {
		require.NoError(t, operator.Patch(t.Context(), g.service(), client.RawPatch("application/apply-patch+yaml",
			fmt.Appendf(nil, `
apiVersion: v1
kind: Service
metadata:
  name: taken-over
  labels: {app: egress-gateway, egress.monzo.com/gateway: taken-over, %s}
  annotations: {egress.monzo.com/dns-name: taken-over.example.com}
spec:
  ports: [{port: 443}]`, labels))))
	}
	apply(`egress.monzo.com/hijack-dns: "true"`)
	harness.Eventually(t, func(collect *assert.CollectT) { assert.Contains(collect, c.rules(t), g.rule()) })
	assert.False(t, managedByWriter(refreshed(t, c, g.service())), "precast has not rendered it yet")
	assert.Empty(t, refreshed(t, c, g.parent()).Status.Conditions, "precast has not rendered it yet")

	c.sync(t, renderSources(t, g.source()))
	harness.WaitFor(t, "the writer to claim the label",
		func() bool { return managedByWriter(refreshed(t, c, g.service())) })
	c.awaitReason(t, g.parent(), "PodsNotReady", parentProgressing)

	apply("") // Its old manager lets go, which would delete a label that had no other.
	service := refreshed(t, c, g.service())
	assert.Equal(t, "true", service.Labels[api.HijackLabel])
	assert.Equal(t, "egress-gateway", service.Labels["app"], "the operator's CoreDNS plugin selects on it")
	assert.Equal(t, g.host(), service.Annotations[api.DNSNameAnnotation], "the operator's CoreDNS plugin reads it")
}

func managedByWriter(service *corev1.Service) bool {
	return slices.ContainsFunc(service.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == "precast-status"
	})
}

func TestStatusOlderClaimWins(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	// Creation times count in seconds, and a tie goes to the first name.
	older := testGateway{name: "claim-a", otherHost: "claimed.example.com", hijack: true}
	newer := testGateway{name: "claim-b", otherHost: "claimed.example.com", hijack: true}
	for _, g := range []testGateway{older, newer} {
		c.sync(t, renderSources(t, g.source()))
		c.setReadyPods(t, g.deployment(), 1)
	}
	c.awaitReason(t, older.parent(), "Ready", parentHealthy)
	assert.Contains(t, c.awaitReason(t, newer.parent(), "DNSNameTaken", parentStalled), "claim-a")
	assert.Contains(t, c.rules(t), older.rule())
	assert.NotContains(t, c.rules(t), newer.rule())

	older.hijack = false
	c.sync(t, renderSources(t, older.source()))
	c.awaitReason(t, newer.parent(), "Ready", parentHealthy)
	assert.Contains(t, c.rules(t), newer.rule())
	assert.NotContains(t, c.rules(t), older.rule())
}

func TestStatusLeavesABadNameOutOfTheRules(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	g := testGateway{name: "bad-name", hijack: true}
	c.sync(t, renderSources(t, g.source()))
	c.setReadyPods(t, g.deployment(), 1)
	c.awaitReason(t, g.parent(), "Ready", parentHealthy)

	edit := jsonMergePatch(`{"metadata": {"annotations": {%q: "bad name }"}}}`, api.DNSNameAnnotation)
	require.NoError(t, c.Client.Patch(t.Context(), g.service(), edit))
	c.awaitReason(t, g.parent(), "DNSNameInvalid", parentStalled)
	harness.Eventually(t, func(collect *assert.CollectT) { assert.NotContains(collect, c.rules(t), g.name) })
}

func TestStatusStallsAGatewayWhoseServiceLostAPort(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	g := testGateway{name: "resolver"}
	withPorts := func(ports string) string {
		return renderSources(t, "apiVersion: egress.monzo.com/v1\nkind: ExternalService\nmetadata: {name: resolver}\n"+
			"spec: {dnsName: resolver.example.com, ports: ["+ports+"]}\n")
	}
	applyClientSide := func(manifests string) {
		command := c.KubectlCommand("apply", "-f", "-")
		command.Stdin = manifests
		command.MustRun(t)
	}
	both := withPorts("{port: 53}, {port: 53, protocol: UDP}")
	applyClientSide(withPorts("{port: 53}"))
	applyClientSide(both)
	assert.Contains(t, c.awaitReason(t, g.parent(), "PortMissing", parentStalled), "no UDP port 53")

	c.Apply(t, both)
	c.setReadyPods(t, g.deployment(), 1)
	c.awaitReason(t, g.parent(), "Ready", parentHealthy)
}
