package status

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	egressv1 "github.com/precast-krm/precast/api/egress/v1"
)

func (c cluster) gatewayWatches() []watch {
	watches := []watch{{&appsv1.Deployment{}, c.gatewayOf}, {&corev1.Service{}, c.gatewayAndRivalsOf}}
	if c.options.writesRules() {
		watches = append(watches, watch{&corev1.ConfigMap{}, c.everyGateway})
	}
	return watches
}

// assessGateway also keeps the hijack label of the gateway's Service.
func (c cluster) assessGateway(ctx context.Context, p *parent) (assessment, error) {
	g, err := c.observeGateway(ctx, p)
	if err != nil || g.deployment == nil && g.service == nil && !p.hadStatus() {
		return assessment{}, err
	}
	if g.needsLabel() {
		err = c.writeHijack(ctx, g.service, g.nextHijack())
		if err == nil {
			return assessment{}, nil // The changed Service brings us back for the status.
		}
	}
	if c.options.Resolver == nil || !p.Spec.HijackDNS || g.checkSetUp() != (verdict{}) {
		return assessment{status: g.status()}, err
	}
	g.answer = lookUp(ctx, c.options.Resolver, outsideName(g.service))
	return assessment{status: g.status(), recheckAfter: g.recheckAfter()}, nil
}

func (c cluster) observeGateway(ctx context.Context, p *parent) (gateway, error) {
	key := client.ObjectKey{Namespace: c.options.GatewayNamespace, Name: p.Name}
	deployment, deploymentErr := findChild[appsv1.Deployment](ctx, c.client, key, egressv1.Kind)
	service, serviceErr := findChild[corev1.Service](ctx, c.client, key, egressv1.Kind)
	rules, rulesErr := c.currentRules(ctx)
	g := gateway{options: c.options, parent: p, deployment: deployment, service: service, rules: rules}
	if err := errors.Join(deploymentErr, serviceErr, rulesErr); err != nil || service == nil {
		return g, err
	}
	claims, err := c.claimsOn(ctx, outsideName(service))
	for _, claim := range claims {
		if g.winner == nil || oldestFirst(&claim, g.winner) < 0 {
			g.winner = &claim
		}
	}
	return g, err
}

func (c cluster) claimsOn(ctx context.Context, name string) ([]corev1.Service, error) {
	var claims corev1.ServiceList
	err := c.client.List(ctx, &claims, client.InNamespace(c.options.GatewayNamespace),
		client.MatchingFields{byClaimedName: name})
	return claims.Items, err
}

func (c cluster) gatewayOf(_ context.Context, child client.Object) []reconcile.Request {
	if child.GetNamespace() != c.options.GatewayNamespace {
		return nil
	}
	return []reconcile.Request{requestFor("", child.GetName())}
}

// gatewayAndRivalsOf returns a Service's gateway, and those that claim the same outside name.
func (c cluster) gatewayAndRivalsOf(ctx context.Context, service client.Object) []reconcile.Request {
	requests := c.gatewayOf(ctx, service)
	if requests == nil {
		return nil
	}
	rivals, err := c.claimsOn(ctx, outsideName(service))
	if err != nil {
		log.FromContext(ctx).Error(err, "cannot list the claims on a name")
	}
	for _, rival := range rivals {
		requests = append(requests, requestFor("", rival.Name))
	}
	return requests
}

// everyGateway goes by their Services, since only a gateway with one has a rule.
func (c cluster) everyGateway(ctx context.Context, _ client.Object) (requests []reconcile.Request) {
	all, err := c.gatewayServices(ctx)
	if err != nil {
		log.FromContext(ctx).Error(err, "cannot list the gateways")
	}
	for i := range all {
		requests = append(requests, requestFor("", all[i].Name))
	}
	return requests
}

// gatewayServices returns the cache's own objects, which must not be changed.
func (c cluster) gatewayServices(ctx context.Context) ([]corev1.Service, error) {
	var list corev1.ServiceList
	err := c.client.List(ctx, &list, client.InNamespace(c.options.GatewayNamespace), client.UnsafeDisableDeepCopy)
	return list.Items, err
}
