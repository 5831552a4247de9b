package status

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/cmd/precast-status/internal/status/parent"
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
func fillCache(ctx context.Context, c cache.Cache, options Options) error {
	kinds := []client.Object{&parent.OnionService{}, &parent.ExternalService{}}
	if options.writesRules() {
		kinds = append(kinds, &corev1.ConfigMap{})
	}
	for _, kind := range kinds {
		if _, err := c.GetInformer(ctx, kind); err != nil {
			return err
		}
	}
	return errors.Join(
		c.IndexField(ctx, &appsv1.Deployment{}, byBackend, backendKeys),
		c.IndexField(ctx, &corev1.Service{}, byClaimedName, claimKeys),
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
