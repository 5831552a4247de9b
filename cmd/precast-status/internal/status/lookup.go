package status

import (
	"context"
	"errors"
	"net"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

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

// answer is what cluster DNS says of a name. A name that does not exist has no addresses.
type answer struct {
	addresses []string
	isOutage  bool
}

// lookUp asks as a client does: with no final dot, and so through the pod's search domains.
func lookUp(ctx context.Context, resolver Resolver, name string) *answer {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, err := resolver.LookupHost(ctx, name)
	dnsErr, isDNSError := errors.AsType[*net.DNSError](err)
	notFound := isDNSError && dnsErr.IsNotFound
	return &answer{addresses: addresses, isOutage: err != nil && !notFound}
}

// checkAnswer wants cluster DNS to answer the outside name with the gateway, and with nothing else.
// No message names the wrong addresses, which may differ in each answer.
func (g gateway) checkAnswer() verdict {
	if g.answer == nil {
		return verdict{}
	}
	name, own := outsideName(g.service), g.service.Spec
	served := newVerdict(healthy, reasonReady, "cluster DNS answers %s with the gateway, %s", name, own.ClusterIP)
	last := meta.FindStatusCondition(g.parent.Status.Conditions, conditionHijacked)
	switch {
	case len(g.answer.addresses) > 0 && sets.New(own.ClusterIPs...).HasAll(g.answer.addresses...):
		return served
	case g.answer.isOutage && last != nil && last.Message == served.message:
		return served // An outage says nothing about the rule.
	case last == nil || last.Status == metav1.ConditionTrue || time.Since(last.LastTransitionTime.Time) < hijackPatience:
		return newVerdict(progressing, reasonHijackNotServed, "cluster DNS does not answer %s with the gateway yet", name)
	case g.answer.isOutage:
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
	if g.answer != nil {
		v.set(conditions, conditionHijacked, v.health == healthy, g.parent.Generation)
	} else if !g.parent.Spec.HijackDNS || meta.IsStatusConditionFalse(*conditions, conditionHijacked) {
		meta.RemoveStatusCondition(conditions, conditionHijacked)
	}
}

func (g gateway) recheckAfter() time.Duration {
	if g.checkAnswer().health == progressing {
		return recheckSoon
	}
	return recheckSeldom
}
