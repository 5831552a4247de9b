package tor

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
)

// The names of the listeners that need rules of their own.
const (
	controlPort = "control"
	metricsPort = "metrics"
	serverPort  = "server"
	socksPort   = "socks"
)

// listener is a port that tor opens.
type listener struct {
	// name is that of the Tor's field, and of the port on the pod and its Service. option is the torrc's.
	name, option string
	spec         *v1alpha2.TorListener
	path         *field.Path
	port         int32
	protocol     corev1.Protocol
	addresses    []netip.Addr
	// policy is empty if anyone may connect.
	flags, policy []string
}

// readListeners adds the listeners that the spec enables, and reports what tor would refuse or ignore.
func (p *Tor) readListeners() {
	spec, client := &p.Spec, &p.Spec.Client
	// Without these, tor would have nothing to do but for its SOCKS port.
	others := []v1alpha2.TorListener{client.DNS, client.HTTPTunnel, client.NATD, client.Trans, spec.Server}
	hasOthers := slices.ContainsFunc(others, func(l v1alpha2.TorListener) bool { return ptr.Deref(l.Enable, false) })
	for _, l := range []listener{
		{name: controlPort, option: "ControlPort", port: 9051, spec: &spec.Control.TorListener},
		{name: metricsPort, option: "MetricsPort", port: 9035, spec: &spec.Metrics},
		{name: serverPort, port: 9999, spec: &spec.Server},
		{name: "dns", option: "DNSPort", port: 53, spec: &client.DNS, protocol: corev1.ProtocolUDP},
		{name: "httptunnel", option: "HTTPTunnelPort", port: 8080, spec: &client.HTTPTunnel},
		{name: "natd", option: "NATDPort", port: 8082, spec: &client.NATD},
		{name: socksPort, option: "SocksPort", port: 9050, spec: &client.Socks},
		{name: "trans", option: "TransPort", port: 8081, spec: &client.Trans},
	} {
		if ptr.Deref(l.spec.Enable, l.name == socksPort && !hasOthers) {
			l.read(p.Report)
			p.addListener(l)
		}
	}
	if p.listener("trans") != nil && !strings.EqualFold(cmp.Or(client.TransProxyType, "default"), "default") {
		p.Report.Errorf(specPath.Child("client", "transproxytype"),
			`only "default" works in a pod: TPROXY needs privileges, and the other types need BSD; remove the field`)
	}
}

func (p *Tor) addListener(l listener) {
	for _, other := range p.listeners {
		if l.port == other.port && l.protocol == other.protocol {
			p.Report.Errorf(l.path.Child("port"), "%s has port %d too; give one of them another", other.path, l.port)
		}
	}
	if l.isClient() && l.policy != nil {
		if p.policy != nil && !slices.Equal(l.policy, p.policy) {
			p.Report.Errorf(l.path.Child("policy"), "tor has one policy for all client ports, and another port's differs; "+
				"make them the same, or write a Tor for each")
		}
		p.policy = l.policy
	}
	p.listeners = append(p.listeners, l)
	port := torpod.TCPPort(l.name, l.port)
	port.Protocol = l.protocol
	p.pod.Ports = append(p.pod.Ports, port)
	tor := p.pod.Tor
	tor.Ports = append(tor.Ports, corev1.ContainerPort{Name: l.name, ContainerPort: l.port, Protocol: l.protocol})
}

func (l *listener) read(report *krm.Report) {
	l.port, l.protocol = cmp.Or(l.spec.Port, l.port), cmp.Or(l.protocol, corev1.ProtocolTCP)
	l.path = specPath.Child(l.name)
	if l.isClient() {
		l.path = specPath.Child("client", l.name)
	}
	report.CheckPort(l.path.Child("port"), l.port)
	l.addresses = readAddresses(report, l.path.Child("address"), l.spec.Address)
	l.flags = readFlags(report, l.path.Child("flags"), l.spec.Flags)
	l.policy = readPolicy(report, l.path.Child("policy"), l.spec.Policy)
	l.refuseIgnoredFields(report)
}

// everyAddress is tor-controller's default, which its CRD writes into stored objects.
var everyAddress = []string{"0.0.0.0", "::"}

