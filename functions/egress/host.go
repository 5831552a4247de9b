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
