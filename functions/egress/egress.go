// Package egress expands an ExternalService into an Envoy gateway: its config,
// Deployment, autoscaler, Service and NetworkPolicy. Names, selectors and ports
// are those of egress-operator, so that a running gateway can be taken over.
package egress

import (
	"context"
	"slices"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	"github.com/precast-krm/precast/internal/config"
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
			s := readSettings(cfg)
			expansions := parallel.Map(parents, func(o *krm.Object) expansion { return s.expand(o, run.Findings.On(o)) })
			checkHijacks(expansions)
			labelled := checkClients(run, parents, expansions)
			run.Facts = append(run.Facts, labelled.facts()...)
			return families(expansions, labelled, !cfg.WriterEnabled())
		},
	}}}
}

// expansion is what became of one ExternalService.
type expansion struct {
	parent   *krm.Object
	report   *krm.Report
	gateway  *gateway
	children []krm.Child
	// hijacks is the host whose DNS the gateway takes over, if any.
	hijacks string
}

func (s *gatewaySettings) expand(o *krm.Object, report *krm.Report) expansion {
	e := expansion{parent: o, report: report}
	if !report.RequireVersion(egressv1.GroupVersion) {
		return e
	}
	var parent egressv1.ExternalService
	report.Decode(&parent)
	g := newGateway(s, &parent)
	g.check(report)
	if g.HijackDNS {
		e.hijacks = api.CanonicalHost(g.DNSName)
	}
	if report.Failed() {
		return e
	}
	envoyConfig, err := g.envoyConfig()
	if err != nil {
		report.Errorf(portsPath, "%v", err)
		return e
	}
	e.gateway, e.children = g, g.children(envoyConfig)
	return e
}

func families(expansions []expansion, labelled clients, localConfig bool) []krm.Family {
	expansions = slices.DeleteFunc(expansions, func(e expansion) bool { return e.report.Failed() })
	result := make([]krm.Family, len(expansions))
	for i, e := range expansions {
		facts := func(children []krm.Child) []krm.Fact { return e.gateway.facts(children, labelled[e.gateway.name]) }
		result[i] = krm.Family{Parent: e.parent, Children: e.children, LocalConfig: localConfig, Facts: facts}
	}
	return result
}
