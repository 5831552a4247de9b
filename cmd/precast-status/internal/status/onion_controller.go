package status

import (
	"context"
	"errors"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/precast-krm/precast/api"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/cmd/precast-status/internal/status/parent"
)

// onionController writes the status of OnionServices.
type onionController struct{ writer }

func (c onionController) register(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).
		WithOptions(controllerOptions()).
		For(&parent.OnionService{}).
		Watches(&appsv1.Deployment{}, enqueueParent(api.OnionDeploymentSuffix)).
		Watches(&corev1.Service{}, handler.EnqueueRequestsFromMapFunc(c.usersOf)).
		Complete(reconcile.AsReconciler(c.client, c))
}

func (c onionController) Reconcile(ctx context.Context, p *parent.OnionService) (reconcile.Result, error) {
	o, err := c.observe(ctx, p)
	if err != nil || !o.ours() {
		return reconcile.Result{}, err
	}
	status := o.status()
	if equality.Semantic.DeepEqual(status, p.Status) {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, c.writeStatus(ctx, p, status, p.Status.Conditions, status.Conditions)
}

func (c onionController) observe(ctx context.Context, p *parent.OnionService) (onion, error) {
	deployment, deploymentErr := findChild[appsv1.Deployment](ctx, c.client, childKey(p, api.OnionDeploymentSuffix),
		onionv1alpha2.Kind)
	service, serviceErr := find[corev1.Service](ctx, c.client, childKey(p, api.OnionServiceSuffix))
	o := onion{parent: p, deployment: deployment, service: service, backends: map[types.NamespacedName]*corev1.Service{}}
	if err := errors.Join(deploymentErr, serviceErr); err != nil || deployment == nil {
		return o, err
	}
	for _, b := range backendsOf(deployment) {
		found, err := find[corev1.Service](ctx, c.client, b.service)
		if err != nil {
			return o, err
		}
		o.backends[b.service] = found
	}
	return o, nil
}

// usersOf returns the OnionServices that have a Service as a child or a backend.
func (c onionController) usersOf(ctx context.Context, service client.Object) []reconcile.Request {
	var deployments appsv1.DeploymentList
	if err := c.client.List(ctx, &deployments,
		client.MatchingFields{byBackend: client.ObjectKeyFromObject(service).String()}); err != nil {
		log.FromContext(ctx).Error(err, "cannot list the users of a backend")
	}
	users := onionParentOf(service, api.OnionServiceSuffix)
	for _, d := range deployments.Items {
		users = append(users, onionParentOf(&d, api.OnionDeploymentSuffix)...)
	}
	return users
}

func childKey(p client.Object, suffix string) client.ObjectKey {
	return client.ObjectKey{Namespace: p.GetNamespace(), Name: p.GetName() + suffix}
}

// enqueueParent reconciles the parent of a child whose name ends in suffix.
func enqueueParent(suffix string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, child client.Object) []reconcile.Request {
		return onionParentOf(child, suffix)
	})
}

func onionParentOf(child client.Object, suffix string) []reconcile.Request {
	name, found := strings.CutSuffix(child.GetName(), suffix)
	if !found {
		return nil
	}
	return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: child.GetNamespace(), Name: name}}}
}
