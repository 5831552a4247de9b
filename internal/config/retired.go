package config

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// retiredFields were part of precast.dev/v1alpha1, so stored settings may hold them.
var retiredFields = []struct{ section, name, now string }{
	// {"onion", "kinds", "OnionService, OnionBalancedService and Tor are all expanded"},
	{"secretsManager", "enabled", "ref+awssecrets:// is always resolved, within secretsManager.allow and limits"},
	// {"egress", "serviceTopology", "serviceTopologyMode on an ExternalService always applies"},
}

// withoutRetired migrates a layer of settings to today's fields.
func withoutRetired(layer *krm.Object, findings *krm.Findings) *krm.Object {
	for _, retired := range retiredFields {
		path := field.NewPath("spec", retired.section, retired.name)
		if layer.Has(path) {
			findings.On(layer).Notef(path, "this setting is retired, as %s; remove it", retired.now)
			spec := yamltree.With(yamltree.Get(layer.Tree(), "spec"), nil, retired.section, retired.name)
			layer = layer.WithTree(yamltree.With(layer.Tree(), cmp.Or(spec, yamltree.NewMapping()), "spec"))
		}
	}
	return layer
}
