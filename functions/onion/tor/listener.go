package tor

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/internal/kubecheck"
	"github.com/precast-krm/precast/internal/krm"
)

// The names of the listeners that are not client ports.
const (
	controlPort = "control"
	metricsPort = "metrics"
	serverPort  = "server"
)

const socksPort = "socks"

// listener is a port that tor opens.
type listener struct {
	// Name is that of the Tor's field, and of the port on the pod and its Service.
	Name     string
	Path     *field.Path
	Port     int32
	Protocol corev1.Protocol
	// Policy is empty if anyone may connect.
	Policy []string

	option    string // in the torrc
	addresses []netip.Addr
	flags     []string
}

// listeners holds a Tor's listeners, in the order of tor-controller's Service.
type listeners []listener

// block is a field of a Tor that can enable a listener.
type block struct {
	name, option string
	defaultPort  int32
	spec         *v1alpha2.TorListener
}

// readListeners returns the listeners that a spec enables, and reports what tor would refuse or ignore.
func readListeners(report *krm.Report, spec *v1alpha2.TorSpec) listeners {
	client := &spec.Client
	var set listeners
	for _, b := range []block{
		{controlPort, "ControlPort", 9051, &spec.Control.TorListener},
		{metricsPort, "MetricsPort", 9035, &spec.Metrics},
		{serverPort, "", 9999, &spec.Server},
		{"dns", "DNSPort", 53, &client.DNS},
		{"httptunnel", "HTTPTunnelPort", 8080, &client.HTTPTunnel},
		{"natd", "NATDPort", 8082, &client.NATD},
		{socksPort, "SocksPort", 9050, &client.Socks},
		{"trans", "TransPort", 8081, &client.Trans},
	} {
		if ptr.Deref(b.spec.Enable, b.name == socksPort && isOnlyAProxy(spec)) {
			set = append(set, b.read(report))
		}
	}
	set.checkPortsDiffer(report)
	set.shareClientPolicy(report)
	if l := set.Get("trans"); l != nil && !strings.EqualFold(cmp.Or(client.TransProxyType, "default"), "default") {
		report.Errorf(field.NewPath("spec", "client", "transproxytype"),
			`only "default" works in a pod: TPROXY needs privileges, and the other types need BSD; remove the field`)
	}
	return set
}

// isOnlyAProxy reports whether tor would have nothing to do without its SOCKS port.
func isOnlyAProxy(spec *v1alpha2.TorSpec) bool {
	client := &spec.Client
	others := []v1alpha2.TorListener{client.DNS, client.HTTPTunnel, client.NATD, client.Trans, spec.Server}
	return !slices.ContainsFunc(others, func(l v1alpha2.TorListener) bool { return ptr.Deref(l.Enable, false) })
}

func (b block) read(report *krm.Report) listener {
	l := listener{Name: b.name, Port: cmp.Or(b.spec.Port, b.defaultPort), Protocol: corev1.ProtocolTCP, option: b.option}
	l.Path = field.NewPath("spec", b.name)
	if l.IsClient() {
		l.Path = field.NewPath("spec", "client", b.name)
	}
	if b.name == "dns" {
		l.Protocol = corev1.ProtocolUDP
	}
	kubecheck.Port(report, l.Path.Child("port"), l.Port)
	l.addresses = readAddresses(report, l.Path.Child("address"), b.spec.Address)
	l.flags = readFlags(report, l.Path.Child("flags"), b.spec.Flags)
	l.Policy = readPolicy(report, l.Path.Child("policy"), b.spec.Policy)
	l.refuseIgnoredFields(report, b.spec)
	return l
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

func (l listener) refuseIgnoredFields(report *krm.Report, spec *v1alpha2.TorListener) {
	refuse := func(name string, written bool, message string) {
		if written {
			report.Errorf(l.Path.Child(name), "%s", message)
		}
	}
	refuse("flags", len(l.flags) > 0 && !l.IsClient(), "only client ports take flags; remove the field")
	ownAddresses := len(spec.Address) > 0 && !slices.Equal(spec.Address, everyAddress)
	switch l.Name {
	case controlPort:
		refuse("policy", l.Policy != nil, "tor has no policy for its control port; remove it, and use a NetworkPolicy")
	case metricsPort:
		refuse("address", ownAddresses && len(l.addresses) > 1, "tor serves metrics on one address; keep one")
	case serverPort:
		refuse("address", ownAddresses, "this has no effect; put the address on the ORPort line of spec.config")
		refuse("policy", l.Policy != nil, "this has no effect; for an exit policy, set ExitPolicy in spec.config")
	}
}

// IsClient reports whether the port leads into the Tor network.
func (l listener) IsClient() bool {
	return l.Name != controlPort && l.Name != metricsPort && l.Name != serverPort
}

// IsOpenProxy reports whether it is a client port that any pod may use.
func (l listener) IsOpenProxy() bool {
	reachable := func(address netip.Addr) bool { return !address.IsLoopback() }
	return l.IsClient() && l.Policy == nil && slices.ContainsFunc(l.addresses, reachable)
}

// Get returns the listener of that name, or nil.
func (s listeners) Get(name string) *listener {
	if i := slices.IndexFunc(s, func(l listener) bool { return l.Name == name }); i >= 0 {
		return &s[i]
	}
	return nil
}

func (s listeners) checkPortsDiffer(report *krm.Report) {
	for i, l := range s {
		if first := slices.IndexFunc(s[:i], l.clashesWith); first >= 0 {
			report.Errorf(l.Path.Child("port"), "%s has port %d too; give one of them another", s[first].Path, l.Port)
		}
	}
}

func (l listener) clashesWith(other listener) bool {
	return l.Port == other.Port && l.Protocol == other.Protocol
}

// Torrc returns the lines that open the ports, and the defaults that the user's own lines may replace.
func (s listeners) Torrc() (defaults, lines []string) {
	for _, l := range s {
		lines = append(lines, l.portLines()...)
	}
	if s.Get(socksPort) == nil {
		defaults = append(defaults, "SocksPort 0") // or tor would open its default port
	}
	if i := slices.IndexFunc(s, listener.IsClient); i >= 0 && s[i].Policy != nil {
		lines = append(lines, "SocksPolicy "+strings.Join(s[i].Policy, ","))
	}
	if metrics := s.Get(metricsPort); metrics != nil && metrics.Policy != nil {
		lines = append(lines, "MetricsPortPolicy "+strings.Join(metrics.Policy, ","))
	} else if metrics != nil {
		defaults = append(defaults, "MetricsPortPolicy accept *")
	}
	return defaults, lines
}

func (l listener) portLines() (lines []string) {
	for i, address := range l.addresses {
		if l.Name == serverPort || l.Name == metricsPort && i > 0 {
			break
		}
		endpoint := netip.AddrPortFrom(address, uint16(l.Port)).String()
		lines = append(lines, strings.Join(append([]string{l.option, endpoint}, l.flags...), " "))
	}
	return lines
}
