//go:build e2e

package node

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
)

const gatewayNamespace = api.DefaultGatewayNamespace

// gateway is an ExternalService that leads to port 80 of NAME.example.com.
type gateway struct {
	name        string
	hijack      bool
	annotations string // as in a YAML flow mapping
	settings    string
}

func (g gateway) host() string { return g.name + ".example.com" }

func (g gateway) label() map[string]string {
	return map[string]string{api.AllowedLabelPrefix + g.name: "true"}
}

func (n *node) applyGateway(t *testing.T, g gateway) {
	t.Helper()
	n.Apply(t, render(t, g.settings, fmt.Sprintf(`apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: %s, annotations: {%s}}
spec: {dnsName: %s, hijackDns: %t, minReplicas: 1, ports: [{port: 80}]}`, g.name, g.annotations, g.host(), g.hijack)))
}

func (n *node) clusterIP(t *testing.T, namespace, service string) string {
	t.Helper()
	return n.Kubectl(t, "get", "-n", namespace, "service/"+service, "-o", "jsonpath={.spec.clusterIP}")
}

var connectingTo = regexp.MustCompile(`\(([0-9.]+):1\)`)

// resolve returns the address that a program in a Deployment's pod gets for host, or "".
func (n *node) resolve(t *testing.T, namespace, deployment, host string) string {
	t.Helper()
	// wget asks libc, as most programs do, and names the address. Nothing listens on port 1.
	match := connectingTo.FindStringSubmatch(n.exec(t, namespace, deployment, "timeout 2 wget http://"+host+":1/").Stderr)
	if match == nil {
		return ""
	}
	return match[1]
}

func (n *node) waitToResolve(t *testing.T, namespace, deployment, host, address string) {
	t.Helper()
	harness.WaitFor(t, fmt.Sprintf("%s to resolve %s to %s", deployment, host, address), func() bool {
		return n.resolve(t, namespace, deployment, host) == address
	})
}

func TestAGatewayAdmitsOnlyAllowedNamespaces(t *testing.T) {
	n, shop := start(t)
	blog := n.NewNamespace(t)
	t.Cleanup(func() { n.Kubectl(t, "delete", "namespace", blog, "--wait=false") })
	g := gateway{name: "ledger", annotations: api.AllowedNamespacesAnnotation + ": 'billing, " + shop + "'"}
	startOutsideHost(t, g.host(), 80, "balance")
	n.applyGateway(t, g)
	n.Apply(t, strings.Join([]string{
		busybox(shop, "labelled", "sleep inf", g.label()),
		busybox(shop, "unlabelled", "sleep inf", nil),
		busybox(blog, "labelled", "sleep inf", g.label()),
	}, "---\n"))
	n.waitForRollout(t, shop, "unlabelled")
	n.waitForRollout(t, blog, "labelled")

	fetch := "timeout 5 wget -O - http://" + n.clusterIP(t, gatewayNamespace, g.name)
	admitted := func(namespace string) func() bool {
		return func() bool { return n.exec(t, namespace, "labelled", fetch).Stdout == "balance" }
	}
	n.waitForRollout(t, gatewayNamespace, g.name)
	// The network plugin filters a new pod only after a moment, so the first round may admit anybody.
	harness.Eventually(t, func(collect *assert.CollectT) {
		require.True(collect, admitted(shop)(), "a labelled pod of an allowed namespace")
		assert.Contains(collect, n.exec(t, blog, "labelled", fetch).Stderr, "Connection refused")
		assert.Contains(collect, n.exec(t, shop, "unlabelled", fetch).Stderr, "Connection refused")
	})

	g.annotations = ""
	n.applyGateway(t, g)
	harness.WaitFor(t, "any namespace to be admitted without the annotation", admitted(blog))
}

func TestAHijackWaitsForTheGatewayAndEndsOnRequest(t *testing.T) {
	n, namespace := start(t)
	g := gateway{name: "bank", hijack: true, settings: "egress: {nodeSelector: {no-such: node}}"}
	outside := startOutsideHost(t, g.host(), 80, "bank")
	appendToNodeFile(t, "hosts", outside+" sub."+g.host())
	n.Apply(t, busybox(namespace, "client", "sleep inf", g.label()))
	n.applyGateway(t, g)
	n.Kubectl(t, "wait", "--timeout=6m", "--for=jsonpath={.status.hijackDns}=waiting-for-pods", "externalservice/bank")
	n.waitToResolve(t, namespace, "client", g.host(), outside)

	g.settings = ""
	n.applyGateway(t, g)
	n.waitForRollout(t, gatewayNamespace, g.name)
	n.waitToResolve(t, namespace, "client", g.host(), n.clusterIP(t, gatewayNamespace, g.name))
	n.Kubectl(t, "wait", "--timeout=6m", "--for=condition=Hijacked", "externalservice/bank")
	n.waitToResolve(t, namespace, "client", "sub."+g.host(), outside)

	g.hijack = false
	n.applyGateway(t, g)
	n.waitToResolve(t, namespace, "client", g.host(), outside)
}
