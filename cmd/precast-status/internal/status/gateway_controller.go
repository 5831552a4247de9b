package status

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	"github.com/precast-krm/precast/cmd/precast-status/internal/status/parent"
)

// gatewayController writes the status of ExternalServices, and the hijack label of their Services.
type gatewayController struct {
	writer
	options Options
}

func (c gatewayController) register(mgr manager.Manager) error {
	gateways := inNamespace(c.options.GatewayNamespace)
	b := builder.ControllerManagedBy(mgr).
		WithOptions(controllerOptions()).
		For(&parent.ExternalService{}).
		Watches(&appsv1.Deployment{}, handler.EnqueueRequestsFromMapFunc(gatewayOf), gateways).
		Watches(&corev1.Service{}, handler.EnqueueRequestsFromMapFunc(c.withRivals), gateways)
	if c.options.writesRules() {
		b.Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(c.everyGateway))
	}
	return b.Complete(reconcile.AsReconciler(c.client, c))
}

func (c gatewayController) Reconcile(ctx context.Context, p *parent.ExternalService) (reconcile.Result, error) {
	g, err := c.observe(ctx, p)
	if err != nil || !g.ours() {
		return reconcile.Result{}, err
	}
	if g.needsLabel() {
		if err = c.writeHijack(ctx, g.service, g.nextHijack()); err == nil {
			return reconcile.Result{}, nil // The changed Service brings us back for the status.
		}
	}
	if status := g.status(); !equality.Semantic.DeepEqual(status, p.Status) {
		err = errors.Join(err, c.writeStatus(ctx, p, status, p.Status.Conditions, status.Conditions))
	}
	return reconcile.Result{}, err
}

func (c gatewayController) observe(ctx context.Context, p *parent.ExternalService) (gateway, error) {
	key := client.ObjectKey{Namespace: c.options.GatewayNamespace, Name: p.Name}
	deployment, deploymentErr := findChild[appsv1.Deployment](ctx, c.client, key, egressv1.Kind)
	service, serviceErr := findChild[corev1.Service](ctx, c.client, key, egressv1.Kind)
	rules, rulesErr := currentRules(ctx, c.client, c.options)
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

func (c gatewayController) claimsOn(ctx context.Context, name string) ([]corev1.Service, error) {
	var claims corev1.ServiceList
	err := c.client.List(ctx, &claims, client.InNamespace(c.options.GatewayNamespace),
		client.MatchingFields{byClaimedName: name})
	return claims.Items, err
}

// withRivals returns a Service's gateway, and those that claim the same outside name.
func (c gatewayController) withRivals(ctx context.Context, service client.Object) []reconcile.Request {
	rivals, err := c.claimsOn(ctx, outsideName(service))
	if err != nil {
		log.FromContext(ctx).Error(err, "cannot list the claims on a name")
	}
	requests := gatewayOf(ctx, service)
	for _, rival := range rivals {
		requests = append(requests, gatewayRequest(rival.Name))
	}
	return requests
}

func (c gatewayController) everyGateway(ctx context.Context, _ client.Object) []reconcile.Request {
	var all parent.ExternalServiceList
	if err := c.client.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "cannot list ExternalServices")
	}
	requests := make([]reconcile.Request, len(all.Items))
	for i := range all.Items {
		requests[i] = gatewayRequest(all.Items[i].Name)
	}
	return requests
}

func gatewayOf(_ context.Context, child client.Object) []reconcile.Request {
	return []reconcile.Request{gatewayRequest(child.GetName())}
}

func gatewayRequest(name string) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Name: name}}
}

func inNamespace(namespace string) builder.Predicates {
	return builder.WithPredicates(predicate.NewPredicateFuncs(func(object client.Object) bool {
		return object.GetNamespace() == namespace
	}))
}
