package status

import (
	"cmp"
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/precast-krm/precast/api"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/cmd/precast-status/internal/status/parent"
)

// torController writes the status of Tors.
type torController struct{ writer }

func (c torController) register(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).
		WithOptions(controllerOptions()).
		For(&parent.Tor{}).
		Watches(&appsv1.Deployment{}, enqueueParent(api.OnionDeploymentSuffix)).
		Complete(reconcile.AsReconciler(c.client, c))
}

func (c torController) Reconcile(ctx context.Context, p *parent.Tor) (reconcile.Result, error) {
	key := childKey(p, api.OnionDeploymentSuffix)
	deployment, err := findChild[appsv1.Deployment](ctx, c.client, key, onionv1alpha2.TorKind)
	if err != nil || !isRendered(deployment, p.Status.ObservedGeneration) {
		return reconcile.Result{}, err
	}
	status := torStatus(p, deployment)
	if equality.Semantic.DeepEqual(status, p.Status) {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, c.writeStatus(ctx, p, status, p.Status.Conditions, status.Conditions)
}

func torStatus(p *parent.Tor, deployment *appsv1.Deployment) onionv1alpha2.TorStatus {
	status := onionv1alpha2.TorStatus{ObservedGeneration: p.Generation, Conditions: p.Status.DeepCopy().Conditions}
	torVerdict(p, deployment).record(&status.Conditions, p.Generation)
	return status
}

func torVerdict(p *parent.Tor, deployment *appsv1.Deployment) verdict {
	switch {
	case deployment == nil:
		return childMissing("Deployment", p.Name+api.OnionDeploymentSuffix)
	case ptr.Deref(deployment.Spec.Replicas, 1) == 0:
		return newVerdict(healthy, reasonReady, "no pod is wanted")
	}
	return cmp.Or(checkPods(deployment), newVerdict(healthy, reasonReady, "tor is ready"))
}
