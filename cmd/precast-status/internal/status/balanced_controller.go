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
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/precast-krm/precast/api"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/cmd/precast-status/internal/status/parent"
)

// balancedController writes the status of OnionBalancedServices. It takes
// that of their backends from what the onion controller has written.
type balancedController struct{ writer }

func (c balancedController) register(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).
		WithOptions(controllerOptions()).
		For(&parent.OnionBalancedService{}).
		Watches(&appsv1.Deployment{}, enqueueParent(api.OnionDeploymentSuffix)).
		Watches(&corev1.Service{}, enqueueParent(api.OnionServiceSuffix)).
		Watches(&parent.OnionService{}, handler.EnqueueRequestsFromMapFunc(balancedParentOf)).
		Complete(reconcile.AsReconciler(c.client, c))
}

func balancedParentOf(_ context.Context, backend client.Object) (requests []reconcile.Request) {
	for number := 1; number <= api.MaxBackends; number++ {
		requests = append(requests, onionParentOf(backend, api.BackendName("", number))...)
	}
	return requests
}

func (c balancedController) Reconcile(ctx context.Context, p *parent.OnionBalancedService) (reconcile.Result, error) {
	b, err := c.observe(ctx, p)
	if err != nil || !isRendered(b.front, p.Status.ObservedGeneration) {
		return reconcile.Result{}, err
	}
	status := b.status()
	if equality.Semantic.DeepEqual(status, p.Status) {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, c.writeStatus(ctx, p, status, p.Status.Conditions, status.Conditions)
}

func (c balancedController) observe(ctx context.Context, p *parent.OnionBalancedService) (balanced, error) {
	const kind = onionv1alpha2.BalancedKind
	front, frontErr := findChild[appsv1.Deployment](ctx, c.client, childKey(p, api.OnionDeploymentSuffix), kind)
	service, serviceErr := find[corev1.Service](ctx, c.client, childKey(p, api.OnionServiceSuffix))
	b, err := balanced{parent: p, front: front, service: service}, errors.Join(frontErr, serviceErr)
	for number := 1; number <= min(int(p.Spec.Backends), api.MaxBackends) && err == nil; number++ {
		var backend *parent.OnionService
		backend, err = findChild[parent.OnionService](ctx, c.client, childKey(p, api.BackendName("", number)), kind)
		b.backends = append(b.backends, backend)
	}
	return b, err
}
