package egress

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
)

// networkPolicy admits labelled pods of the allowed namespaces to the proxied ports.
func (g *gateway) networkPolicy() *networkingv1.NetworkPolicy {
	rule := networkingv1.NetworkPolicyIngressRule{From: []networkingv1.NetworkPolicyPeer{{
		NamespaceSelector: g.namespaceSelector(),
		PodSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{api.AllowedLabelPrefix + g.name: "true"}},
	}}}
	for _, port := range g.Ports {
		rule.Ports = append(rule.Ports, networkingv1.NetworkPolicyPort{
			Protocol: new(port.Protocol), Port: new(intstr.FromInt32(port.Port)),
		})
	}
	return &networkingv1.NetworkPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "NetworkPolicy"},
		ObjectMeta: g.metadata(),
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: *g.selector(),
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress:     []networkingv1.NetworkPolicyIngressRule{rule},
		},
	}
}

var annotationsPath = field.NewPath("metadata", "annotations")

// allowedNamespaces returns the namespaces that the gateway admits, sorted. None means all.
func (g *gateway) allowedNamespaces() []string {
	names := strings.Fields(strings.ReplaceAll(g.annotations[api.AllowedNamespacesAnnotation], ",", " "))
	slices.Sort(names)
	return slices.Compact(names)
}

func (g *gateway) namespaceSelector() *metav1.LabelSelector {
	selector := &metav1.LabelSelector{}
	if names := g.allowedNamespaces(); len(names) > 0 {
		// The API server keeps this label equal to the name, so a namespace cannot pose as another.
		selector.MatchExpressions = []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: names},
		}
	}
	return selector
}

// checkAllowedNamespaces refuses a blank annotation, which would admit every namespace.
func (g *gateway) checkAllowedNamespaces(report *krm.Report) {
	const annotation = api.AllowedNamespacesAnnotation
	path, names := annotationsPath.Key(annotation), g.allowedNamespaces()
	if _, isSet := g.annotations[annotation]; isSet && len(names) == 0 {
		report.Errorf(path, `is blank; list namespaces, as in "shop, billing", or remove it to admit all`)
	}
	for _, name := range names {
		report.CheckNamespace(path, name)
	}
}
