package egress

import (
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
)

const loopsBack = "would make the gateway connect to itself; name the outside host"

var dnsNamePath = specPath.Child("dnsName")

func (g *gateway) checkDNSName(report *krm.Report) {
	if g.DNSName == "" {
		report.Errorf(dnsNamePath, "is missing; name the outside host, as in api.example.com")
	} else if fault := hostFault(g.DNSName); fault != "" {
		// The name is not quoted: a URL may hold a password.
		report.Errorf(dnsNamePath, "%s", fault)
	}
}

// hostFault says why Envoy could not connect to a host, or returns "".
func hostFault(name string) string {
	if address, err := netip.ParseAddr(name); err == nil {
		return literalFault(address)
	}
	if strings.ContainsAny(name, "/@") {
		return urlFault(name)
	}
	if host, port, err := net.SplitHostPort(name); err == nil && isNumber(port) {
		return "has a port; write " + strconv.Quote(host) + " here, and " + port + " under ports"
	}
	return nameFault(api.CanonicalHost(name), name)
}

func literalFault(address netip.Addr) string {
	switch {
	case isLocal(address):
		return loopsBack
	case address.Is6():
		return "is an IPv6 address, and gateways look up only IPv4; write a host name here, and the address under ipOverride"
	}
	return ""
}

func urlFault(name string) string {
	if prefix, err := netip.ParsePrefix(name); err == nil && !prefix.IsSingleIP() {
		return "is a range of addresses, but a gateway leads to one host; name that host"
	}
	if !strings.Contains(name, "://") {
		name = "//" + name
	}
	// Past an "@" that is not the end of the user's part, the host may be a piece of a password.
	parsed, err := url.Parse(name)
	if err == nil && parsed.Hostname() != "" && (parsed.User != nil || !strings.Contains(name, "@")) {
		return "is a URL; write only its host, " + strconv.Quote(parsed.Hostname())
	}
	return "is a URL; write only its host"
}

// nameFault is more lenient than Kubernetes: capitals, a final dot and "_" all resolve.
func nameFault(name, written string) string {
	labels := strings.Split(name, ".")
	switch {
	case strings.Contains(name, "*"):
		return "is a wildcard, but a gateway leads to one host; write an ExternalService for each"
	case strings.ContainsFunc(written, func(r rune) bool { return r >= utf8.RuneSelf }):
		return "has a character outside ASCII; write an international name in its xn-- form"
	case len(name) > validation.DNS1123SubdomainMaxLength:
		return "is too long for DNS; use at most 253 characters"
	case isNumber(labels[len(labels)-1]):
		return "is neither a host name nor an IPv4 address; correct it"
	case name == "localhost":
		return loopsBack
	case strings.HasSuffix(name, ".svc"), strings.HasSuffix(name, "."+api.DefaultClusterDomain):
		return "is inside the cluster, and gateways use the node's resolver; name an outside host, " +
			"or have clients connect to the Service itself"
	}
	for _, label := range labels {
		if !isHostLabel(label) {
			return `is not a host name; between dots, write 1 to 63 letters, digits, "_" and "-", with no "-" first or last`
		}
	}
	return ""
}

func isHostLabel(label string) bool {
	return label != "" && len(label) <= validation.DNS1123LabelMaxLength &&
		strings.Trim(label, "-") == label && strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isLocal(address netip.Addr) bool { return address.IsLoopback() || address.Unmap().IsUnspecified() }

func parseOverride(entry string) (address netip.Addr, ok bool) {
	address, err := netip.ParseAddr(entry)
	return address.Unmap(), err == nil && address.Zone() == ""
}

// overrides returns the addresses of ipOverride, each once.
func (g *gateway) overrides() []string {
	var addresses []string
	seen := map[netip.Addr]bool{}
	for _, entry := range g.IPOverride {
		if address, _ := parseOverride(entry); !seen[address] {
			seen[address] = true
			addresses = append(addresses, address.String())
		}
	}
	return addresses
}

func (g *gateway) checkOverrides(report *krm.Report) {
	list := specPath.Child("ipOverride")
	for i, entry := range g.IPOverride {
		address, ok := parseOverride(entry)
		if !ok {
			report.Errorf(list.Index(i), "%q is not an IP address; write one such as 192.0.2.10, with no port, range, "+
				"zone or leading zero", entry)
		} else if isLocal(address) {
			report.Errorf(list.Index(i), "%s %s", entry, loopsBack)
		}
	}
}

var hijackPath = specPath.Child("hijackDns")

func (g *gateway) checkHijack(report *krm.Report) {
	if !g.HijackDNS {
		return
	}
	if _, err := netip.ParseAddr(g.DNSName); err == nil {
		report.Errorf(hijackPath, "cannot work, since nobody looks up an address; remove it, "+
			"and point clients at the gateway's Service")
	} else if !g.settings.writerEnabled {
		report.Warnf(hijackPath, "with the status writer disabled, nothing waits for the gateway's pods "+
			"before DNS points at them; enable statusWriter, or turn hijackDns on only once the pods are ready")
	}
}

// checkHijacks reports each gateway that hijacks a host which an earlier one has.
func checkHijacks(expansions []expansion) {
	hijackers := map[string]*krm.Object{}
	for _, e := range expansions {
		if first := hijackers[e.hijacks]; first != nil {
			e.report.Errorf(hijackPath, "%s hijacks the same dnsName%s, and DNS can point at only one gateway; "+
				"list all ports in one ExternalService, or turn one hijack off", first.ID, first.SeeLocation())
		} else if e.hijacks != "" {
			hijackers[e.hijacks] = e.parent
		}
	}
}
