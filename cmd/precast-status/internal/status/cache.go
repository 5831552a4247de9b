package status

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
)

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

// fillCache asks for every kind before the manager starts. So a process becomes
// ready, and stands for election, only once it has seen the whole cluster.
func (c cluster) fillCache(ctx context.Context, informers cache.Informers) error {
	var objects []client.Object
	for _, k := range c.kinds() {
		objects = append(objects, objectOf(k.GroupVersionKind))
	}
	if c.options.writesRules() {
		objects = append(objects, &corev1.ConfigMap{})
	}
	for _, object := range objects {
		if _, err := informers.GetInformer(ctx, object); err != nil {
			return err
		}
	}
	return errors.Join(
		informers.IndexField(ctx, &appsv1.Deployment{}, byBackend, backendKeys),
		informers.IndexField(ctx, &corev1.Service{}, byClaimedName, claimKeys),
	)
}

// find returns a cached object, or nil if there is none.
func find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, key client.ObjectKey) (*T, error) {
	object := new(T)
	if err := reader.Get(ctx, key, P(object)); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

// findChild returns a cached object if precast rendered it for a parent of the given kind, or else nil.
func findChild[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, key client.ObjectKey, parentKind string) (*T, error) {
	object, err := find[T, P](ctx, reader, key)
	if object == nil || !isLiveChild(P(object), parentKind) {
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

// trim drops all that no controller reads from an object on its way into the
// cache. So a cached object must never be written back whole.
func trim(object any) (any, error) {
	switch o := object.(type) {
	case *appsv1.Deployment:
		noteSecrets(o)
		o.Spec = appsv1.DeploymentSpec{Replicas: o.Spec.Replicas}
	case *corev1.Service:
		spec := o.Spec
		o.Spec = corev1.ServiceSpec{Type: spec.Type, ClusterIP: spec.ClusterIP, ClusterIPs: spec.ClusterIPs, Ports: spec.Ports}
		o.Status = corev1.ServiceStatus{}
	case *unstructured.Unstructured:
		spec, _ := o.Object["spec"].(map[string]any)
		o.Object["spec"] = pick(spec, keptSpecFields)
	}
	if o, ok := object.(metav1.Object); ok {
		o.SetLabels(pick(o.GetLabels(), keptLabels))
		o.SetAnnotations(pick(o.GetAnnotations(), keptAnnotations))
		var ours []metav1.ManagedFieldsEntry
		if i := slices.IndexFunc(o.GetManagedFields(), appliedByWriter); i >= 0 {
			ours = append(ours, o.GetManagedFields()[i])
		}
		o.SetManagedFields(ours)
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
