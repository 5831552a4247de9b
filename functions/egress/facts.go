package egress

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	"github.com/precast-krm/precast/internal/krm"
)

const (
	sendsTo       = "it now sends the traffic for {key} to {value}"
	newlyLabelled = "{key} is newly labelled to reach {value}"
)

var (
	leadsTo   = &krm.Label{Topic: krm.TopicEgress, Added: "it leads to the new outside host {key}, on {value}"}
	opens     = &krm.Label{Topic: krm.TopicEgress, Added: "it opens {keys} to {value}", Routine: true}
	hijacks   = &krm.Label{Topic: krm.TopicEgress, Added: "cluster DNS now answers {key} with this gateway"}
	redirects = &krm.Label{
		Topic: krm.TopicEgress, Added: sendsTo, Changed: sendsTo,
		Removed: "it now sends the traffic for {key} to the addresses from DNS",
	}
	admitsAll  = &krm.Label{Topic: krm.TopicAccess, Added: "labelled pods of every namespace may now reach {key}"}
	admits     = &krm.Label{Topic: krm.TopicAccess, Added: "labelled pods in {keys} may now reach {value}", Routine: true}
	admitsAny  = &krm.Label{Topic: krm.TopicAccess, Added: "pods with no label for it may now reach {key}"}
	hasClient  = &krm.Label{Topic: krm.TopicAccess, Added: newlyLabelled, Changed: newlyLabelled}
	isClientOf = &krm.Label{
		Topic:    krm.TopicAccess,
		Stranded: "it is still labelled for the gateway {key}, which is removed, so it loses the host or reaches it directly",
	}
)

// wayOut is a gateway as it is rendered, and an item of `precast list egress`.
type wayOut struct {
	Host  string          `json:"host"`
	Ports []egressv1.Port `json:"ports"`
	// Addresses are preferred to those that DNS gives for Host.
	Addresses  []string `json:"addresses,omitempty"`
	HijacksDNS bool     `json:"hijacksDns,omitempty"`
	// Namespaces are those whose pods are admitted. With none listed, all are.
	Namespaces []string `json:"namespaces,omitempty"`
	// Unlabelled says that a patch admits pods without the gateway's label.
	Unlabelled bool     `json:"unlabelled,omitempty"`
	Workloads  []krm.ID `json:"workloads,omitempty"`
}

func (g *gateway) facts(children []krm.Child) []krm.Fact {
	w := wayOut{Host: api.CanonicalHost(g.DNSName), Ports: g.Ports, Addresses: g.overrides, HijacksDNS: g.HijackDNS}
	for _, alias := range krm.ChildOf[appsv1.Deployment](children).Spec.Template.Spec.HostAliases {
		if slices.ContainsFunc(alias.Hostnames, func(name string) bool { return api.CanonicalHost(name) == w.Host }) {
			w.Addresses = append(slices.Clip(w.Addresses), alias.IP)
		}
	}
	w.Namespaces, w.Unlabelled = g.admitted(krm.ChildOf[networkingv1.NetworkPolicy](children))
	w.Workloads = krm.Map(g.clients, workload.NamedID)
	return w.facts()
}

func (w wayOut) facts() []krm.Fact {
	host := krm.Quote(w.Host)
	facts := []krm.Fact{leadsTo.Of(w.Host, krm.Join(w.ports())).In(host), {Row: w.row}}
	for _, port := range w.ports() {
		facts = append(facts, opens.Of(port, w.Host).In(host))
	}
	if len(w.Addresses) > 0 {
		facts = append(facts, redirects.Of(w.Host, krm.Join(slices.Sorted(slices.Values(w.Addresses)))).In(host))
	}
	if w.HijacksDNS {
		facts = append(facts, hijacks.Of(w.Host, ""))
	}
	if len(w.Namespaces) == 0 {
		facts = append(facts, admitsAll.Of(w.Host, ""))
	}
	if w.Unlabelled {
		facts = append(facts, admitsAny.Of(w.Host, ""))
	}
	for _, namespace := range w.Namespaces {
		facts = append(facts, admits.Of(namespace, w.Host).In("its list of namespaces"))
	}
	for _, client := range w.Workloads {
		facts = append(facts, hasClient.Of(client.String(), w.Host))
	}
	return facts
}

func (w wayOut) ports() []string {
	return krm.Map(w.Ports, func(port egressv1.Port) string { return fmt.Sprintf("%d/%s", port.Port, port.Protocol) })
}

func (w wayOut) row() krm.Row {
	host, openTo := w.Host, cmp.Or(krm.Join(w.Namespaces), "(all namespaces)")
	if len(w.Addresses) > 0 {
		host += " (at " + krm.Join(w.Addresses) + ")"
	}
	if w.Unlabelled {
		openTo += " (with no label)"
	}
	return krm.Row{List: "egress", Cells: []string{host, krm.Join(w.ports()), openTo, krm.Join(w.Workloads)}, Fields: w}
}

// admitted reads a policy that patches may have changed or deleted. No namespaces means all.
func (g *gateway) admitted(policy *networkingv1.NetworkPolicy) (namespaces []string, unlabelled bool) {
	if policy.Name == "" || slices.Equal(policy.Spec.PolicyTypes, []networkingv1.PolicyType{"Egress"}) {
		return nil, true
	}
	for _, rule := range policy.Spec.Ingress {
		if len(rule.Ports) > 0 && !slices.ContainsFunc(rule.Ports, g.mayProxy) {
			continue
		}
		if len(rule.From) == 0 {
			return nil, true
		}
		for _, peer := range rule.From {
			namespaces = append(namespaces, namespacesOf(peer, policy.Namespace)...)
			pods := cmp.Or(peer.PodSelector, &metav1.LabelSelector{})
			unlabelled = unlabelled || pods.MatchLabels[api.AllowedLabelPrefix+g.name] == ""
		}
	}
	slices.Sort(namespaces)
	if slices.Contains(namespaces, metav1.NamespaceAll) {
		return nil, unlabelled
	}
	return slices.Compact(namespaces), unlabelled
}

// mayProxy is false for a rule that only lets in a scraper of the admin port.
func (g *gateway) mayProxy(port networkingv1.NetworkPolicyPort) bool {
	return port.Port == nil || port.EndPort != nil || port.Port.IntVal != g.adminPort()
}

func namespacesOf(peer networkingv1.NetworkPolicyPeer, own string) []string {
	if peer.IPBlock != nil {
		return []string{metav1.NamespaceAll}
	}
	if peer.NamespaceSelector == nil {
		return []string{own}
	}
	for _, r := range peer.NamespaceSelector.MatchExpressions {
		if r.Key == corev1.LabelMetadataName && r.Operator == metav1.LabelSelectorOpIn {
			return r.Values
		}
	}
	return []string{peer.NamespaceSelector.MatchLabels[corev1.LabelMetadataName]}
}

// facts has one for each label, even for a gateway that is not in the input, so that its removal shows.
func (c clients) facts() (facts []krm.Fact) {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		for _, w := range c[name] {
			fact := isClientOf.Of(name, "")
			fact.Object, fact.Needs = w.ID, krm.ID{GroupKind: parentKind, Name: name}
			facts = append(facts, fact)
		}
	}
	return facts
}
