package status

import (
	"context"
	"errors"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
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
