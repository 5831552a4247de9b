// Package egress expands an ExternalService into an Envoy gateway: its config,
// Deployment, autoscaler, Service and NetworkPolicy. Names, selectors and ports
// are those of egress-operator, so that a running gateway can be taken over.
package egress

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
)

var parentKind = egressv1.GroupVersion.WithKind(egressv1.Kind).GroupKind()

// New returns the function that expands ExternalServices.
func New(cfg *config.Config) krm.Function {
	return krm.Function{Name: "egress", Kinds: krm.Kinds{{
		GroupKind:     parentKind,
		ClusterScoped: true,
		Children: []string{
			"ConfigMap", "Deployment", "HorizontalPodAutoscaler", "NetworkPolicy", "PodDisruptionBudget", "Service",
		},
		Annotations:  []string{api.AllowedNamespacesAnnotation},
		NotInherited: []string{api.HijackLabel},
		Expand: func(_ context.Context, run *krm.Run, parents []*krm.Object) []krm.Family {
			return readSettings(cfg).expand(run, parents)
		},
	}}}
}

func (s *gatewaySettings) expand(run *krm.Run, parents []*krm.Object) (families []krm.Family) {
	gateways := parallel.Map(parents, func(o *krm.Object) *gateway { return s.newGateway(o, run.Findings.On(o)) })
	checkHijacks(gateways)
	labelled := findClients(run)
	labelled.checkSpelling(parents)
	run.Facts = append(run.Facts, labelled.facts()...)
	for _, g := range gateways {
		if g.report.Failed() {
			continue
		}
		g.clients = labelled[g.name]
		g.checkClients()
		family := krm.Family{Parent: g.parent, Children: g.children(), LocalConfig: !s.writerEnabled, Facts: g.facts}
		families = append(families, family)
	}
	return families
}

const firstAdminPort = 11000

// gateway is one ExternalService, with the settings that it is rendered under.
type gateway struct {
	egressv1.ExternalServiceSpec

	name     string
	parent   *krm.Object
	report   *krm.Report
	settings *gatewaySettings
	// overrides are the addresses of ipOverride, in their usual form.
	overrides []string
	// config is Envoy's bootstrap, as YAML.
	config  string
	clients []workload
}

// newGateway reads and checks a parent. The gateway is whole only if its report has not failed.
func (s *gatewaySettings) newGateway(o *krm.Object, report *krm.Report) *gateway {
	g := &gateway{name: o.ID.Name, parent: o, report: report, settings: s}
	if !report.RequireVersion(egressv1.GroupVersion) {
		return g
	}
	var parent egressv1.ExternalService
	report.Decode(&parent)
	g.ExternalServiceSpec = parent.Spec
	for i := range g.Ports {
		g.Ports[i].Protocol = cmp.Or(g.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	g.readOverrides()
	g.check()
	if !report.Failed() {
		g.writeConfig()
	}
	return g
}

func (g *gateway) children() []krm.Child {
	children := []krm.Child{g.configMap(), g.deployment(), g.autoscaler(), g.service(), g.networkPolicy()}
	if g.settings.PodDisruptionBudgets {
		children = append(children, g.disruptionBudget())
	}
	if g.breaksClientSideApply() {
		for _, child := range children {
			host.AddSyncOption(child, g.parent.Annotations, "ServerSideApply=true")
		}
	}
	return children
}

// breaksClientSideApply knows two faults of that. It merges ports by number, and so drops the second
// protocol of one. And it copies an object, as JSON, into an annotation of limited size.
func (g *gateway) breaksClientSideApply() bool {
	numbers := sets.New(krm.Map(g.Ports, func(port egressv1.Port) int32 { return port.Port })...)
	return len(numbers) < len(g.Ports) || len(g.config) > validation.TotalAnnotationSizeLimitB/2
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
