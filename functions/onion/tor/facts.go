package tor

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
)

const wayOut = "it is a way to any outside host through Tor, on {key}, for {value}"

var (
	listensOn   = &krm.Label{Topic: krm.TopicEgress, Added: wayOut, Changed: wayOut}
	hasPassword = &krm.Label{
		Topic:    krm.TopicTorOption,
		Stranded: "it still takes a control password from {key}, but that Secret is removed",
	}
	// waysOut lead into the Tor network. Through the control port one can open any other.
	waysOut = []string{controlPort, "dns", "httptunnel", "natd", "socks", "trans"}
)

// proxy is a Tor as it is rendered, and an item of `precast list`.
type proxy struct {
	Listeners []openPort `json:"listeners"`
}

type openPort struct {
	Protocol string `json:"protocol"`
	Port     int    `json:"port"`
	// Policy lists the rules on who may connect. With none, every pod may.
	Policy []string `json:"policy,omitempty"`
}

func (p openPort) String() string { return fmt.Sprintf("%d/%s", p.Port, p.Protocol) }

// Facts describe the ports that tor opens to other pods, and its options.
func (p *Tor) Facts(children []krm.Child) []krm.Fact {
	open := proxy{openPorts(slices.Concat(torpod.RenderedOptions(children), p.included), p.arguments)}
	facts := []krm.Fact{{Row: open.onionsRow}, {Row: open.egressRow}}
	for _, port := range open.Listeners {
		openTo := krm.QuoteOr(krm.Join(port.Policy), "every pod")
		facts = append(facts, krm.Fact{Label: listensOn, Key: krm.Quote(port.String()), Value: openTo})
	}
	// These fields can change all that an option can, so they count as options.
	options := slices.Concat(p.config, p.included)
	if len(p.Spec.ExtraArgs) > 0 {
		options = append(options, torpod.Option{Name: "extraArgs", Value: strings.Join(p.Spec.ExtraArgs, "\n")})
	}
	for _, file := range p.Spec.ConfigMapKeyRef {
		options = append(options, torpod.Option{Name: "configMapKeyRef", Value: krm.WithoutHash(file.Name) + "/" + file.Key})
	}
	for _, password := range p.passwords {
		fact := p.Key(v1alpha2.SecretReference{Name: password.Name, Key: password.Key}, password.Key).Fact(hasPassword)
		facts = append(facts, fact)
		options = append(options, torpod.Option{Name: "control.secretRef", Value: string(fact.Key) + fact.Hidden})
	}
	return append(facts, torpod.OptionFacts(options)...)
}

func openPorts(torrc, arguments []torpod.Option) []openPort {
	// An argument replaces the torrc's lines of the same name.
	options := append(slices.DeleteFunc(torrc, func(o torpod.Option) bool {
		return slices.ContainsFunc(arguments, func(argument torpod.Option) bool { return o.Is(argument.Name) })
	}), arguments...)
	ports := []openPort{}
	for _, option := range options {
		i := slices.IndexFunc(waysOut, func(protocol string) bool { return option.Is(protocol + "port") })
		number := reachablePort(option.Words())
		if i < 0 || number == 0 {
			continue
		}
		port := openPort{Protocol: waysOut[i], Port: number}
		if port.Protocol != controlPort {
			port.Policy = clientPolicy(options)
		}
		ports = append(ports, port)
	}
	// A port has a line for each address.
	return slices.CompactFunc(ports, func(a, b openPort) bool { return a.String() == b.String() })
}

// reachablePort returns 0 for a port on loopback, where tor puts one that has no address.
func reachablePort(words []string) int {
	host, port, err := net.SplitHostPort(append(words, "")[0])
	if err != nil || host == "localhost" || net.ParseIP(host).IsLoopback() {
		return 0
	}
	number, _ := strconv.Atoi(port)
	return number
}

func clientPolicy(options []torpod.Option) (rules []string) {
	for _, option := range options {
		if option.Is("SocksPolicy") {
			for rule := range strings.SplitSeq(strings.Join(option.Words(), " "), ",") {
				rules = append(rules, strings.TrimSpace(rule))
			}
		}
	}
	if len(rules) > 0 && rules[0] == "accept *" {
		return nil
	}
	return rules
}

func (p proxy) onionsRow() krm.Row {
	return krm.Row{List: "onions", Cells: []string{"(a proxy on " + krm.Join(p.Listeners) + ")", "", ""}, Fields: p}
}

func (p proxy) egressRow() krm.Row {
	var openTo []string
	for _, port := range p.Listeners {
		openTo = append(openTo, cmp.Or(krm.Join(port.Policy), "(every pod)"))
	}
	cells := []string{"(any, over Tor)", krm.Join(p.Listeners), strings.Join(slices.Compact(openTo), "; "), ""}
	return krm.Row{List: "egress", Cells: cells, Fields: p}
}
