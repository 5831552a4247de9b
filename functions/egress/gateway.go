package egress

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
)

const firstAdminPort = 11000

// gateway is one ExternalService, with the settings that it is rendered under.
type gateway struct {
	egressv1.ExternalServiceSpec

	name     string
	settings *gatewaySettings
	// annotations are the parent's, which reach every child.
	annotations map[string]string
}

func newGateway(s *gatewaySettings, parent *egressv1.ExternalService) *gateway {
	g := &gateway{ExternalServiceSpec: parent.Spec, name: parent.Name, settings: s, annotations: parent.Annotations}
	for i := range g.Ports {
		g.Ports[i].Protocol = cmp.Or(g.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	return g
}

func (g *gateway) children(envoyConfig string) []krm.Child {
	children := []krm.Child{
		g.configMap(envoyConfig), g.deployment(envoyConfig), g.autoscaler(), g.service(), g.networkPolicy(),
	}
	if g.settings.PodDisruptionBudgets {
		children = append(children, g.disruptionBudget())
	}
	if g.breaksClientSideApply(envoyConfig) {
		for _, child := range children {
			host.AddSyncOption(child, g.annotations, "ServerSideApply=true")
		}
	}
	return children
}

// breaksClientSideApply knows two faults of that. It merges ports by number, and so drops the second
// protocol of one. And it copies an object, as JSON, into an annotation of limited size.
func (g *gateway) breaksClientSideApply(envoyConfig string) bool {
	numbers := sets.New[int32]()
	for _, port := range g.Ports {
		numbers.Insert(port.Port)
	}
	return len(numbers) < len(g.Ports) || len(envoyConfig) > validation.TotalAnnotationSizeLimitB/2
}

// adminPort is the first TCP port from 11000 up that the gateway does not proxy.
func (g *gateway) adminPort() int32 {
	port := int32(firstAdminPort)
	for slices.Contains(g.Ports, egressv1.Port{Port: port, Protocol: corev1.ProtocolTCP}) {
		port++
	}
	return port
}

// metadata is what every child starts with.
func (g *gateway) metadata() metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:        g.name,
		Namespace:   g.settings.Namespace,
		Labels:      g.labels(),
		Annotations: map[string]string{api.DNSNameAnnotation: g.DNSName},
	}
}

func (g *gateway) labels() map[string]string {
	return map[string]string{"app": "egress-gateway", api.GatewayLabel: g.name}
}

func (g *gateway) selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{api.GatewayLabel: g.name}}
}
