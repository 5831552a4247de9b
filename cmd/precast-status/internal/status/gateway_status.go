package status

import (
	"cmp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	"github.com/precast-krm/precast/cmd/precast-status/internal/status/parent"
)

// gateway is an ExternalService and what surrounds it. What is missing is nil.
type gateway struct {
	options    Options
	parent     *parent.ExternalService
	deployment *appsv1.Deployment
	service    *corev1.Service
	winner     *corev1.Service // the oldest claim on the Service's outside name
	rules      string          // the CoreDNS entry as it is now
}

// ours reports whether precast rendered the ExternalService, now or earlier.
func (g gateway) ours() bool {
	return g.deployment != nil || g.service != nil || g.parent.Status.ObservedGeneration > 0
}

func (g gateway) readyReplicas() int32 {
	if g.deployment == nil {
		return 0
	}
	return g.deployment.Status.ReadyReplicas
}

func (g gateway) hijack() string { return g.service.Labels[api.HijackLabel] }

func (g gateway) nextHijack() string {
	return nextHijack(g.parent.Spec.HijackDNS, g.readyReplicas() > 0, g.hijack())
}

func (g gateway) needsLabel() bool {
	return g.service != nil && (g.hijack() != g.nextHijack() || !ownsHijack(g.service))
}

func (g gateway) status() egressv1.ExternalServiceStatus {
	status := egressv1.ExternalServiceStatus{
		ObservedGeneration: g.parent.Generation,
		ReadyReplicas:      g.readyReplicas(),
		Conditions:         g.parent.Status.DeepCopy().Conditions,
	}
	if g.service != nil {
		status.ClusterIP, status.HijackDNS = g.service.Spec.ClusterIP, g.hijack()
	}
	g.verdict().record(&status.Conditions, g.parent.Generation)
	return status
}

func (g gateway) verdict() verdict {
	switch name := g.options.GatewayNamespace + "/" + g.parent.Name; {
	case g.service == nil:
		return childMissing("Service", name)
	case g.deployment == nil:
		return childMissing("Deployment", name)
	}
	return cmp.Or(g.checkClaim(), checkPods(g.deployment), g.checkLabel(), g.checkRule(),
		newVerdict(healthy, reasonReady, "the gateway is ready"))
}

func (g gateway) checkClaim() verdict {
	if !g.parent.Spec.HijackDNS {
		return verdict{}
	}
	name := outsideName(g.service)
	if err := checkOutsideName(name, g.options.ClusterDomain); err != nil {
		return newVerdict(stalled, reasonDNSNameInvalid, "%.253q %v, so it is not hijacked; "+
			"correct spec.dnsName and render again", name, err)
	}
	if hijacks(g.service) && g.winner != nil && g.winner.Name != g.service.Name {
		return newVerdict(stalled, reasonDNSNameTaken,
			"the older gateway %s hijacks %s; set hijackDns: false on one of the two", g.winner.Name, name)
	}
	return verdict{}
}

func (g gateway) checkLabel() verdict {
	if !g.needsLabel() {
		return verdict{}
	}
	return newVerdict(progressing, reasonHijackPending, "cannot label the Service %s=%s; see the log of %s",
		api.HijackLabel, g.nextHijack(), writerName)
}

// checkRule wants the CoreDNS entry to agree with the label, whether that is on or off.
func (g gateway) checkRule() verdict {
	agrees := !strings.Contains(g.rules, ruleEnding(g.service, g.options.ClusterDomain))
	if g.hijack() == api.HijackOn {
		agrees = strings.Contains(g.rules, rewriteRule(g.service, g.options.ClusterDomain))
	}
	if agrees || !g.options.writesRules() {
		return verdict{}
	}
	return newVerdict(progressing, reasonHijackPending, "the rules in ConfigMap %s are out of date; if that lasts, "+
		"see the log of %s", g.options.CoreDNSConfigMap, writerName)
}
