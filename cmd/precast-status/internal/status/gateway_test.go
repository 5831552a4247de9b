package status

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
)

func TestGatewayVerdict(t *testing.T) {
	turnOff := func(g *gateway) { g.parent.Spec.HijackDNS, g.service.Labels[api.HijackLabel] = false, api.HijackOff }
	older := gatewayService("first", "bank.example.com", api.HijackOn, 1)
	tests := map[string]struct {
		change func(*gateway)
		want   verdict
	}{
		"all is well": {func(*gateway) {}, verdict{healthy, "Ready", ""}},
		"no Service": {
			func(g *gateway) { g.service = nil },
			verdict{progressing, "ChildMissing", "Service egress-operator-system/bank"},
		},
		"no Deployment": {
			func(g *gateway) { g.deployment = nil },
			verdict{progressing, "ChildMissing", "Deployment egress-operator-system/bank"},
		},
		"a port's second protocol was lost": {
			func(g *gateway) {
				g.parent.Spec.Ports = append(g.parent.Spec.Ports, egressv1.Port{Port: 53, Protocol: corev1.ProtocolUDP})
			},
			verdict{stalled, "PortMissing", "no UDP port 53; apply precast's output with --server-side"},
		},
		"a patch serves a port under another number": {
			func(g *gateway) { g.service.Spec.Ports[0].Port, g.service.Spec.Ports[0].TargetPort.IntVal = 5353, 53 },
			verdict{healthy, "Ready", ""},
		},
		"no ready pod": {
			func(g *gateway) { g.deployment.Status.ReadyReplicas = 0 },
			verdict{progressing, "PodsNotReady", "Deployment bank"},
		},
		"the label is not ours": {
			func(g *gateway) { g.service.ManagedFields = nil },
			verdict{progressing, "HijackPending", "cannot label"},
		},
		"no rule yet": {
			func(g *gateway) { g.rules = "" },
			verdict{progressing, "HijackPending", "kube-system/coredns-custom"},
		},
		"rules are not wanted": {
			func(g *gateway) { g.rules, g.options.CoreDNSConfigMap = "", "" },
			verdict{healthy, "Ready", ""},
		},
		"off, with a rule left":   {turnOff, verdict{progressing, "HijackPending", "out of date"}},
		"off, with the rule gone": {func(g *gateway) { turnOff(g); g.rules = "" }, verdict{healthy, "Ready", ""}},
		"an older claim": {
			func(g *gateway) { g.winner = &older },
			verdict{stalled, "DNSNameTaken", "gateway first hijacks bank.example.com"},
		},
		"off, with an older claim": {
			func(g *gateway) { turnOff(g); g.rules, g.winner = "", &older },
			verdict{healthy, "Ready", ""},
		},
		"the rule has the old name": {
			func(g *gateway) { g.service.Annotations[api.DNSNameAnnotation] = "example.com" },
			verdict{progressing, "HijackPending", "out of date"},
		},
		"a bad name": {
			func(g *gateway) { g.service.Annotations[api.DNSNameAnnotation] = "a b" },
			verdict{stalled, "DNSNameInvalid", `"a b" is not a host name`},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			g := readyGateway()
			test.change(&g)
			assertVerdict(t, test.want, g.status(verdict{}).Conditions)

			if g.service != nil {
				_, _ = trim(g.service)
			}
			assertVerdict(t, test.want, g.status(verdict{}).Conditions)
		})
	}
}

func TestGatewayStatusReportsTheChildren(t *testing.T) {
	status := readyGateway().status(verdict{})
	assert.Equal(t, "10.96.0.8", status.ClusterIP)
	assert.EqualValues(t, 2, status.ReadyReplicas)
	assert.Equal(t, "true", status.HijackDNS)
	assert.EqualValues(t, 3, status.ObservedGeneration)
}

func TestHijackStateTable(t *testing.T) {
	nextHijack := func(wanted, podReady bool, current string) string {
		g := readyGateway()
		g.parent.Spec.HijackDNS, g.service.Labels[api.HijackLabel] = wanted, current
		if !podReady {
			g.deployment.Status.ReadyReplicas = 0
		}
		return g.nextHijack()
	}
	for current, withoutPods := range map[string]string{
		"":                 "waiting-for-pods",
		"false":            "waiting-for-pods",
		"waiting-for-pods": "waiting-for-pods",
		"true":             "true",
		"nonsense":         "waiting-for-pods",
	} {
		assert.Equal(t, "false", nextHijack(false, false, current), current)
		assert.Equal(t, "false", nextHijack(false, true, current), current)
		assert.Equal(t, "true", nextHijack(true, true, current), current)
		assert.Equal(t, withoutPods, nextHijack(true, false, current), current)
	}
}
