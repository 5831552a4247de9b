package status

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
)

// gateway is an ExternalService and what surrounds it. What is missing is nil.
type gateway struct {
	options    Options
	parent     *parent
	deployment *appsv1.Deployment
	service    *corev1.Service
	winner     *corev1.Service // the oldest claim on the Service's outside name
	rules      string          // the CoreDNS entry as it is now
	answer     *answer         // nil unless the outside name was looked up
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

func (g gateway) status() *egressv1.ExternalServiceStatus {
	served := g.checkAnswer()
	ready := cmp.Or(g.checkSetUp(), served, newVerdict(healthy, reasonReady, "the gateway is ready"))
	status := &egressv1.ExternalServiceStatus{
		ObservedGeneration: g.parent.Generation,
		ReadyReplicas:      g.readyReplicas(),
		Conditions:         g.parent.conditionsAfter(ready),
	}
	g.recordAnswer(&status.Conditions, served)
	if g.service != nil {
		status.ClusterIP, status.HijackDNS = g.service.Spec.ClusterIP, g.hijack()
	}
	return status
}

// checkSetUp covers all that the API server can tell.
func (g gateway) checkSetUp() verdict {
	name := g.options.GatewayNamespace + "/" + g.parent.Name
	switch {
	case g.service == nil:
		return childMissing("Service", name)
	case g.deployment == nil:
		return childMissing("Deployment", name)
	}
	return cmp.Or(g.checkClaim(), g.checkPorts(), checkPods(g.deployment), g.checkLabel(), g.checkRule())
}

// checkPorts finds what client-side apply loses: it merges ports by number, whatever their protocol.
func (g gateway) checkPorts() verdict {
	for _, wanted := range g.parent.Spec.Ports {
		protocol := cmp.Or(wanted.Protocol, corev1.ProtocolTCP)
		leadsThere := func(port corev1.ServicePort) bool {
			return port.Protocol == protocol && (port.Port == wanted.Port || port.TargetPort.IntVal == wanted.Port)
		}
		if !slices.ContainsFunc(g.service.Spec.Ports, leadsThere) {
			return newVerdict(stalled, reasonPortMissing,
				"the Service has no %s port %d; apply precast's output with --server-side", protocol, wanted.Port)
		}
	}
	return verdict{}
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
	agrees := !hasRuleTo(g.rules, g.service)
	if g.hijack() == api.HijackOn {
		agrees = strings.Contains(g.rules, rewriteRule(g.service, g.options.ClusterDomain))
	}
	if agrees || !g.options.writesRules() {
		return verdict{}
	}
	return newVerdict(progressing, reasonHijackPending, "the rules in ConfigMap %s are out of date; if that lasts, "+
		"see the log of %s", g.options.CoreDNSConfigMap, writerName)
}

// nextHijack is the state table of [api.HijackLabel]. Once on, it stays on
// without pods: else traffic would go round the gateway whenever that fails.
func nextHijack(wanted, podReady bool, current string) string {
	switch {
	case !wanted:
		return api.HijackOff
	case podReady, current == api.HijackOn:
		return api.HijackOn
	default:
		return api.HijackWaiting
	}
}

// ownsHijack reports whether the writer is among the label's field managers,
// the label being all that it applies to a Service. Until it is, the label is
// lost when the fields of egress-operator's manager are cleared away.
func ownsHijack(service *corev1.Service) bool {
	return slices.ContainsFunc(service.ManagedFields, appliedByWriter)
}

func appliedByWriter(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == writerName && entry.Operation == metav1.ManagedFieldsOperationApply
}
