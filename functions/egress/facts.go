package egress

import (
	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/inventory"
)

func (g *gateway) facts(workloads []workload) inventory.Facts {
	facts := &inventory.Gateway{
		Host: api.CanonicalHost(g.DNSName), Addresses: g.overrides(), HijacksDNS: g.HijackDNS,
		Namespaces: g.allowedNamespaces(),
	}
	for _, port := range g.Ports {
		facts.Ports = append(facts.Ports, inventory.Port{Number: port.Port, Protocol: string(port.Protocol)})
	}
	for _, w := range workloads {
		facts.Workloads = append(facts.Workloads,
			inventory.Workload{Kind: w.ID.Kind, Namespace: w.ID.Namespace, Name: w.ID.Name + w.GenerateName()})
	}
	return inventory.Facts{Gateway: facts}
}
