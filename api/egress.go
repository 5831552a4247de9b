package api

import "strings"

// Labels and annotations of egress gateways, as egress-operator spelled them.
const (
	// GatewayLabel holds the ExternalService's name, and selects its pods.
	GatewayLabel = "egress.monzo.com/gateway"
	// DNSNameAnnotation holds the outside host that a gateway leads to.
	DNSNameAnnotation = "egress.monzo.com/dns-name"
	// HijackLabel, on a gateway's Service, says whether cluster DNS answers the
	// outside host with that Service.
	HijackLabel = "egress.monzo.com/hijack-dns"
	// AllowedLabelPrefix, followed by an ExternalService's name, is the label
	// that lets a pod use that gateway. Its value must be "true".
	AllowedLabelPrefix = "egress.monzo.com/allowed-"
	// AllowedNamespacesAnnotation, on an ExternalService, lists the namespaces
	// whose labelled pods its gateway admits, with commas. Without it, all are.
	AllowedNamespacesAnnotation = "precast.dev/allowed-namespaces"
	// AdminPortAnnotation, on a gateway pod, holds the port that serves its stats.
	AdminPortAnnotation = "egress.monzo.com/admin-port"
	// ConfigHashAnnotation, on a gateway pod, changes with Envoy's config, and
	// so replaces the pod.
	ConfigHashAnnotation = "egress.monzo.com/config-hash"
)

// The values of [HijackLabel].
const (
	HijackOff     = "false"
	HijackWaiting = "waiting-for-pods"
	HijackOn      = "true"
)

// DefaultGatewayNamespace is where gateways live unless the settings say otherwise.
const DefaultGatewayNamespace = "egress-operator-system"

// CanonicalHost returns the one spelling of the names that DNS takes for the same.
func CanonicalHost(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

// RewriteRule returns the line by which CoreDNS answers a host with a gateway's Service.
func RewriteRule(host, service, namespace, clusterDomain string) string {
	target := service + "." + namespace + ".svc." + clusterDomain
	return "rewrite stop name exact " + CanonicalHost(host) + " " + target + "\n"
}
