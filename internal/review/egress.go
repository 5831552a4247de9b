package review

import (
	"slices"

	"github.com/precast-krm/precast/internal/inventory"
)

func (a *alerts) checkGateway(before, after *inventory.Gateway) {
	if after == nil {
		return
	}
	if before == nil || before.Host != after.Host {
		a.add(Egress, "it leads to the new outside host %s, on %s", after.Host, inventory.Join(after.Ports))
		before = &inventory.Gateway{Ports: after.Ports, Namespaces: after.Namespaces}
	}
	if ports := added(before.Ports, after.Ports); len(ports) > 0 {
		a.add(Egress, "it opens %s to %s", inventory.Join(ports), after.Host)
	}
	if len(added(before.Addresses, after.Addresses))+len(added(after.Addresses, before.Addresses)) > 0 {
		a.add(Egress, "it now sends the traffic for %s to %s",
			after.Host, orElse(inventory.Join(after.Addresses), "the addresses from DNS"))
	}
	if after.HijacksDNS && !before.HijacksDNS {
		a.add(Egress, "cluster DNS now answers %s with this gateway", after.Host)
	}
	a.checkAdmitted(before, after)
}

func (a *alerts) checkAdmitted(before, after *inventory.Gateway) {
	switch namespaces := added(before.Namespaces, after.Namespaces); {
	case len(before.Namespaces) == 0:
	case len(after.Namespaces) == 0:
		a.add(Access, "labelled pods of every namespace may now reach %s", after.Host)
	case len(namespaces) > 0:
		a.add(Access, "labelled pods in %s may now reach %s", inventory.Join(namespaces), after.Host)
	}
	for _, workload := range added(before.Workloads, after.Workloads) {
		a.add(Access, "%s is newly labelled to reach %s", workload.String(), after.Host)
	}
}

func (a *alerts) checkProxy(before, after *inventory.Proxy) {
	if after == nil {
		return
	}
	if before == nil {
		before = new(inventory.Proxy)
	}
	for _, listener := range after.Listeners {
		same := func(old inventory.Listener) bool {
			return old.String() == listener.String() && slices.Equal(old.Policy, listener.Policy)
		}
		if !slices.ContainsFunc(before.Listeners, same) {
			a.add(Egress, "it is a way to any outside host through Tor, on %s, for %s",
				listener.String(), orElse(inventory.Join(listener.Policy), "every pod"))
		}
	}
	a.checkOptions(before.Options, after.Options)
}
