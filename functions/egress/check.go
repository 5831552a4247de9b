package egress

import (
	"cmp"
	"math"
	"net/netip"
	"regexp"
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
	specPath   = field.NewPath("spec")
	portsPath  = specPath.Child("ports")
	hijackPath = specPath.Child("hijackDns")

	logLevels = []string{"trace", "debug", "info", "warning", "warn", "error", "critical", "off"}
)

// check reports all that the API server or Envoy would refuse, and all that
// would not work as its author expects.
func (g *gateway) check() {
	g.checkName()
	if fault := hostFault(g.DNSName); fault != "" {
		g.report.Errorf(specPath.Child("dnsName"), "%s", fault)
	}
	g.checkPorts()
	g.checkHijack()
	g.checkAllowedNamespaces()
	g.checkScaling()
	g.checkResources()
	g.checkTopologyMode()
	g.checkEnvoyOptions()
}

func (g *gateway) checkName() {
	path := field.NewPath("metadata", "name")
	switch {
	case len(g.name) > maxNameLength:
		g.report.Errorf(path, "has %d characters, too many for the label %sNAME; use at most %d",
			len(g.name), api.AllowedLabelPrefix, maxNameLength)
	case len(validation.IsDNS1035Label(g.name)) > 0:
		g.report.Errorf(path,
			`cannot name a Service; use lower-case letters, digits and "-", with a letter first and no "-" last`)
	}
}

func (g *gateway) checkPorts() {
	if len(g.Ports) == 0 {
		g.report.Errorf(portsPath, `there are no ports; list those to proxy, as in "- port: 443"`)
	}
	firstAt := make(map[egressv1.Port]int, len(g.Ports))
	for i, port := range g.Ports {
		path := portsPath.Index(i)
		if port.Protocol != corev1.ProtocolTCP && port.Protocol != corev1.ProtocolUDP {
			g.report.Errorf(path.Child("protocol"), "the gateway cannot proxy %s; use TCP or UDP", port.Protocol)
		}
		g.report.CheckPort(path.Child("port"), port.Port)
		if first, repeated := firstAt[port]; !repeated {
			firstAt[port] = i
		} else if port.Port != 0 {
			g.report.Errorf(path, "%s port %d repeats %s; remove one", port.Protocol, port.Port, portsPath.Index(first))
		}
	}
}

func (g *gateway) checkEnvoyOptions() {
	if g.EnvoyLogLevel != "" && !slices.Contains(logLevels, g.EnvoyLogLevel) {
		g.report.Errorf(specPath.Child("envoyLogLevel"), "unknown level %q; use one of %s",
			g.EnvoyLogLevel, strings.Join(logLevels, ", "))
	}
	if g.EnvoyDNSRefreshRateS < 0 || g.EnvoyDNSRefreshRateS > math.MaxInt32 {
		g.report.Errorf(specPath.Child("envoyDnsRefreshRateS"), "is out of range; use 1 to %d seconds, or leave it out for 5",
			math.MaxInt32)
	}
	if limit := g.EnvoyClusterMaxConnections; limit != nil && *limit == 0 {
		g.report.Warnf(specPath.Child("envoyClusterMaxConnections"),
			"0 makes the gateway refuse every connection; raise it, or leave it out for 1024")
	}
}

const loopsBack = "would make the gateway connect to itself; name the outside host"

var (
	hostPattern = regexp.MustCompile(`^(\w([\w-]{0,61}\w)?(\.|$))+$`)
	// No top-level domain is a number, so such a name is a slip in an address.
	numberPattern = regexp.MustCompile(`(^|\.)\d+$`)
	portPattern   = regexp.MustCompile(`^([\w.-]+):(\d+)$`)
	// With an "@" anywhere, what looks like the host may be a piece of a password.
	urlPattern = regexp.MustCompile(`^\w+://([\w.-]+)[^@]*$`)
)

// hostFault says why Envoy could not connect to a host, or returns "".
// It never quotes the whole, since a URL may hold a password.
// It is more lenient than Kubernetes: capitals, a final dot and "_" all resolve.
func hostFault(written string) string {
	name := api.CanonicalHost(written)
	address, _ := netip.ParseAddr(written)
	switch {
	case written == "":
		return "is missing; name the outside host, as in api.example.com"
	case name == "localhost" || isLocal(address):
		return loopsBack
	case address.Is4():
		return ""
	case address.Is6():
		return "is an IPv6 address, and gateways look up only IPv4; write a host name here, and the address under ipOverride"
	case urlPattern.MatchString(written):
		return urlPattern.ReplaceAllString(written, `is a URL; write only its host, "$1"`)
	case portPattern.MatchString(written):
		return portPattern.ReplaceAllString(written, `has a port; write "$1" here, and $2 under ports`)
	case strings.HasPrefix(name, "*"):
		return "is a wildcard, but a gateway leads to one host; write an ExternalService for each"
	case !hostPattern.MatchString(written) || numberPattern.MatchString(name) ||
		len(name) > validation.DNS1123SubdomainMaxLength:
		return "is neither a host name nor an IPv4 address; write one host alone, as in api.example.com, " +
			"and an international name in its xn-- form"
	case strings.HasSuffix(name, ".svc"), strings.HasSuffix(name, "."+api.DefaultClusterDomain):
		return "is inside the cluster, and gateways use the node's resolver; name an outside host, " +
			"or have clients connect to the Service itself"
	}
	return ""
}

func isLocal(address netip.Addr) bool { return address.IsLoopback() || address.Unmap().IsUnspecified() }

// readOverrides keeps each address once.
func (g *gateway) readOverrides() {
	seen := map[netip.Addr]bool{}
	for i, entry := range g.IPOverride {
		path := specPath.Child("ipOverride").Index(i)
		address, err := netip.ParseAddr(entry)
		switch {
		case err != nil || address.Zone() != "":
			g.report.Errorf(path, "%q is not an IP address; write one such as 192.0.2.10, with no port, range, "+
				"zone or leading zero", entry)
		case isLocal(address):
			g.report.Errorf(path, "%s %s", entry, loopsBack)
		case !seen[address.Unmap()]:
			seen[address.Unmap()] = true
			g.overrides = append(g.overrides, address.Unmap().String())
		}
	}
}

func (g *gateway) checkHijack() {
	if !g.HijackDNS {
		return
	}
	if _, err := netip.ParseAddr(g.DNSName); err == nil {
		g.report.Errorf(hijackPath, "cannot work, since nobody looks up an address; remove it, "+
			"and point clients at the gateway's Service")
	} else if !g.settings.writerEnabled {
		g.report.Warnf(hijackPath, "with the status writer disabled, nothing waits for the gateway's pods "+
			"before DNS points at them; enable statusWriter, or turn hijackDns on only once the pods are ready")
	}
}

// checkHijacks reports each gateway that hijacks a host which an earlier one has.
func checkHijacks(gateways []*gateway) {
	hijackers := map[string]*krm.Object{}
	for _, g := range gateways {
		name := api.CanonicalHost(g.DNSName)
		if !g.HijackDNS || name == "" {
			continue
		}
		first := cmp.Or(hijackers[name], g.parent)
		hijackers[name] = first
		if first != g.parent {
			g.report.Errorf(hijackPath, "%s hijacks the same dnsName%s, and DNS can point at only one gateway; "+
				"list all ports in one ExternalService, or turn one hijack off", first.ID, first.SeeLocation())
		}
	}
}
