package onion

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
)

var kindsPath = specPath.Child("onion", "kinds")

// kind is one of tor-controller's.
type kind struct {
	name       string
	references func() []krm.Reference
	expand     func(*config.Config, *krm.Run, []*krm.Object) []krm.Family
}

// allKinds has OnionService last, since a balanced service's backends are expanded with the others.
var allKinds = []kind{
	{v1alpha2.TorKind, torReferences, expandTors},
	{v1alpha2.BalancedKind, balancedReferences, expandBalanced},
	{v1alpha2.Kind, references, expand},
}

var annotations = map[string][]string{
	v1alpha2.Kind: {api.OnionAddressAnnotation, api.PrivateAnnotation, api.OverlapAnnotation},
	v1alpha2.BalancedKind: {
		api.OnionAddressAnnotation, api.PrivateAnnotation, api.OverlapAnnotation, api.BackendAddressesAnnotation,
	},
}

func (k kind) groupKind() schema.GroupKind {
	return schema.GroupKind{Group: v1alpha2.GroupVersion.Group, Kind: k.name}
}

func isKind(name string) bool {
	return slices.ContainsFunc(allKinds, func(k kind) bool { return k.name == name })
}

// enabledKinds returns the kinds that onion.kinds names, or else OnionService.
func enabledKinds(cfg *config.Config) (kinds krm.Kinds) {
	names := cfg.Onion.Kinds
	if !slices.ContainsFunc(names, isKind) {
		names = []string{v1alpha2.Kind}
	}
	for _, k := range allKinds {
		if !slices.Contains(names, k.name) {
			continue
		}
		first := len(kinds) == 0
		expand := func(_ context.Context, run *krm.Run, parents []*krm.Object) []krm.Family {
			if first {
				checkSettings(cfg, run.Findings)
				checkKinds(cfg, run)
			}
			return k.expand(cfg, run, parents)
		}
		kinds = append(kinds, krm.Kind{
			GroupKind: k.groupKind(), Annotations: annotations[k.name], References: k.references(), Expand: expand,
		})
	}
	return kinds
}

// checkKinds checks onion.kinds, and points out the objects that it leaves to tor-controller.
func checkKinds(cfg *config.Config, run *krm.Run) {
	names, report := cfg.Onion.Kinds, run.Findings.On(cfg.Source(kindsPath))
	for i, name := range names {
		if !isKind(name) {
			report.Errorf(kindsPath.Index(i), "unknown kind %q; use OnionService, OnionBalancedService or Tor", name)
		}
	}
	if slices.Contains(names, v1alpha2.BalancedKind) && !slices.Contains(names, v1alpha2.Kind) {
		report.Errorf(kindsPath, "the backends of an OnionBalancedService are OnionServices; add that kind too")
	}
	for _, k := range allKinds {
		for _, o := range run.Index.OfKind(k.groupKind()) {
			if !run.IsParent(o) {
				run.Findings.On(o).Warnf(nil, "precast does not expand this kind, so it passes through; it needs "+
					"tor-controller in the cluster, unless you add %s to the setting onion.kinds", k.name)
			}
		}
	}
}

// torReferences lists the fields of a Tor that name other objects.
func torReferences() []krm.Reference {
	return append(podReferences("spec/template/spec/", "spec/control/secretRef/name"),
		krm.Reference{Path: "spec/configMapKeyRef/name", Kind: "ConfigMap"})
}

// balancedReferences lists the fields of an OnionBalancedService that name other objects.
func balancedReferences() []krm.Reference {
	all := podReferences("spec/balancerTemplate/spec/", "spec/privateKeySecret/name", "spec/backendKeySecrets/name")
	for _, reference := range references() {
		reference.Path = "spec/template/spec/" + strings.TrimPrefix(reference.Path, "spec/")
		all = append(all, reference)
	}
	return all
}
