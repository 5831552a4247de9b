package status

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/precast-krm/precast/api"
)

// The label that egress-operator's CoreDNS plugin, too, asks of a gateway's Service.
const appLabel, gatewayApp = "app", "egress-gateway"

const rulesHeader = "# Written by precast-status, which undoes any change.\n"

var hostName = regexp.MustCompile(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)

// hijacks reports whether a Service in the gateways' namespace claims its outside name.
// It need not be precast's, so that DNS has no gap while gateways are taken over.
func hijacks(service client.Object) bool {
	labels := service.GetLabels()
	return labels[appLabel] == gatewayApp && labels[api.HijackLabel] == api.HijackOn
}

// outsideName returns a gateway's host in the form in which DNS compares names.
func outsideName(service client.Object) string {
	return api.CanonicalHost(service.GetAnnotations()[api.DNSNameAnnotation])
}

func claimKeys(service client.Object) []string {
	if !hijacks(service) {
		return nil
	}
	return []string{outsideName(service)}
}

// oldest returns the claim on a name that wins, or nil if there is none.
func oldest(claims []corev1.Service) *corev1.Service {
	if len(claims) == 0 {
		return nil
	}
	return new(slices.MinFunc(claims, func(a, b corev1.Service) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}))
}

// checkOutsideName guards CoreDNS, which cannot start if one line is bad.
func checkOutsideName(name, clusterDomain string) error {
	switch {
	case len(name) > validation.DNS1123SubdomainMaxLength || !hostName.MatchString(name):
		return errors.New("is not a host name")
	case strings.HasSuffix("."+name, "."+clusterDomain):
		return errors.New("is inside the cluster's own domain")
	}
	return nil
}

// rewriteRules returns CoreDNS's rules for the Services in the gateways' namespace, sorted by name.
func rewriteRules(services []corev1.Service, clusterDomain string) (rules []string) {
	claims := map[string][]corev1.Service{}
	for _, service := range services {
		if name := outsideName(&service); hijacks(&service) && checkOutsideName(name, clusterDomain) == nil {
			claims[name] = append(claims[name], service)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(claims)) {
		rules = append(rules, rewriteRule(oldest(claims[name]), clusterDomain))
	}
	return rules
}

func rewriteRule(service *corev1.Service, clusterDomain string) string {
	return api.RewriteRule(outsideName(service), service.Name, service.Namespace, clusterDomain)
}

func (c cluster) registerRules(ctx context.Context, mgr manager.Manager) error {
	if !c.options.writesRules() {
		return nil
	}
	if _, err := mgr.GetCache().GetInformer(ctx, &corev1.ConfigMap{}); err != nil {
		return err
	}
	toEntry := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
		if _, isService := o.(*corev1.Service); isService && o.GetNamespace() != c.options.GatewayNamespace {
			return nil
		}
		return requestFor("", c.options.CoreDNSKey)
	})
	return builder.ControllerManagedBy(mgr).
		Named("coredns").
		WithOptions(controllerOptions()).
		Watches(&corev1.Service{}, toEntry).
		Watches(&corev1.ConfigMap{}, toEntry).
		Complete(reconcile.Func(c.reconcileRules))
}

// reconcileRules keeps the entry of rewrite rules. Like every controller it
// starts only after the cache has synced, so it never writes a partial list.
func (c cluster) reconcileRules(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	time.Sleep(500 * time.Millisecond) // to gather a burst of changes into one write
	var all corev1.ServiceList
	listErr := c.client.List(ctx, &all, client.InNamespace(c.options.GatewayNamespace), client.UnsafeDisableDeepCopy)
	rules := rewriteRules(all.Items, c.options.ClusterDomain)
	current, err := c.currentRules(ctx)
	// A cluster that never hijacks keeps its CoreDNS ConfigMap as it is, or goes without.
	if err := cmp.Or(listErr, err); err != nil || current == "" && len(rules) == 0 {
		return reconcile.Result{}, err
	}
	entry, holdsFor := nextEntry(current, rulesHeader+strings.Join(rules, ""), time.Now())
	if entry == current {
		return reconcile.Result{RequeueAfter: holdsFor}, nil
	}
	// The changed ConfigMap brings us back.
	return reconcile.Result{}, c.writeRules(ctx, entry)
}

