// Package status is the work of precast-status: what only a live cluster knows.
//
// One reconciler writes the status of each kind in a table, and the hijack label of
// gateways' Services. A second turns those labels into CoreDNS's rewrite rules.
// They share a cache, keep no state, and write only a change.
package status

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// writerName names the field manager, the Lease and the source of Events.
const writerName = "precast-status"

// Run works until ctx ends or the leader's Lease is lost. The options must be valid.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	mgr, err := newManager(config, options)
	if err == nil {
		err = setUp(ctx, mgr, options)
	}
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("%w; install the CRDs with `kubectl apply --server-side -k deploy`", err)
	}
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newManager(config *rest.Config, options Options) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	err := errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme))
	if err != nil {
		return nil, err
	}
	clientOptions := client.Options{FieldOwner: writerName, Cache: &client.CacheOptions{Unstructured: true}}
	return manager.New(config, manager.Options{
		Scheme:                        scheme,
		Cache:                         cacheOptions(options),
		Client:                        clientOptions,
		Metrics:                       metricsserver.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress:        options.HealthAddress,
		LeaderElection:                options.LeaderElect,
		LeaderElectionID:              writerName,
		LeaderElectionNamespace:       options.LeaseNamespace,
		LeaderElectionReleaseOnCancel: true,
	})
}

func setUp(ctx context.Context, mgr manager.Manager, options Options) error {
	c := cluster{writer{client: mgr.GetClient(), events: mgr.GetEventRecorder(writerName)}, options}
	if err := c.fillCache(ctx, mgr.GetCache()); err != nil {
		return err
	}
	for _, k := range c.kinds() {
		if err := (statusReconciler{c.writer, k}).register(mgr); err != nil {
			return err
		}
	}
	return errors.Join(
		rulesReconciler{c}.register(mgr),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("cache", cacheSynced(mgr)),
	)
}

func controllerOptions() controller.Options {
	const firstRetry, slowestRetry = 100 * time.Millisecond, 30 * time.Second
	return controller.Options{
		MaxConcurrentReconciles: 8,
		ReconciliationTimeout:   time.Minute,
		// No event tells that a missing Role has arrived, so retries stay frequent.
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, slowestRetry),
	}
}

func cacheSynced(mgr manager.Manager) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), 500*time.Millisecond)
		defer cancel()
		if !mgr.GetCache().WaitForCacheSync(ctx) {
			return errors.New("the cache has not synced")
		}
		return nil
	}
}
