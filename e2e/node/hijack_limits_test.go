//go:build e2e

package node

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/e2e/harness"
)

// These tests hold docs/egress.md to the two set-ups in which a hijack fails, and to their cures.

// autopathDNS is a second cluster DNS, which has autopath and the same rules.
const autopathDNS = `apiVersion: v1
kind: ConfigMap
metadata: {name: autopath, namespace: kube-system}
data:
  Corefile: |
    .:53 {
        kubernetes cluster.local {
            pods verified
        }
        autopath @kubernetes
        forward . /etc/resolv.conf
        reload 4s
        import /etc/coredns/custom/*.override
    }
---
apiVersion: v1
kind: Service
metadata: {name: autopath, namespace: kube-system}
spec: {selector: {app: autopath}, ports: [{port: 53, protocol: UDP}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: autopath, namespace: kube-system}
spec:
  selector: {matchLabels: {app: autopath}}
  template:
    metadata: {labels: {app: autopath}}
    spec:
      serviceAccountName: coredns
      dnsPolicy: Default
      containers:
      - name: coredns
        image: coredns:local
        args: [-conf, /etc/coredns/Corefile]
        volumeMounts: [{name: config, mountPath: /etc/coredns}, {name: custom, mountPath: /etc/coredns/custom}]
      volumes:
      - {name: config, configMap: {name: autopath}}
      - {name: custom, configMap: {name: coredns-custom}}
`

func TestAutopathPassesAHijackUnlessNdotsIsLow(t *testing.T) {
	n, namespace := start(t)
	g := gateway{name: "maps", hijack: true}
	outside := startOutsideHost(t, g.host(), 80, "map")
	n.applyGateway(t, g)
	n.Kubectl(t, "wait", "--timeout=6m", "--for=condition=Ready", "externalservice/"+g.name)
	n.Apply(t, autopathDNS)
	for name, ndots := range map[string]int{"usual": 5, "low-ndots": 1} {
		n.Apply(t, busybox(namespace, name, "sleep inf", nil)+fmt.Sprintf(`      dnsPolicy: None
      dnsConfig:
        nameservers: [%s]
        searches: [%s.svc.cluster.local, svc.cluster.local, cluster.local]
        options: [{name: ndots, value: "%d"}]
`, n.clusterIP(t, "kube-system", "autopath"), namespace, ndots))
	}

	hijacked := n.clusterIP(t, gatewayNamespace, g.name)
	n.waitToResolve(t, namespace, "low-ndots", g.host(), hijacked)
	n.waitToResolve(t, namespace, "usual", g.host()+".", hijacked)
	n.waitToResolve(t, namespace, "usual", g.host(), outside)
}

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
