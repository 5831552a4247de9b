//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/operatortest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// Client-side apply merges ports by number alone. docs/egress.md says what follows from that.
func TestEgressPortOverBothTCPAndUDP(t *testing.T) {
	t.Parallel()
	const tcpOnly, both = "[{port: 53}]", "[{port: 53}, {port: 53, protocol: UDP}]"
	for name, c := range map[string]struct {
		serverSide bool
		steps      []string
		want       string
	}{
		"server-side apply adds a protocol":    {true, []string{tcpOnly, both}, "TCP UDP"},
		"server-side apply removes a protocol": {true, []string{both, tcpOnly}, "TCP"},
		"client-side apply creates both":       {false, []string{both, both}, "TCP UDP"},
		"client-side apply cannot add one":     {false, []string{tcpOnly, both}, "TCP"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := harness.SharedCluster(t)
			namespace := cluster.NewNamespace(t)
			for _, ports := range c.steps {
				apply := cluster.KubectlCommand("apply", fmt.Sprint("--server-side=", c.serverSide), "-f", "-")
				apply.Stdin = gatewayIn(t, namespace, strings.Replace(plainGateway, "[{port: 443}]", ports, 1), "")
				apply.MustRun(t)
			}
			get := func(kind, path string) string {
				return cluster.Kubectl(t, "get", "-n", namespace, kind, "plain", "-o", "jsonpath={"+path+".ports[*].protocol}")
			}
			assert.Equal(t, c.want, get("service", ".spec"))
			assert.Equal(t, c.want, get("deployment", ".spec.template.spec.containers[0]"))
		})
	}
}

func TestEgressAppliesOverTheOperatorsGateway(t *testing.T) {
	t.Parallel()
	c := harness.SharedCluster(t)
	namespace := c.NewNamespace(t)
	for _, child := range operatortest.Reconcile(t, harness.ParseManifests(t, plainGateway)[0], nil).Children {
		child.SetNamespace(namespace)
		child.SetOwnerReferences(nil) // The parent is not in the cluster.
		require.NoError(t, c.Client.Create(t.Context(), child, client.FieldOwner(operatortest.Manager)))
	}
	c.Apply(t, gatewayIn(t, namespace, plainGateway, ""), "--force-conflicts")

	// The operator's hook stays beside the distroless image's until it is removed, as docs/egress.md says.
	distroless := c.KubectlCommand("apply", "--server-side", "--force-conflicts", "-f", "-")
	distroless.Stdin = gatewayIn(t, namespace, plainGateway, "envoyproxy/envoy:distroless-v1.40.2")
	assert.Contains(t, distroless.Run(t).Stderr, "may not specify more than 1 handler type")
	c.Kubectl(t, "patch", "deployment", "plain", "-n", namespace, "--type=json", "-p",
		`[{"op":"replace","path":"/spec/template/spec/containers/0/lifecycle/preStop","value":{"sleep":{"seconds":25}}}]`)
	distroless.MustRun(t)
}

// gatewayIn renders a parent's children alone.
func gatewayIn(t *testing.T, namespace, parent, image string) string {
	t.Helper()
	result := rendertest.Render(t, parent,
		fmt.Sprintf("statusWriter: {enabled: false}\negress: {namespace: %s, image: %q}", namespace, image))
	require.False(t, result.Failed, result.Messages)
	return result.Output
}
