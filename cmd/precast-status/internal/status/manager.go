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
	"strings"
	"time"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/precast-krm/precast/api"
)

// writerName names the field manager, the Lease and the source of Events.
const writerName = "precast-status"

// Run works until ctx ends or the leader's Lease is lost. The options must be valid.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	clientOptions := client.Options{FieldOwner: writerName, Cache: &client.CacheOptions{Unstructured: true}}
	mgr, err := manager.New(config, manager.Options{
		Cache:                         cacheOptions(options),
		Client:                        clientOptions,
		Metrics:                       metricsserver.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress:        options.HealthAddress,
		LeaderElection:                options.LeaderElect,
		LeaderElectionID:              writerName,
		LeaderElectionNamespace:       options.LeaseNamespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return err
	}
	c := cluster{mgr.GetClient(), mgr.GetEventRecorder(writerName), options}
	if err := c.setUp(ctx, mgr); meta.IsNoMatchError(err) {
		return fmt.Errorf("%w; install the CRDs with `kubectl apply --server-side -k deploy`", err)
	} else if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// setUp asks the cache for every kind before the manager starts. So a process becomes
// ready, and stands for election, only once it has seen the whole cluster.
func (c cluster) setUp(ctx context.Context, mgr manager.Manager) error {
	informers := mgr.GetCache()
	for _, k := range c.kinds() {
		if err := k.register(ctx, mgr); err != nil {
			return err
		}
	}
	hasSynced := func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), 500*time.Millisecond)
		defer cancel()
		if !informers.WaitForCacheSync(ctx) {
			return errors.New("the cache has not synced")
		}
		return nil
	}
	return errors.Join(
		informers.IndexField(ctx, &appsv1.Deployment{}, byBackend, backendKeys),
		informers.IndexField(ctx, &corev1.Service{}, byClaimedName, claimKeys),
		c.registerRules(ctx, mgr),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("cache", hasSynced),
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

// Options are the flags of precast-status.
type Options struct {
	GatewayNamespace, ClusterDomain string
	CoreDNSConfigMap, CoreDNSKey    string
	LeaderElect                     bool
	LeaseNamespace                  string
	MetricsAddress, HealthAddress   string
	// Resolver is nil outside a pod, where DNS says nothing about the cluster's.
	Resolver Resolver
}

// AddFlags also sets the defaults, which suit one process outside a cluster.
func (o *Options) AddFlags(command *cobra.Command) {
	f := command.Flags()
	f.SortFlags = false
	f.StringVar(&o.GatewayNamespace, "gateway-namespace", api.DefaultGatewayNamespace,
		"where gateways run, as in the setting egress.namespace")
	f.StringVar(&o.ClusterDomain, "cluster-domain", api.DefaultClusterDomain, "the cluster's DNS domain")
	f.StringVar(&o.CoreDNSConfigMap, "coredns-configmap", api.DefaultRulesConfigMap,
		"`NAMESPACE/NAME` of the ConfigMap for the rewrite rules; empty for none")
	f.StringVar(&o.CoreDNSKey, "coredns-key", api.DefaultRulesKey, "the entry of that ConfigMap that holds the rules")
	f.BoolVar(&o.LeaderElect, "leader-elect", false, "work only while holding the Lease precast-status")
	f.StringVar(&o.LeaseNamespace, "lease-namespace", api.DefaultStatusWriterNamespace, "the namespace of that Lease")
	f.StringVar(&o.MetricsAddress, "metrics-address", "0", "`HOST:PORT` for /metrics; 0 for none")
	f.StringVar(&o.HealthAddress, "health-address", "0", "`HOST:PORT` for /healthz and /readyz; 0 for none")
}

// Validate reports every bad option. The first two end up in CoreDNS's configuration.
func (o Options) Validate() error {
	return errors.Join(
		badFlag("gateway-namespace", o.GatewayNamespace, validation.IsDNS1123Label),
		badFlag("cluster-domain", o.ClusterDomain, validation.IsDNS1123Subdomain),
		badFlag("coredns-configmap", o.CoreDNSConfigMap, isConfigMapReference),
		badFlag("coredns-key", o.CoreDNSKey, isRulesKey),
		badFlag("lease-namespace", o.LeaseNamespace, validation.IsDNS1123Label),
	)
}

func (o Options) writesRules() bool { return o.CoreDNSConfigMap != "" }

func (o Options) rulesConfigMap() types.NamespacedName {
	namespace, name, _ := strings.Cut(o.CoreDNSConfigMap, "/")
	return types.NamespacedName{Namespace: namespace, Name: name}
}

func badFlag(flag, value string, faults func(string) []string) error {
	if found := faults(value); len(found) > 0 {
		return fmt.Errorf("--%s %q: %s", flag, value, found[0])
	}
	return nil
}

func isConfigMapReference(value string) []string {
	namespace, name, _ := strings.Cut(value, "/")
	faults := append(validation.IsDNS1123Label(namespace), validation.IsDNS1123Subdomain(name)...)
	if value != "" && len(faults) > 0 {
		return []string{"must be a ConfigMap's NAMESPACE/NAME, or empty to write no rules"}
	}
	return nil
}

func isRulesKey(value string) []string {
	if value == "Corefile" {
		return []string{"the whole entry is replaced; name one that the Corefile imports"}
	}
	return validation.IsConfigMapKey(value)
}
