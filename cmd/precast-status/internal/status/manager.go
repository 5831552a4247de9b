// Package status is the work of precast-status: what only a live cluster knows.
//
// Three controllers share one cache. The onion controller writes the status of
// OnionServices. The gateway controller writes that of ExternalServices, and
// the hijack label of their Services. The CoreDNS controller turns those
// labels into rewrite rules. None keeps state, and each writes only a change.
// Two more write the status of Tors and OnionBalancedServices, if the cluster has those.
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

	"github.com/precast-krm/precast/cmd/precast-status/internal/status/parent"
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
	err := errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), parent.AddToScheme(scheme))
	if err != nil {
		return nil, err
	}
	return manager.New(config, manager.Options{
		Scheme:                        scheme,
		Cache:                         cacheOptions(options),
		Client:                        client.Options{FieldOwner: writerName},
		Metrics:                       metricsserver.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress:        options.HealthAddress,
		LeaderElection:                options.LeaderElect,
		LeaderElectionID:              writerName,
		LeaderElectionNamespace:       options.LeaseNamespace,
		LeaderElectionReleaseOnCancel: true,
	})
}

func setUp(ctx context.Context, mgr manager.Manager, options Options) error {
	if err := fillCache(ctx, mgr.GetCache(), options); err != nil {
		return err
	}
	w := writer{client: mgr.GetClient(), events: mgr.GetEventRecorder(writerName)}
	return errors.Join(
		onionController{w}.register(mgr),
		gatewayController{w, options}.register(mgr),
		coreDNSController{w, options}.register(mgr),
		whenListable(mgr, &parent.TorList{}, torController{w}.register),
		whenListable(mgr, &parent.OnionBalancedServiceList{}, balancedController{w}.register),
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
