//go:build e2e

package node

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	"github.com/precast-krm/precast/e2e/harness"
)

// brokenZones gives two names a cluster DNS that is set up wrongly. The node is shared, so all others keep a right one.
// The second block stands for any CoreDNS with autopath: it gets the first query of each pod that asks for its name.
const brokenZones = `apiVersion: v1
kind: ConfigMap
metadata: {name: coredns-custom, namespace: kube-system}
data:
  broken.server: |
    no-import.example.com:53 {
        forward . /etc/resolv.conf
    }
    autopath.example.com.precast-system.svc.cluster.local:53 autopath.example.com.NAMESPACE.svc.cluster.local:53 {
        kubernetes cluster.local {
            pods verified
        }
        autopath @kubernetes
        forward . /etc/resolv.conf
        import /etc/coredns/custom/*.override
    }
`

func TestAHijackThatDNSDoesNotServeIsStalled(t *testing.T) {
	n, namespace := start(t)
	n.Apply(t, strings.ReplaceAll(brokenZones, "NAMESPACE", namespace), "--field-manager=broken-zones")
	n.Apply(t, busybox(namespace, "client", "sleep inf", nil))
	noImport, autopath := gateway{name: "no-import", hijack: true}, gateway{name: "autopath", hijack: true}
	outside := map[gateway]string{}
	for _, g := range []gateway{noImport, autopath} {
		outside[g] = startOutsideHost(t, g.host(), 80, "outside")
		n.applyGateway(t, g)
	}
	// CoreDNS has loaded the rules: the name itself leads to the gateway.
	n.waitToResolve(t, namespace, "client", autopath.host()+".", n.clusterIP(t, gatewayNamespace, autopath.name))

	for g, address := range outside {
		n.waitToResolve(t, namespace, "client", g.host(), address)
		n.skipTheWait(t, g)
		n.Kubectl(t, "wait", "--timeout=3m", "--for=condition=Stalled", "externalservice/"+g.name)
		assert.Regexp(t, `False +HijackNotServed .*imports precast.override, has reload and lacks autopath`,
			n.Kubectl(t, "get", "-o", "wide", "externalservice/"+g.name))
	}

	withoutZones, _, _ := strings.Cut(brokenZones, "data:\n")
	n.Apply(t, withoutZones, "--field-manager=broken-zones")
	for g := range outside {
		n.Kubectl(t, "wait", "--timeout=6m", "--for=condition=Ready", "externalservice/"+g.name)
	}
}

// skipTheWait waits for the writer to get a wrong answer, and makes that five minutes old.
func (n *node) skipTheWait(t *testing.T, g gateway) {
	t.Helper()
	harness.WaitFor(t, "the writer to get a wrong answer for "+g.host(), func() bool {
		var live egressv1.ExternalService
		require.NoError(t, n.Client.Get(t.Context(), client.ObjectKey{Name: g.name}, &live))
		hijacked := meta.FindStatusCondition(live.Status.Conditions, "Hijacked")
		if hijacked == nil || hijacked.Status != metav1.ConditionFalse {
			return false
		}
		hijacked.LastTransitionTime.Time = hijacked.LastTransitionTime.Add(-5 * time.Minute)
		return n.Client.Status().Update(t.Context(), &live) == nil
	})
}

// This holds docs/egress.md to a set-up in which a hijack fails, and to its cure.
func TestAGatewayThatAsksClusterDNSFindsItself(t *testing.T) {
	n, namespace := start(t)
	withDNS := func(pod string) gateway {
		return gateway{name: "loop", hijack: true, settings: fmt.Sprintf(`patches:
- target: {kind: Deployment}
  patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: any}, spec: {template: {spec: %s}}}'`, pod)}
	}
	// The node is shared, so this one pod gets the resolver that such a node would hand down.
	g := withDNS("{dnsPolicy: None, dnsConfig: {nameservers: [" + n.clusterIP(t, "kube-system", "kube-dns") + "]}}")
	startOutsideHost(t, g.host(), 80, "outside")
	n.Apply(t, busybox(namespace, "client", "sleep inf", g.label()))
	n.applyGateway(t, g)
	n.waitForRollout(t, gatewayNamespace, g.name)
	itself := n.clusterIP(t, gatewayNamespace, g.name)
	n.waitToResolve(t, gatewayNamespace, g.name, g.host(), itself)

	n.applyGateway(t, withDNS("{dnsPolicy: None, dnsConfig: {nameservers: ["+nodeAddress+"]}}"))
	n.waitForRollout(t, gatewayNamespace, g.name)
	harness.Eventually(t, func(collect *assert.CollectT) {
		result := n.exec(t, namespace, "client", "timeout 5 wget -O - http://"+g.host())
		assert.Contains(collect, result.Stderr, "("+itself+":80)")
		assert.Equal(collect, "outside", result.Stdout)
	})
}
