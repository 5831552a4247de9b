package status

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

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

// conditionsAfter returns the parent's conditions with a new verdict: Ready, and Reconciling or Stalled while true.
func (p *parent) conditionsAfter(v verdict) []metav1.Condition {
	conditions := slices.Clone(p.Status.Conditions)
	v.set(&conditions, conditionReady, v.health == healthy, p.Generation)
	for state, condition := range map[health]string{progressing: conditionReconciling, stalled: conditionStalled} {
		if v.health == state {
			v.set(&conditions, condition, true, p.Generation)
		} else {
			meta.RemoveStatusCondition(&conditions, condition)
		}
	}
	return conditions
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

// assessment is what a kind makes of one parent.
type assessment struct {
	// status points to the kind's own status type. It is nil if there is none to write.
	status any
	// recheckAfter, unless zero, says that the status depends on something that cannot be watched.
	recheckAfter time.Duration
}

// statusReconciler writes the status of one kind's parents.
type statusReconciler struct {
	cluster
	kind kind
}

func (r statusReconciler) register(mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr).WithOptions(controllerOptions()).For(objectOf(r.kind.GroupVersionKind))
	for _, w := range r.kind.watches {
		b.Watches(w.object, handler.EnqueueRequestsFromMapFunc(w.parents))
	}
	return b.Complete(r)
}

func (r statusReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	object := objectOf(r.kind.GroupVersionKind)
	if err := r.client.Get(ctx, request.NamespacedName, object); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	p, err := parentFrom(object)
	if err != nil {
		return reconcile.Result{}, reconcile.TerminalError(err)
	}
	found, err := r.kind.assess(ctx, p)
	if found.status != nil {
		err = errors.Join(err, r.writeStatus(ctx, object, p, found.status))
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	// Slow lookups during a DNS outage must not hold up the answer to a change.
	return reconcile.Result{RequeueAfter: found.recheckAfter, Priority: new(handler.LowPriority)}, nil
}

// kind is a kind of parent, and how to work out its status.
type kind struct {
	schema.GroupVersionKind
	// watches lead from what else changes to the parents whose status depends on it.
	watches []watch
	assess  func(context.Context, *parent) (assessment, error)
}

type watch struct {
	object  client.Object
	parents handler.MapFunc
}

// kinds is the table of all that gets a status. A new kind needs one row here.
func (c cluster) kinds() []kind {
	backends := watch{objectOf(onionServiceKind), parentBefore(backendInfix)}
	return []kind{
		c.torKind(onionv1alpha2.Kind, c.onionStatus, watch{&corev1.Service{}, c.usersOfBackend}),
		c.torKind(onionv1alpha2.BalancedKind, c.balancedStatus, backends),
		c.torKind(onionv1alpha2.TorKind, torStatus),
		{egressv1.GroupVersion.WithKind(egressv1.Kind), c.gatewayWatches(), c.assessGateway},
	}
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