func readAddresses(report *krm.Report, path *field.Path, texts []string) (addresses []netip.Addr) {
	if len(texts) == 0 {
		texts = everyAddress
	}
	for i, text := range texts {
		address, err := netip.ParseAddr(strings.Trim(text, "[]"))
		if err != nil || address.Zone() != "" {
			report.Errorf(path.Index(i), "%q is not an IP address; give one without a port, such as 0.0.0.0", text)
		} else if !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func (l listener) refuseIgnoredFields(report *krm.Report) {
	refuse := func(name string, written bool, message string) {
		if written {
			report.Errorf(l.path.Child(name), "%s", message)
		}
	}
	refuse("flags", len(l.flags) > 0 && !l.isClient(), "only client ports take flags; remove the field")
	ownAddresses := len(l.spec.Address) > 0 && !slices.Equal(l.spec.Address, everyAddress)
	switch l.name {
	case controlPort:
		refuse("policy", l.policy != nil, "tor has no policy for its control port; remove it, and use a NetworkPolicy")
	case metricsPort:
		refuse("address", ownAddresses && len(l.addresses) > 1, "tor serves metrics on one address; keep one")
	case serverPort:
		refuse("address", ownAddresses, "this has no effect; put the address on the ORPort line of spec.config")
		refuse("policy", l.policy != nil, "this has no effect; for an exit policy, set ExitPolicy in spec.config")
	}
}

// isClient reports whether the port leads into the Tor network.
func (l listener) isClient() bool {
	return l.name != controlPort && l.name != metricsPort && l.name != serverPort
}

// isReachableProxy reports whether it is a client port that other pods can reach.
func (l listener) isReachableProxy() bool {
	reachable := func(address netip.Addr) bool { return !address.IsLoopback() }
	return l.isClient() && slices.ContainsFunc(l.addresses, reachable)
}

// listener returns the one of that name, or nil.
func (p *Tor) listener(name string) *listener {
	if i := slices.IndexFunc(p.listeners, func(l listener) bool { return l.name == name }); i >= 0 {
		return &p.listeners[i]
	}
	return nil
}

func (l listener) torrc() (lines []string) {
	for i, address := range l.addresses {
		if l.name == serverPort || l.name == metricsPort && i > 0 {
			break
		}
		endpoint := netip.AddrPortFrom(address, uint16(l.port)).String()
		lines = append(lines, strings.Join(append([]string{l.option, endpoint}, l.flags...), " "))
	}
	return lines
}

// acceptEveryone is tor-controller's default, which its CRD writes into stored objects.
var acceptEveryone = []string{"accept 0.0.0.0/0", "accept ::/0"}

// readPolicy returns the rules in tor's spelling, or nil if the user has written none.
func readPolicy(report *krm.Report, path *field.Path, texts []string) (rules []string) {
	if slices.Equal(texts, acceptEveryone) {
		return nil
	}
	for i, text := range texts {
		for part := range strings.SplitSeq(text, ",") {
			if rule, valid := parseRule(part); valid {
				rules = append(rules, rule)
			} else {
				report.Errorf(path.Index(i), `%q is not a rule; write "accept" or "reject", and then "*", `+
					`an IP address or a range such as 10.0.0.0/8`, part)
			}
		}
	}
	// tor admits a client that no rule matches, so a final "accept" would keep nobody out.
	if last := len(rules) - 1; last >= 0 && strings.HasPrefix(rules[last], "accept") && rules[last] != "accept *" {
		rules = append(rules, "reject *")
	}
	return rules
}

func parseRule(text string) (rule string, valid bool) {
	words := strings.Fields(text)
	if len(words) != 2 || !slices.Contains([]string{"accept", "reject", "accept6", "reject6"}, words[0]) {
		return "", false
	}
	verb, onlyIPv6 := strings.CutSuffix(words[0], "6")
	pattern, valid := parsePattern(strings.TrimSuffix(words[1], ":*")) // a client's port is never looked at
	if onlyIPv6 && pattern == "*" {
		pattern = "*6"
	}
	return verb + " " + pattern, valid && (!onlyIPv6 || pattern == "*6" || pattern[0] == '[')
}

// parsePattern puts an IPv6 address in brackets, without which tor misreads it.
func parsePattern(text string) (pattern string, valid bool) {
	switch text {
	case "*", "*4", "*6":
		return text, true
	case "private":
		return "private:*", true
	}
	host, bits, isRange := strings.Cut(text, "/")
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	if pattern = address.String(); address.Is6() {
		pattern = "[" + pattern + "]"
	}
	if isRange {
		_, rangeErr := netip.ParsePrefix(address.String() + "/" + bits)
		pattern, err = pattern+"/"+bits, cmp.Or(err, rangeErr)
	}
	return pattern, err == nil && address.Zone() == ""
}

// clientFlag matches the flags of tor 0.4.9 for a client port on an IP address.
var clientFlag = regexp.MustCompile(`^(?i:SessionGroup=\d+|(No)?(` +
	`Isolate(ClientAddr|ClientProtocol|DestAddr|DestPort|SOCKSAuth)s?|KeepAliveIsolateSOCKSAuth|PreferSOCKSNoAuth|` +
	`IPv[46]Traffic|PreferIPv6(Automap)?|DNSRequest|OnionTraffic(Only)?|ExtendedErrors|` +
	`Cache(IPv[46])?DNS|Use(IPv[46]|DNS)Cache))$`)

// readFlags refuses an unknown flag, since tor would start without the isolation that it was meant to give.
func readFlags(report *krm.Report, path *field.Path, texts []string) (flags []string) {
	for i, text := range texts {
		for flag := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			if !clientFlag.MatchString(flag) {
				report.Errorf(path.Index(i), "unknown flag %q, which tor would ignore; see SocksPort in tor's manual, "+
					"or for a newer flag write the port's line in spec.config", flag)
			}
			flags = append(flags, flag)
		}
	}
	return flags
}
