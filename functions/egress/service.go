package egress

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
)

// topologyModes are those that plainly mean on or off. To Kubernetes, any value
// but the first two means off.
var topologyModes = []string{"Auto", "auto", "Disabled", "disabled", "None"}

func (g *gateway) service() *corev1.Service {
	service := &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: g.metadata(),
		Spec:       corev1.ServiceSpec{Selector: g.selector().MatchLabels},
	}
	for _, port := range g.Ports {
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{
			Name: g.portName(port), Protocol: port.Protocol, Port: port.Port, TargetPort: intstr.FromInt32(port.Port),
		})
	}
	if !g.settings.writerEnabled { // Otherwise the writer sets the label, and every sync would reset it.
		service.Labels[api.HijackLabel] = strconv.FormatBool(g.HijackDNS)
	}
	if g.ServiceTopologyMode != "" || g.settings.ServiceTopology {
		service.Annotations[corev1.AnnotationTopologyMode] = cmp.Or(g.ServiceTopologyMode, "Auto")
	}
	return service
}

// portName cuts the gateway's name short if it must. The rest is unique by itself.
func (g *gateway) portName(port egressv1.Port) string {
	suffix := "-" + strings.ToLower(string(port.Protocol)) + "-" + strconv.Itoa(int(port.Port))
	room := validation.DNS1123LabelMaxLength - len(suffix)
	return strings.TrimRight(g.name[:min(len(g.name), room)], "-") + suffix
}

// checkTopologyMode lets a mode with a domain through, since that is some proxy's own.
func (g *gateway) checkTopologyMode() {
	path, mode := specPath.Child("serviceTopologyMode"), g.ServiceTopologyMode
	if len(mode) > validation.DNS1123SubdomainMaxLength {
		g.report.Errorf(path, "is too long for a mode; use Auto or Disabled")
	} else if mode != "" && !slices.Contains(topologyModes, mode) && !strings.Contains(mode, "/") {
		g.report.Errorf(path, "Kubernetes would take the unknown mode %q for Disabled; use Auto or Disabled", mode)
	}
}

// networkPolicy admits labelled pods of the allowed namespaces to the proxied ports.
func (g *gateway) networkPolicy() *networkingv1.NetworkPolicy {
	namespaces := &metav1.LabelSelector{}
	if names := g.allowedNamespaces(); len(names) > 0 {
		// The API server keeps this label equal to the name, so a namespace cannot pose as another.
		namespaces.MatchExpressions = []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: names},
		}
	}
	rule := networkingv1.NetworkPolicyIngressRule{From: []networkingv1.NetworkPolicyPeer{{
		NamespaceSelector: namespaces,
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

// allowedNamespaces returns the namespaces that the gateway admits, sorted. None means all.
func (g *gateway) allowedNamespaces() []string {
	names := strings.Fields(strings.ReplaceAll(g.parent.Annotations[api.AllowedNamespacesAnnotation], ",", " "))
	slices.Sort(names)
	return slices.Compact(names)
}

// checkAllowedNamespaces refuses a blank annotation, which would admit every namespace.
func (g *gateway) checkAllowedNamespaces() {
	path, names := field.NewPath("metadata", "annotations").Key(api.AllowedNamespacesAnnotation), g.allowedNamespaces()
	if g.parent.Has(path) && len(names) == 0 {
		g.report.Errorf(path, `is blank; list namespaces, as in "shop, billing", or remove it to admit all`)
	}
	for _, name := range names {
		g.report.CheckNamespace(path, name)
	}
}
