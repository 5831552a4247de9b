package egress

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	"github.com/precast-krm/precast/internal/krm"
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
	if mode := g.topologyMode(); mode != "" {
		service.Annotations[corev1.AnnotationTopologyMode] = mode
	}
	return service
}

// portName cuts the gateway's name short if it must. The rest is unique by itself.
func (g *gateway) portName(port egressv1.Port) string {
	suffix := "-" + strings.ToLower(string(port.Protocol)) + "-" + strconv.Itoa(int(port.Port))
	room := validation.DNS1123LabelMaxLength - len(suffix)
	return strings.TrimRight(g.name[:min(len(g.name), room)], "-") + suffix
}

// topologyMode is empty if the Service gets none.
func (g *gateway) topologyMode() string {
	if g.settings.ServiceTopology {
		return cmp.Or(g.ServiceTopologyMode, "Auto")
	}
	return g.ServiceTopologyMode
}

// checkTopologyMode lets a mode with a domain through, since that is some proxy's own.
func (g *gateway) checkTopologyMode(report *krm.Report) {
	path, mode := specPath.Child("serviceTopologyMode"), g.ServiceTopologyMode
	if len(mode) > validation.DNS1123SubdomainMaxLength {
		report.Errorf(path, "is too long for a mode; use Auto or Disabled")
	} else if mode != "" && !slices.Contains(topologyModes, mode) && !strings.Contains(mode, "/") {
		report.Errorf(path, "Kubernetes would take the unknown mode %q for Disabled; use Auto or Disabled", mode)
	}
}

// checkTopologyHints covers the one annotation that the Service could inherit
// and be refused for.
func (g *gateway) checkTopologyHints(report *krm.Report) {
	const older = corev1.DeprecatedAnnotationTopologyAwareHints
	hints, hasHints := g.annotations[older]
	mode := cmp.Or(g.topologyMode(), g.annotations[corev1.AnnotationTopologyMode])
	if hasHints && mode != "" && hints != mode {
		report.Errorf(annotationsPath.Key(older),
			"the Service would inherit this, and it contradicts the topology mode %q; remove it", mode)
	}
}
