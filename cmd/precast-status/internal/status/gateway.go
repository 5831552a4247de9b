package status

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
)

// gatewayKind returns the row of ExternalService.
func (c cluster) gatewayKind() kind {
	watches := []watch{{&appsv1.Deployment{}, c.gatewayOf}, {&corev1.Service{}, c.gatewayAndRivalsOf}}
	// It goes by their Services, since only a gateway with one has a rule.
	everyGateway := func(ctx context.Context, _ client.Object) []reconcile.Request {
		return c.parentsOfAll(ctx, &corev1.ServiceList{}, client.InNamespace(c.options.GatewayNamespace), c.gatewayOf)
	}
	if c.options.writesRules() {
		watches = append(watches, watch{&corev1.ConfigMap{}, everyGateway})
	}
	return kind{c, egressv1.GroupVersion.WithKind(egressv1.Kind), watches, c.assessGateway}
}

// assessGateway also keeps the hijack label of the gateway's Service.
func (c cluster) assessGateway(ctx context.Context, p *parent) (any, time.Duration, error) {
	g, err := c.observeGateway(ctx, p)
	if err != nil || g.deployment == nil && g.service == nil && !p.hadStatus() {
		return nil, 0, err
	}
	if g.needsLabel() {
		err = c.writeHijack(ctx, g.service, g.nextHijack())
		if err == nil {
			return nil, 0, nil // The changed Service brings us back for the status.
		}
	}
	if c.options.Resolver == nil || !p.Spec.HijackDNS || g.checkSetUp() != (verdict{}) {
		return g.status(verdict{}), 0, err
	}
	served := g.checkAnswer(ctx)
	return g.status(served), recheckAfter(served), nil
}

func (c cluster) observeGateway(ctx context.Context, p *parent) (gateway, error) {
	key := client.ObjectKey{Namespace: c.options.GatewayNamespace, Name: p.Name}
	deployment, deploymentErr := findChild[appsv1.Deployment](ctx, c, key, egressv1.Kind)
	service, serviceErr := findChild[corev1.Service](ctx, c, key, egressv1.Kind)
	rules, rulesErr := c.currentRules(ctx)
	g := gateway{options: c.options, parent: p, deployment: deployment, service: service, rules: rules}
	if err := errors.Join(deploymentErr, serviceErr, rulesErr); err != nil || service == nil {
		return g, err
	}
	var claims corev1.ServiceList
	err := c.client.List(ctx, &claims, client.InNamespace(key.Namespace), rivalsOf(service))
	g.winner = oldest(claims.Items)
	return g, err
}

func rivalsOf(service client.Object) client.ListOption {
	return client.MatchingFields{byClaimedName: outsideName(service)}
}

func (c cluster) gatewayOf(_ context.Context, child client.Object) []reconcile.Request {
	if child.GetNamespace() != c.options.GatewayNamespace {
		return nil
	}
	return requestFor("", child.GetName())
}

// gatewayAndRivalsOf returns a Service's gateway, and those that claim the same outside name.
func (c cluster) gatewayAndRivalsOf(ctx context.Context, service client.Object) []reconcile.Request {
	rivals := c.parentsOfAll(ctx, &corev1.ServiceList{}, rivalsOf(service), c.gatewayOf)
	return append(c.gatewayOf(ctx, service), rivals...)
}

// gateway is an ExternalService and what surrounds it. What is missing is nil.
type gateway struct {
	options    Options
	parent     *parent
	deployment *appsv1.Deployment
	service    *corev1.Service
	winner     *corev1.Service // the oldest claim on the Service's outside name
	rules      string          // the CoreDNS entry as it is now
}

func (g gateway) readyReplicas() int32 {
	if g.deployment == nil {
		return 0
	}
	return g.deployment.Status.ReadyReplicas
}

func (g gateway) hijack() string { return g.service.Labels[api.HijackLabel] }