// currentRules returns the entry, or "" if there is none.
func (c cluster) currentRules(ctx context.Context) (string, error) {
	if !c.options.writesRules() {
		return "", nil
	}
	configMap, err := find[corev1.ConfigMap](ctx, c, c.options.rulesConfigMap())
	if configMap == nil {
		return "", err
	}
	return configMap.Data[c.options.CoreDNSKey], nil
}

// CoreDNS reads its config twice as it starts or reloads: to load it, and then to learn what it
// need not load again. A change between the two stays unloaded until the next one. So every change
// is followed by another: the entry gets a rule that does nothing, and loses it after reloadDelay.
const (
	reloadRule = "rewrite stop name exact reload.precast.invalid reload.precast.invalid # until "
	// reloadDelay is longer than a kubelet takes to update a volume, so that CoreDNS sees both changes.
	reloadDelay = 3 * time.Minute
)

// nextEntry returns what the entry must be now, and how long that holds if it is only for a while.
func nextEntry(current, wanted string, now time.Time) (entry string, holdsFor time.Duration) {
	rules, until, _ := strings.Cut(current, reloadRule)
	if rules != wanted {
		return wanted + reloadRule + now.Add(reloadDelay).UTC().Format(time.RFC3339) + "\n", reloadDelay
	}
	if due, err := time.Parse(time.RFC3339+"\n", until); err == nil && due.After(now) {
		return current, due.Sub(now)
	}
	return wanted, 0
}

const (
	// hijackPatience allows for the kubelet to update CoreDNS's file, for its reload, and for caches to expire.
	hijackPatience = 5 * time.Minute
	lookupTimeout  = 5 * time.Second
	// DNS cannot be watched, so it is asked again: soon while a rule is on its way, and else seldom.
	recheckSoon, recheckSeldom = 5 * time.Second, time.Minute
)

// Resolver is what the writer needs of a [net.Resolver].
type Resolver interface {
	LookupHost(ctx context.Context, host string) ([]string, error)
}

// checkAnswer wants cluster DNS to answer the outside name with the gateway, and with nothing else.
// No message names the wrong addresses, which may differ in each answer.
func (g gateway) checkAnswer(ctx context.Context) verdict {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	name, own := outsideName(g.service), g.service.Spec
	// This asks as a client does: with no final dot, and so through the pod's search domains.
	addresses, err := g.options.Resolver.LookupHost(ctx, name)
	dnsErr, isDNSError := errors.AsType[*net.DNSError](err)
	isOutage := err != nil && (!isDNSError || !dnsErr.IsNotFound)

	served := newVerdict(healthy, reasonReady, "cluster DNS answers %s with the gateway, %s", name, own.ClusterIP)
	last := meta.FindStatusCondition(g.parent.Status.Conditions, conditionHijacked)
	switch {
	case len(addresses) > 0 && sets.New(own.ClusterIPs...).HasAll(addresses...):
		return served
	case isOutage && last != nil && last.Message == served.message:
		return served // An outage says nothing about the rule.
	case last == nil || last.Status == metav1.ConditionTrue || time.Since(last.LastTransitionTime.Time) < hijackPatience:
		return newVerdict(progressing, reasonHijackNotServed, "cluster DNS does not answer %s with the gateway yet", name)
	case isOutage:
		return newVerdict(stalled, reasonHijackNotServed,
			"cluster DNS gives the writer no answer for %s; check CoreDNS, and the writer's NetworkPolicies", name)
	}
	return newVerdict(stalled, reasonHijackNotServed, "cluster DNS does not answer %s with the gateway, so traffic goes "+
		"round it; check that the Corefile imports %s, has reload and lacks autopath, and that no node-local cache "+
		"sends the name elsewhere", name, g.options.CoreDNSKey)
}

// recordAnswer keeps a condition whose time says since when DNS has been wrong, across restarts of the writer.
// A rollout leaves it true, so that an outage afterwards still finds it.
func (g gateway) recordAnswer(conditions *[]metav1.Condition, v verdict) {
	if v != (verdict{}) {
		v.set(conditions, conditionHijacked, v.health == healthy, g.parent.Generation)
	} else if !g.parent.Spec.HijackDNS || meta.IsStatusConditionFalse(*conditions, conditionHijacked) {
		meta.RemoveStatusCondition(conditions, conditionHijacked)
	}
}

func recheckAfter(served verdict) time.Duration {
	if served.health == progressing {
		return recheckSoon
	}
	return recheckSeldom
}
