package status

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
)

// cluster reads from the cache, and makes every change that precast-status makes.
type cluster struct {
	client  client.Client
	events  events.EventRecorder
	options Options
}

// The cache's indexes.
const (
	byBackend     = "backend"     // tor Deployments, by "namespace/name" of a backend
	byClaimedName = "claimedName" // hijacking Services, by outside name
)

// cacheOptions select what is cached. Any Service may be a backend, so all are.
func cacheOptions(options Options) cache.Options {
	byObject := map[client.Object]cache.ByObject{
		&appsv1.Deployment{}: {Label: labels.SelectorFromSet(labels.Set{api.ManagedByLabel: api.ManagedBy})},
	}
	if options.writesRules() {
		rules := options.rulesConfigMap()
		byObject[&corev1.ConfigMap{}] = cache.ByObject{Namespaces: map[string]cache.Config{
			rules.Namespace: {FieldSelector: fields.OneTermEqualSelector("metadata.name", rules.Name)},
		}}
	}
	return cache.Options{ByObject: byObject, DefaultTransform: trim, ReaderFailOnMissingInformer: true}
}

type pointerTo[T any] interface {
	*T
	client.Object
}

// find returns a cached object, or nil if there is none.
func find[T any, P pointerTo[T]](ctx context.Context, c cluster, key client.ObjectKey) (*T, error) {
	object := new(T)
	if err := c.client.Get(ctx, key, P(object)); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

// findChild returns a cached object if precast rendered it for a parent of the given kind, or else nil.
func findChild[T any, P pointerTo[T]](ctx context.Context, c cluster, key client.ObjectKey, kind string) (*T, error) {
	object, err := find[T, P](ctx, c, key)
	if object == nil || !isLiveChild(P(object), kind) {
		return nil, err
	}
	return object, nil
}

// isLiveChild ignores the parent's name in the mark: an overlay that adds a prefix to the output renames parent and
// children alike, but not the mark. A child that is being deleted counts as gone, although a finalizer may hold it.
func isLiveChild(child client.Object, parentKind string) bool {
	return child.GetDeletionTimestamp() == nil &&
		child.GetLabels()[api.ManagedByLabel] == api.ManagedBy &&
		strings.HasPrefix(child.GetAnnotations()[api.OwnerAnnotation], api.Owner(parentKind, ""))
}

// secretsAnnotation exists only in the cache, where it stands in for a Deployment's pod template.
const secretsAnnotation = "secrets"

var (
	keptLabels      = []string{api.ManagedByLabel, api.HijackLabel, appLabel}
	keptAnnotations = []string{
		api.OwnerAnnotation, api.OnionAddressAnnotation, api.BackendsAnnotation, api.DNSNameAnnotation, secretsAnnotation,
	}
)

// trim drops all that no controller reads from an object on its way into the cache, such
// as the other field managers. So a cached object must never be written back whole.
func trim(object any) (any, error) {
	switch o := object.(type) {
	case *appsv1.Deployment:
		noteSecrets(o)
		o.Spec = appsv1.DeploymentSpec{Replicas: o.Spec.Replicas}
	case *corev1.Service:
		s := o.Spec
		o.Spec = corev1.ServiceSpec{Type: s.Type, ClusterIP: s.ClusterIP, ClusterIPs: s.ClusterIPs, Ports: s.Ports}
		o.Status = corev1.ServiceStatus{}
	case *unstructured.Unstructured:
		spec, _ := o.Object["spec"].(map[string]any)
		o.Object["spec"] = pick(spec, keptSpecFields)
	}
	if o, ok := object.(metav1.Object); ok {
		o.SetLabels(pick(o.GetLabels(), keptLabels))
		o.SetAnnotations(pick(o.GetAnnotations(), keptAnnotations))
		o.SetManagedFields(slices.DeleteFunc(o.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager != writerName || entry.Operation != metav1.ManagedFieldsOperationApply
		}))
	}
	return object, nil
}

