package egress_test

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

func TestTheExamplesPoliciesConfineClients(t *testing.T) {
	t.Parallel()
	result := rendertest.Run(t, render.Options{Paths: []string{"../../examples/egress"}})
	require.Empty(t, result.Messages)
	policies := policiesIn(t, result)

	const tcp, udp = corev1.ProtocolTCP, corev1.ProtocolUDP
	peers := map[string]peer{
		"checkout":     pod("shop", podTemplate(t, result, "checkout").Labels),
		"unlabelled":   pod("shop", map[string]string{"app": "cart"}),
		"stranger":     pod("other", nil),
		"payments":     pod(api.DefaultGatewayNamespace, podTemplate(t, result, "payments").Labels),
		"syslog":       pod(api.DefaultGatewayNamespace, podTemplate(t, result, "syslog").Labels),
		"cluster DNS":  pod("kube-system", map[string]string{"k8s-app": "kube-dns"}),
		"prometheus":   pod("monitoring", map[string]string{"app.kubernetes.io/name": "prometheus"}),
		"internet":     {address: netip.MustParseAddr("203.0.113.7")},
		"node's DNS":   {address: netip.MustParseAddr("10.0.0.2")},
		"a link-local": {address: netip.MustParseAddr("169.254.1.1")},
	}
	type flow struct {
		from, to string
		protocol corev1.Protocol
		port     int32
	}
	var open []flow
	for _, from := range []string{"checkout", "unlabelled", "payments", "prometheus", "stranger"} {
		for to := range peers {
			// Only the gateways are guarded from pods outside the example's namespaces.
			unguarded := (from == "prometheus" || from == "stranger") && peers[to].namespace != api.DefaultGatewayNamespace
			for _, f := range []flow{{from, to, tcp, 443}, {from, to, udp, 514}, {from, to, udp, 53}, {from, to, tcp, 11000}} {
				sameApp := peers[from].namespace == "shop" && peers[to].namespace == "shop"
				if !unguarded && !sameApp && policies.allow(t, peers[from], peers[to], f.protocol, f.port) {
					open = append(open, f)
				}
			}
		}
	}
	assert.ElementsMatch(t, []flow{
		{"checkout", "payments", tcp, 443},
		{"checkout", "cluster DNS", udp, 53},
		{"unlabelled", "cluster DNS", udp, 53},
		{"prometheus", "payments", tcp, 11000},
		{"prometheus", "syslog", tcp, 11000},

		{"payments", "internet", tcp, 443},
		{"payments", "internet", udp, 514},
		{"payments", "internet", tcp, 11000},
		// A gateway may ask any resolver.
		{"payments", "internet", udp, 53},
		{"payments", "node's DNS", udp, 53},
		{"payments", "a link-local", udp, 53},
		{"payments", "cluster DNS", udp, 53},
		{"payments", "checkout", udp, 53},
		{"payments", "unlabelled", udp, 53},
		{"payments", "stranger", udp, 53},
		{"payments", "prometheus", udp, 53},
	}, open)
}

// peer is a pod, or an address outside the cluster if it has no namespace.
type peer struct {
	namespace string
	labels    map[string]string
	address   netip.Addr
}

func pod(namespace string, labels map[string]string) peer {
	return peer{namespace: namespace, labels: labels, address: netip.MustParseAddr("10.244.0.9")}
}

// policySet evaluates NetworkPolicies as Kubernetes specifies them.
type policySet []networkingv1.NetworkPolicy

func policiesIn(t *testing.T, result rendertest.Result) (policies policySet) {
	t.Helper()
	for _, o := range result.Objects {
		if o.ID.Kind == "NetworkPolicy" {
			var policy networkingv1.NetworkPolicy
			o.Peek(&policy)
			require.NotEmpty(t, policy.Spec.PolicyTypes, "%s leaves its types to be inferred", o.ID)
			policies = append(policies, policy)
		}
	}
	return policies
}

func (s policySet) allow(t *testing.T, from, to peer, protocol corev1.Protocol, port int32) bool {
	t.Helper()
	opensPort := func(ports []networkingv1.NetworkPolicyPort) bool {
		return len(ports) == 0 || slices.ContainsFunc(ports, func(p networkingv1.NetworkPolicyPort) bool {
			return *p.Protocol == protocol && p.Port.IntVal == port
		})
	}
	leaves := s.permit(t, from, networkingv1.PolicyTypeEgress, func(policy networkingv1.NetworkPolicy) bool {
		return slices.ContainsFunc(policy.Spec.Egress, func(rule networkingv1.NetworkPolicyEgressRule) bool {
			return opensPort(rule.Ports) && to.isAmong(t, rule.To, policy.Namespace)
		})
	})
	return leaves && s.permit(t, to, networkingv1.PolicyTypeIngress, func(policy networkingv1.NetworkPolicy) bool {
		return slices.ContainsFunc(policy.Spec.Ingress, func(rule networkingv1.NetworkPolicyIngressRule) bool {
			return opensPort(rule.Ports) && from.isAmong(t, rule.From, policy.Namespace)
		})
	})
}

// permit reports whether no policy isolates a peer in one direction, or one that does admits the flow.
func (s policySet) permit(t *testing.T, p peer, direction networkingv1.PolicyType,
	admits func(networkingv1.NetworkPolicy) bool,
) bool {
	t.Helper()
	isolating := slices.DeleteFunc(slices.Clone(s), func(policy networkingv1.NetworkPolicy) bool {
		return policy.Namespace != p.namespace || !slices.Contains(policy.Spec.PolicyTypes, direction) ||
			!selects(t, &policy.Spec.PodSelector, p.labels)
	})
	return len(isolating) == 0 || slices.ContainsFunc(isolating, admits)
}

func (p peer) isAmong(t *testing.T, peers []networkingv1.NetworkPolicyPeer, policyNamespace string) bool {
	t.Helper()
	contains := func(cidr string) bool { return netip.MustParsePrefix(cidr).Contains(p.address) }
	return len(peers) == 0 || slices.ContainsFunc(peers, func(candidate networkingv1.NetworkPolicyPeer) bool {
		if block := candidate.IPBlock; block != nil {
			return contains(block.CIDR) && !slices.ContainsFunc(block.Except, contains)
		}
		inNamespace := p.namespace == policyNamespace
		if candidate.NamespaceSelector != nil {
			inNamespace = p.namespace != "" &&
				selects(t, candidate.NamespaceSelector, map[string]string{corev1.LabelMetadataName: p.namespace})
		}
		return inNamespace && (candidate.PodSelector == nil || selects(t, candidate.PodSelector, p.labels))
	})
}

func selects(t *testing.T, selector *metav1.LabelSelector, set map[string]string) bool {
	t.Helper()
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	require.NoError(t, err)
	return parsed.Matches(labels.Set(set))
}
