package status

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// rulesDelay gathers a burst of changes into one write.
const rulesDelay = 500 * time.Millisecond

// coreDNSController keeps the entry of rewrite rules. Like every controller it
// starts only after the cache has synced, so it never writes a partial list.
type coreDNSController struct {
	writer
	options Options
}

func (c coreDNSController) register(mgr manager.Manager) error {
	if !c.options.writesRules() {
		return nil
	}
	soon := enqueueAfter(rulesDelay, reconcile.Request{NamespacedName: c.options.rulesConfigMap()})
	return builder.ControllerManagedBy(mgr).
		Named("coredns").
		WithOptions(controllerOptions()).
		Watches(&corev1.Service{}, soon, inNamespace(c.options.GatewayNamespace)).
		Watches(&corev1.ConfigMap{}, soon).
		Complete(c)
}

func (c coreDNSController) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var services corev1.ServiceList
	err := c.client.List(ctx, &services, client.InNamespace(c.options.GatewayNamespace), client.UnsafeDisableDeepCopy)
	if err != nil {
		return reconcile.Result{}, err
	}
	rules := rewriteRules(services.Items, c.options.ClusterDomain)
	current, err := currentRules(ctx, c.client, c.options)
	// A cluster that never hijacks keeps its CoreDNS ConfigMap as it is, or goes without.
	if err != nil || current == "" && len(rules) == 0 {
		return reconcile.Result{}, err
	}
	entry, holdsFor := nextEntry(current, rulesHeader+strings.Join(rules, ""), time.Now())
	if entry == current {
		return reconcile.Result{RequeueAfter: holdsFor}, nil
	}
	// The changed ConfigMap brings us back.
	return reconcile.Result{}, c.writeEntry(ctx, request.NamespacedName, c.options.CoreDNSKey, entry)
}

// currentRules returns the entry, or "" if there is none.
func currentRules(ctx context.Context, reader client.Reader, options Options) (string, error) {
	if !options.writesRules() {
		return "", nil
	}
	configMap, err := find[corev1.ConfigMap](ctx, reader, options.rulesConfigMap())
	if configMap == nil {
		return "", err
	}
	return configMap.Data[options.CoreDNSKey], nil
}

func enqueueAfter(delay time.Duration, request reconcile.Request) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	return handler.Funcs{
		CreateFunc: func(_ context.Context, _ event.CreateEvent, q queue) { q.AddAfter(request, delay) },
		UpdateFunc: func(_ context.Context, _ event.UpdateEvent, q queue) { q.AddAfter(request, delay) },
		DeleteFunc: func(_ context.Context, _ event.DeleteEvent, q queue) { q.AddAfter(request, delay) },
	}
}