func noteSecrets(d *appsv1.Deployment) {
	names := sets.New[string]()
	for _, spec := range krm.FromChild(d).PodSpecs() {
		for _, use := range spec.Uses() {
			if use.GroupKind == krm.SecretKind {
				names.Insert(use.Name)
			}
		}
	}
	if len(names) > 0 {
		metav1.SetMetaDataAnnotation(&d.ObjectMeta, secretsAnnotation, strings.Join(sets.List(names), ", "))
	}
}

func pick[V any](all map[string]V, keys []string) map[string]V {
	maps.DeleteFunc(all, func(key string, _ V) bool { return !slices.Contains(keys, key) })
	return all
}

var writes = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "precast_status_writes_total",
	Help: "Changes made to the cluster, by target: status, label or rules.",
}, []string{"target"})

// writeStatus replaces a parent's status if it differs, and announces a new verdict. A status or a label
// follows from its old value, so each is written on condition that the object is still as it was cached.
func (c cluster) writeStatus(ctx context.Context, object *unstructured.Unstructured, before *parent, status any) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(status)
	if err != nil || equality.Semantic.DeepEqual(fields, object.Object["status"]) {
		return err
	}
	patch := client.MergeFromWithOptions(object.DeepCopy(), client.MergeFromWithOptimisticLock{})
	object.Object["status"] = fields
	if err := c.client.Status().Patch(ctx, object, patch); err != nil {
		return unlessStale("write the status", err)
	}
	writes.WithLabelValues("status").Inc()
	after, err := parentFrom(object)
	was, now := before.verdict(), after.verdict()
	if err == nil && (now.health != was.health || now.reason != was.reason) { // A new message alone deserves no Event.
		c.announce(ctx, object, now)
	}
	return err
}

// writeHijack sets a Service's hijack label, and becomes one of its managers.
func (c cluster) writeHijack(ctx context.Context, service *corev1.Service, value string) error {
	label := corev1apply.Service(service.Name, service.Namespace).
		WithUID(service.UID).
		WithResourceVersion(service.ResourceVersion).
		WithLabels(map[string]string{api.HijackLabel: value})
	if err := c.client.Apply(ctx, label, client.ForceOwnership); err != nil {
		return unlessStale("label the Service", err)
	}
	writes.WithLabelValues("label").Inc()
	log.FromContext(ctx).Info("set the hijack label", "from", service.Labels[api.HijackLabel], "to", value)
	return nil
}

// writeRules sets the entry in CoreDNS's ConfigMap, which it makes if need be.
func (c cluster) writeRules(ctx context.Context, rules string) error {
	key := c.options.rulesConfigMap()
	entry := corev1apply.ConfigMap(key.Name, key.Namespace).WithData(map[string]string{c.options.CoreDNSKey: rules})
	if err := c.client.Apply(ctx, entry, client.ForceOwnership); err != nil {
		return fmt.Errorf("write the rules: %w", err)
	}
	writes.WithLabelValues("rules").Inc()
	log.FromContext(ctx).Info("wrote the rules")
	return nil
}

// unlessStale drops the error of a write from a stale cache: the event that
// brings the cache up to date also brings another attempt.
func unlessStale(action string, err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%s: %w; apply the RBAC in deploy/ of this version", action, err)
	}
	return fmt.Errorf("%s: %w", action, err)
}

func (c cluster) announce(ctx context.Context, parent client.Object, v verdict) {
	log.FromContext(ctx).Info(v.message, "ready", v.health == healthy, "reason", v.reason)
	eventType := corev1.EventTypeWarning
	switch {
	case v.health == stalled:
	case v.reason == reasonHijackPending, v.reason == reasonHijackNotServed:
		return // These lie on every way to Ready.
	case v.reason == reasonReady, v.reason == reasonRollingOut:
		eventType = corev1.EventTypeNormal
	}
	// An Event's note holds at most 1,024 bytes.
	c.events.Eventf(parent, nil, eventType, v.reason, "WriteStatus", "%.1000s", v.message)
}
