package status

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

// oldestFirst orders the claims on a name: the first wins.
func oldestFirst(a, b *corev1.Service) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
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
func rewriteRules(services []corev1.Service, clusterDomain string) []string {
	winners := map[string]*corev1.Service{}
	for i := range services {
		service := &services[i]
		name := outsideName(service)
		if !hijacks(service) || checkOutsideName(name, clusterDomain) != nil {
			continue
		}
		if rival := winners[name]; rival == nil || oldestFirst(service, rival) < 0 {
			winners[name] = service
		}
	}
	var rules []string
	for _, name := range slices.Sorted(maps.Keys(winners)) {
		rules = append(rules, rewriteRule(winners[name], clusterDomain))
	}
	return rules
}

func rewriteRule(service *corev1.Service, clusterDomain string) string {
	return api.RewriteRule(outsideName(service), service.Name, service.Namespace, clusterDomain)
}

// hasRuleTo reports whether any rule leads to a Service.
func hasRuleTo(rules string, service *corev1.Service) bool {
	return strings.Contains(rules, " "+service.Name+"."+service.Namespace+".svc.")
}
