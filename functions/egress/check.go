package egress

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	"github.com/precast-krm/precast/internal/krm"
)

// maxNameLength leaves room for the name in the key of the allowed- label.
const maxNameLength = validation.DNS1035LabelMaxLength - len("allowed-")

var (
	specPath  = field.NewPath("spec")
	portsPath = specPath.Child("ports")

	logLevels = []string{"trace", "debug", "info", "warning", "warn", "error", "critical", "off"}
)

// check reports all that the API server or Envoy would refuse, and all that
// would not work as its author expects.
func (g *gateway) check(report *krm.Report) {
	g.checkName(report)
	g.checkDNSName(report)
	g.checkPorts(report)
	g.checkOverrides(report)
	g.checkHijack(report)
	g.checkAllowedNamespaces(report)
	g.checkScaling(report)
	g.checkResources(report)
	g.checkTopologyMode(report)
	g.checkTopologyHints(report)
	g.checkEnvoyOptions(report)
}

func (g *gateway) checkName(report *krm.Report) {
	path := field.NewPath("metadata", "name")
	switch {
	case g.name == "":
		report.Errorf(path, "is missing; name the gateway")
	case len(g.name) > maxNameLength:
		report.Errorf(path, "has %d characters, too many for the label %sNAME; use at most %d",
			len(g.name), api.AllowedLabelPrefix, maxNameLength)
	case len(validation.IsDNS1035Label(g.name)) > 0:
		report.Errorf(path,
			`cannot name a Service; use lower-case letters, digits and "-", with a letter first and no "-" last`)
	}
}

func (g *gateway) checkPorts(report *krm.Report) {
	if len(g.Ports) == 0 {
		report.Errorf(portsPath, `there are no ports; list those to proxy, as in "- port: 443"`)
	}
	firstAt := make(map[egressv1.Port]int, len(g.Ports))
	for i, port := range g.Ports {
		path := portsPath.Index(i)
		checkProtocol(report, path.Child("protocol"), port.Protocol)
		first, repeated := firstAt[port]
		switch {
		case port.Port < 1 || port.Port > math.MaxUint16:
			report.Errorf(path.Child("port"), "is missing or out of range; use a number from 1 to 65535")
		case repeated:
			report.Errorf(path, "%s port %d repeats %s; remove one", port.Protocol, port.Port, portsPath.Index(first))
		default:
			firstAt[port] = i
		}
	}
}

func checkProtocol(report *krm.Report, path *field.Path, protocol corev1.Protocol) {
	switch protocol {
	case corev1.ProtocolTCP, corev1.ProtocolUDP:
	case corev1.ProtocolSCTP:
		report.Errorf(path, "the gateway cannot proxy SCTP; use TCP or UDP")
	default:
		report.Errorf(path, "unknown protocol %q; use TCP or UDP, in capitals", protocol)
	}
}

func (g *gateway) checkEnvoyOptions(report *krm.Report) {
	if g.EnvoyLogLevel != "" && !slices.Contains(logLevels, g.EnvoyLogLevel) {
		report.Errorf(specPath.Child("envoyLogLevel"), "unknown level %q; use one of %s",
			g.EnvoyLogLevel, strings.Join(logLevels, ", "))
	}
	if g.EnvoyDNSRefreshRateS < 0 || g.EnvoyDNSRefreshRateS > math.MaxInt32 {
		report.Errorf(specPath.Child("envoyDnsRefreshRateS"), "is out of range; use 1 to %d seconds, or leave it out for 5",
			math.MaxInt32)
	}
	if limit := g.EnvoyClusterMaxConnections; limit != nil && *limit == 0 {
		report.Warnf(specPath.Child("envoyClusterMaxConnections"),
			"0 makes the gateway refuse every connection; raise it, or leave it out for 1024")
	}
}