// needsLabel also wants the writer among the label's field managers, of which the cache keeps no other.
// Until it is, the label is lost when the fields of egress-operator's manager are cleared away.
func (g gateway) needsLabel() bool {
	return g.service != nil && (g.hijack() != g.nextHijack() || len(g.service.ManagedFields) == 0)
}

// status takes the verdict on what DNS answers, which is zero if it was not asked.
func (g gateway) status(served verdict) *egressv1.ExternalServiceStatus {
	ready := cmp.Or(g.checkSetUp(), served, newVerdict(healthy, reasonReady, "the gateway is ready"))
	status := &egressv1.ExternalServiceStatus{ReadyReplicas: g.readyReplicas(), Status: g.parent.statusAfter(ready)}
	g.recordAnswer(&status.Conditions, served)
	if g.service != nil {
		status.ClusterIP, status.HijackDNS = g.service.Spec.ClusterIP, g.hijack()
	}
	return status
}

// checkSetUp covers all that the API server can tell.
func (g gateway) checkSetUp() verdict {
	name := g.options.GatewayNamespace + "/" + g.parent.Name
	switch {
	case g.service == nil:
		return childMissing("Service", name)
	case g.deployment == nil:
		return childMissing("Deployment", name)
	}
	return cmp.Or(g.checkClaim(), g.checkPorts(), checkPods(g.deployment), g.checkHijack())
}

// checkPorts finds what client-side apply loses: it merges ports by number, whatever their protocol.
func (g gateway) checkPorts() verdict {
	for _, wanted := range g.parent.Spec.Ports {
		protocol := cmp.Or(wanted.Protocol, corev1.ProtocolTCP)
		leadsThere := func(port corev1.ServicePort) bool {
			return port.Protocol == protocol && (port.Port == wanted.Port || port.TargetPort.IntVal == wanted.Port)
		}
		if !slices.ContainsFunc(g.service.Spec.Ports, leadsThere) {
			return newVerdict(stalled, reasonPortMissing,
				"the Service has no %s port %d; apply precast's output with --server-side", protocol, wanted.Port)
		}
	}
	return verdict{}
}

func (g gateway) checkClaim() verdict {
	if !g.parent.Spec.HijackDNS {
		return verdict{}
	}
	name := outsideName(g.service)
	if err := checkOutsideName(name, g.options.ClusterDomain); err != nil {
		return newVerdict(stalled, reasonDNSNameInvalid, "%.253q %v, so it is not hijacked; "+
			"correct spec.dnsName and render again", name, err)
	}
	if hijacks(g.service) && g.winner != nil && g.winner.Name != g.service.Name {
		return newVerdict(stalled, reasonDNSNameTaken,
			"the older gateway %s hijacks %s; set hijackDns: false on one of the two", g.winner.Name, name)
	}
	return verdict{}
}

// checkHijack wants the right label, and the CoreDNS entry to agree with it, whether it is on or off.
func (g gateway) checkHijack() verdict {
	if g.needsLabel() {
		return newVerdict(progressing, reasonHijackPending, "cannot label the Service %s=%s; see the log of %s",
			api.HijackLabel, g.nextHijack(), writerName)
	}
	agrees := !strings.Contains(g.rules, " "+g.service.Name+"."+g.service.Namespace+".svc.")
	if g.hijack() == api.HijackOn {
		agrees = strings.Contains(g.rules, rewriteRule(g.service, g.options.ClusterDomain))
	}
	if agrees || !g.options.writesRules() {
		return verdict{}
	}
	return newVerdict(progressing, reasonHijackPending, "the rules in ConfigMap %s are out of date; if that lasts, "+
		"see the log of %s", g.options.CoreDNSConfigMap, writerName)
}

// nextHijack is the state table of [api.HijackLabel]. Once on, it stays on
// without pods: else traffic would go round the gateway whenever that fails.
func (g gateway) nextHijack() string {
	switch {
	case !g.parent.Spec.HijackDNS:
		return api.HijackOff
	case g.readyReplicas() > 0, g.hijack() == api.HijackOn:
		return api.HijackOn
	}
	return api.HijackWaiting
}
