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
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
)

// parent is what the writer reads of any kind. The cache holds parents untyped, so that
// one with a spec that does not decode cannot stop the watch of all others.
type parent struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec parentSpec `json:"spec"`
	// Status has every field that is read back from any kind's status.
	Status onionv1alpha2.OnionServiceStatus `json:"status"`
}

// parentSpec is what the rendered children do not tell.
type parentSpec struct {
	HijackDNS bool            `json:"hijackDns"`
	Ports     []egressv1.Port `json:"ports"`
	Backends  int32           `json:"backends"`
}

var keptSpecFields = []string{"hijackDns", "ports", "backends"}

func parentFrom(object *unstructured.Unstructured) (*parent, error) {
	p := new(parent)
	return p, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, p)
}

// hadStatus reports whether precast rendered the parent earlier, even if its children are gone.
func (p *parent) hadStatus() bool { return p.Status.ObservedGeneration > 0 }

// statusAfter returns the parent's conditions with a new verdict: Ready, and Reconciling or Stalled while true.
func (p *parent) statusAfter(v verdict) api.Status {
	conditions := slices.Clone(p.Status.Conditions)
	v.set(&conditions, conditionReady, v.health == healthy, p.Generation)
	for state, condition := range map[health]string{progressing: conditionReconciling, stalled: conditionStalled} {
		if v.health == state {
			v.set(&conditions, condition, true, p.Generation)
		} else {
			meta.RemoveStatusCondition(&conditions, condition)
		}
	}
	return api.Status{ObservedGeneration: p.Generation, Conditions: conditions}
}

// verdict reads back what the conditions say. It is zero if there are none.
func (p *parent) verdict() verdict {
	ready := meta.FindStatusCondition(p.Status.Conditions, conditionReady)
	switch {
	case ready == nil:
		return verdict{}
	case ready.Status == metav1.ConditionTrue:
		return verdict{healthy, ready.Reason, ready.Message}
	case meta.IsStatusConditionTrue(p.Status.Conditions, conditionStalled):
		return verdict{stalled, ready.Reason, ready.Message}
	}
	return verdict{progressing, ready.Reason, ready.Message}
}

func (p *parent) childKey(suffix string) client.ObjectKey {
	return client.ObjectKey{Namespace: p.Namespace, Name: p.Name + suffix}
}

// kind is a kind of parent, and the reconciler that writes their status.
type kind struct {
	cluster
	schema.GroupVersionKind
	// watches lead from what else changes to the parents whose status depends on it.
	watches []watch
	// assess returns a pointer to the kind's own status type, or nil if there is none to write.
	// recheckAfter, unless zero, says that the status depends on something that cannot be watched.
	assess func(context.Context, *parent) (status any, recheckAfter time.Duration, err error)
}

type watch struct {
	object  client.Object
	parents handler.MapFunc
}

func (k kind) register(ctx context.Context, mgr manager.Manager) error {
	if _, err := mgr.GetCache().GetInformer(ctx, objectOf(k.GroupVersionKind)); err != nil {
		return err
	}
	b := builder.ControllerManagedBy(mgr).WithOptions(controllerOptions()).For(objectOf(k.GroupVersionKind))
	for _, w := range k.watches {
		b.Watches(w.object, handler.EnqueueRequestsFromMapFunc(w.parents))
	}
	return b.Complete(k)
}

func (k kind) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	object := objectOf(k.GroupVersionKind)
	if err := k.client.Get(ctx, request.NamespacedName, object); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	p, err := parentFrom(object)
	if err != nil {
		return reconcile.Result{}, reconcile.TerminalError(err)
	}
	status, recheckAfter, err := k.assess(ctx, p)
	if status != nil {
		err = errors.Join(err, k.writeStatus(ctx, object, p, status))
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	// Slow lookups during a DNS outage must not hold up the answer to a change.
	return reconcile.Result{RequeueAfter: recheckAfter, Priority: new(handler.LowPriority)}, nil
}

// kinds is the table of all that gets a status. A new kind needs one row here.
func (c cluster) kinds() []kind {
	backends := watch{objectOf(onionServiceKind), parentBefore(backendInfix)}
	return []kind{
		c.torKind(onionv1alpha2.Kind, c.onionStatus, watch{&corev1.Service{}, c.usersOfBackend}),
		c.torKind(onionv1alpha2.BalancedKind, c.balancedStatus, backends),
		c.torKind(onionv1alpha2.TorKind, torStatus),
		c.gatewayKind(),
	}
}

// daemon is a parent of one of tor's kinds, with the children that all those have. What is missing is nil.
type daemon struct {
	parent     *parent
	deployment *appsv1.Deployment
	service    *corev1.Service
}

// torKind returns the row of one of tor's kinds.
func (c cluster) torKind(name string, statusOf func(context.Context, daemon) (any, error), more ...watch) kind {
	assess := func(ctx context.Context, p *parent) (any, time.Duration, error) {
		deployment, deploymentErr := findChild[appsv1.Deployment](ctx, c, p.childKey(api.OnionDeploymentSuffix), name)
		service, err := find[corev1.Service](ctx, c, p.childKey(api.OnionServiceSuffix))
		if err := cmp.Or(deploymentErr, err); err != nil || deployment == nil && !p.hadStatus() {
			return nil, 0, err
		}
		status, err := statusOf(ctx, daemon{p, deployment, service})
		return status, 0, err
	}
	watches := []watch{{&appsv1.Deployment{}, parentOfDaemon}, {&corev1.Service{}, parentBefore(api.OnionServiceSuffix)}}
	return kind{c, onionv1alpha2.GroupVersion.WithKind(name), append(watches, more...), assess}
}

// parentBefore finds the parent of a child that has the parent's name, and then a separator.
func parentBefore(separator string) handler.MapFunc {
	return func(_ context.Context, child client.Object) []reconcile.Request {
		if end := strings.LastIndex(child.GetName(), separator); end > 0 {
			return requestFor(child.GetNamespace(), child.GetName()[:end])
		}
		return nil
	}
}

// parentsOfAll lists cached objects, and finds the parents of each.
func (c cluster) parentsOfAll(
	ctx context.Context, list client.ObjectList, selected client.ListOption, parentsOf handler.MapFunc,
) (requests []reconcile.Request) {
	if err := c.client.List(ctx, list, selected, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "cannot list what depends on a changed object")
	}
	items, _ := meta.ExtractList(list) // it is a list
	for _, item := range items {
		requests = append(requests, parentsOf(ctx, item.(client.Object))...)
	}
	return requests
}

func requestFor(namespace, name string) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}}
}

func objectOf(kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}
