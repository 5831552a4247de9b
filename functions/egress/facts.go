package egress

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/inventory"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

func (g *gateway) facts(workloads []inventory.Workload) inventory.Facts {
	facts := &inventory.Gateway{
		Host: canonicalHost(g.DNSName), Addresses: g.overrides(), HijacksDNS: g.HijackDNS, Workloads: workloads,
	}
	for _, port := range g.Ports {
		facts.Ports = append(facts.Ports, inventory.Port{Number: port.Port, Protocol: string(port.Protocol)})
	}
	return inventory.Facts{Gateway: facts}
}

// labelledWorkloads returns the workloads whose pods have a gateway's label, by the gateway's name.
func labelledWorkloads(index *krm.Index) map[string][]inventory.Workload {
	workloads := map[string][]inventory.Workload{}
	for _, o := range index.Objects() {
		if o.IsLocalConfig() || !o.MayContain(api.AllowedLabelPrefix) {
			continue
		}
		for label, value := range podLabels(o) {
			if name, isOurs := strings.CutPrefix(label, api.AllowedLabelPrefix); isOurs && value == "true" {
				workload := inventory.Workload{Kind: o.ID.Kind, Namespace: o.ID.Namespace, Name: o.ID.Name + o.GenerateName()}
				workloads[name] = append(workloads[name], workload)
			}
		}
	}
	return workloads
}

func podLabels(o *krm.Object) map[string]string {
	if o.ID.GroupKind == (schema.GroupKind{Kind: "Pod"}) {
		return o.Labels
	}
	for _, keys := range podTemplatePaths {
		if template := yamltree.Get(o.Tree(), keys...); template != nil {
			return yamltree.TextMap(template, "metadata", "labels")
		}
	}
	return nil
}
