package api

// Labels and annotations of egress gateways, as egress-operator spelled them.
const (
	// GatewayLabel holds the ExternalService's name, and selects its pods.
	GatewayLabel = "egress.monzo.com/gateway"
	// DNSNameAnnotation holds the outside host that a gateway leads to.
	DNSNameAnnotation = "egress.monzo.com/dns-name"
	// HijackLabel, on a gateway's Service, says whether cluster DNS answers the
	// outside host with that Service.
	HijackLabel = "egress.monzo.com/hijack-dns"
)

// The values of [HijackLabel].
const (
	HijackOff     = "false"
	HijackWaiting = "waiting-for-pods"
	HijackOn      = "true"
)

// DefaultGatewayNamespace is where gateways live unless the settings say otherwise.
const DefaultGatewayNamespace = "egress-operator-system"
