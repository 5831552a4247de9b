package service

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
)

const (
	privacy     = "its privacy"
	unpinned    = "an unpinned address"
	leadsTo     = "its port {key} now leads to {value}"
	keyChanges  = "its key, now in {key}, changes, and no pin keeps its address"
	namesChange = "its pod now looks up names in another way, by {keys}, so a port may lead elsewhere"
)

var (
	isPublic = &krm.Label{
		Topic: krm.TopicPublic, New: "it is a new public service {value}",
		Added: "it becomes public: anyone who knows its address can connect",
	}
	isPrivate = &krm.Label{Topic: krm.TopicAddress, New: "it is a new private service {value}"}
	isMarked  = &krm.Label{
		Topic:   krm.TopicPublic,
		Removed: "it is no longer marked private, so a later change can make it public with no error",
	}
	serves = &krm.Label{
		Topic: krm.TopicAddress, Changed: "its address changes from {old} to {value}", Gone: "it no longer serves {old}",
	}
	hasKey         = &krm.Label{Topic: krm.TopicAddress, Stranded: "its key is still in {key}, but that Secret is removed"}
	hasUnpinnedKey = &krm.Label{Topic: krm.TopicAddress, Added: keyChanges, Changed: keyChanges, Routine: true}
	hasClient      = &krm.Label{
		Topic: krm.TopicClient, Added: "the client {key} is added", Removed: "the client {key} is removed",
		Changed:  "the key of the client {key} is replaced",
		Stranded: "the Secret of the client {key} is removed while the client is still listed, so tor stays down for all",
	}
	hasBackend  = &krm.Label{Topic: krm.TopicBackend, Added: leadsTo, Changed: leadsTo}
	hasInstance = &krm.Label{Topic: krm.TopicBackend, Added: "it now sends clients to {key}"}
	hasFront    = &krm.Label{Topic: krm.TopicBackend, Added: "it now answers for the address {key} too"}
	resolvesBy  = &krm.Label{Topic: krm.TopicBackend, Added: namesChange, Changed: namesChange}
)

// Onion is a service as it is rendered, and an item of `precast list onions`.
type Onion struct {
	// Address is empty unless it is pinned.
	Address string     `json:"address,omitempty"`
	Key     torpod.Key `json:"key"`
	Public  bool       `json:"public"`
	// KeptPrivate says that the service is marked private.
	KeptPrivate bool         `json:"keptPrivate,omitempty"`
	Clients     []torpod.Key `json:"clients,omitempty"`
	Backends    []Target     `json:"backends,omitempty"`
	// Front is the address of the balancer that this service answers for, if any.
	Front string `json:"front,omitempty"`
	// Instances are the addresses that a balancer sends its clients to.
	Instances []string `json:"instances,omitempty"`
}

// Target is where one port of a service leads.
type Target struct {
	Port int32 `json:"port"`
	// Target is NAME:PORT of a Service, NAME.NAMESPACE:PORT in another namespace, or what a torrc or hostAliases says.
	Target string `json:"target"`
}

// String returns the target as in "80 -> web:8080".
func (t Target) String() string { return fmt.Sprintf("%d -> %s", t.Port, t.Target) }

// Facts describe what the service publishes, and to whom.
func (s *Service) Facts(children []krm.Child) []krm.Fact {
	pod := &krm.ChildOf[appsv1.Deployment](children).Spec.Template.Spec
	o := s.identity.Onion(s.Spec.PrivateKeySecret)
	o.Public, o.KeptPrivate, o.Front = len(s.clients) == 0, ReadPrivacy(s.Reader) == "true", string(s.master)
	o.Backends = s.routes.Targets(torpod.RenderedOptions(children), pod.HostAliases)
	for _, client := range s.clients {
		o.Clients = append(o.Clients, s.Key(client, client.ClientEntries()...))
	}
	facts := append(o.Facts(), torpod.OptionFacts(s.options)...)
	if pod.DNSConfig != nil {
		facts = append(facts, krm.Fact{Label: resolvesBy, Key: "dnsConfig", Hidden: pod.DNSConfig.String()})
	}
	if pod.HostNetwork || !slices.Contains([]corev1.DNSPolicy{"", corev1.DNSClusterFirst}, pod.DNSPolicy) {
		policy := fmt.Sprint(pod.DNSPolicy, pod.HostNetwork)
		facts = append(facts, krm.Fact{Label: resolvesBy, Key: "dnsPolicy", Hidden: policy})
	}
	return facts
}

// Onion returns a public service with this identity. written is the parent's privateKeySecret.
func (id *Identity) Onion(written v1alpha2.SecretReference) Onion {
	key := id.reader.Key(v1alpha2.SecretReference{Name: id.Key.Name, Key: written.Key}, id.Key.Key)
	return Onion{Address: string(id.Address), Key: key, Public: true}
}

// Targets returns where a torrc's ports lead. It names a route's backend as its rule does.
func (routes Routes) Targets(torrc []torpod.Option, aliases []corev1.HostAlias) (targets []Target) {
	names := map[string]string{}
	for _, r := range routes {
		names[r.dialled()] = r.backend.String()
	}
	for _, option := range torrc {
		words := option.Words()
		if !option.Is("HiddenServicePort") || len(words) == 0 {
			continue
		}
		port, _ := strconv.ParseInt(words[0], 10, 32) // tor refuses any other
		target := words[len(words)-1]
		host, targetPort, _ := net.SplitHostPort(target)
		if address := aliasOf(host, aliases); address != "" {
			target = net.JoinHostPort(address, targetPort)
		}
		targets = append(targets, Target{int32(port), cmp.Or(names[target], target)})
	}
	return targets
}

// Facts returns all that the fields say.
func (o Onion) Facts() []krm.Fact {
	address := krm.QuoteOr(o.Address, unpinned)
	where := "at " + address + krm.Words(", with the key in %s", o.Key.String())
	facts := []krm.Fact{{Label: serves, Value: address, Row: o.row}, o.Key.Fact(hasKey)}
	if o.Public {
		facts = append(facts, krm.Fact{Label: isPublic, Value: where})
	} else {
		facts = append(facts, krm.Fact{Label: isPrivate, Value: where}, krm.Fact{Part: privacy})
	}
	if o.KeptPrivate {
		facts = append(facts, krm.Fact{Part: privacy, Label: isMarked})
	}
	if o.Address == "" { // a pin holds whatever happens to the key
		facts = append(facts, o.Key.Fact(hasUnpinnedKey).In(unpinned))
	}
	for _, client := range o.Clients {
		facts = append(facts, client.Fact(hasClient))
	}
	for _, backend := range o.Backends {
		facts = append(facts, hasBackend.Of(fmt.Sprint(backend.Port), backend.Target))
	}
	for _, instance := range o.Instances {
		facts = append(facts, krm.Fact{Label: hasInstance, Key: krm.QuoteOr(instance, unpinned)})
	}
	if o.Front != "" {
		facts = append(facts, hasFront.Of(o.Front, ""))
	}
	return facts
}

func (o Onion) row() krm.Row {
	backends, clients := krm.Join(o.Backends), cmp.Or(krm.Join(o.Clients), "(public)")
	if len(o.Instances) > 0 {
		backends += fmt.Sprintf(" (on %d instances)", len(o.Instances))
	}
	return krm.Row{List: "onions", Cells: []string{cmp.Or(o.Address, "(not pinned)"), backends, clients}, Fields: o}
}
