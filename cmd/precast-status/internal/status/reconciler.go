package status

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
)

// cluster is what every controller works with.
type cluster struct {
	writer
	options Options
}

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

// conditionsAfter returns the parent's conditions with a new verdict.
func (p *parent) conditionsAfter(v verdict) []metav1.Condition {
	conditions := slices.Clone(p.Status.Conditions)
	v.record(&conditions, p.Generation)
	return conditions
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
	writer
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
