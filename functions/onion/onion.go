// Package onion expands tor-controller's three kinds. Each has a folder of its own.
package onion

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/balanced"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/functions/onion/service"
	"github.com/precast-krm/precast/functions/onion/tor"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/parallel"
)

// function holds the identities of one run. Services that share one would
// publish over each other, by which a public one opens a private one's address.
type function struct {
	cfg       *config.Config
	byAddress map[onionkey.Address]*krm.Object
	byKey     map[keyPlace]*krm.Object
}

type keyPlace struct {
	namespace string
	v1alpha2.SecretReference
}

// New returns the function, for one run.
func New(cfg *config.Config) krm.Function {
	f := function{cfg, map[onionkey.Address]*krm.Object{}, map[keyPlace]*krm.Object{}}
	annotations := []string{api.OnionAddressAnnotation, api.PrivateAnnotation, api.OverlapAnnotation}
	children := []string{"ConfigMap", "Deployment", "Role", "RoleBinding", "Service", "ServiceAccount", "ServiceMonitor"}
	return krm.Function{Name: "onion", Kinds: krm.Kinds{
		f.kind(v1alpha2.TorKind, tor.Expand, krm.Kind{References: tor.References(), Children: children}),
		f.kind(v1alpha2.BalancedKind, balanced.Expand, krm.Kind{
			References:  balanced.References(),
			Children:    append(children, v1alpha2.Kind),
			Annotations: append(annotations, api.BackendAddressesAnnotation),
		}),
		// This comes last, since a balanced service's backends are expanded with the others.
		f.kind(v1alpha2.Kind, service.Expand, krm.Kind{
			References: service.References(), Children: children, Annotations: annotations,
		}),
	}}
}

// expander checks one parent. It returns a family even after an error, so that one run finds every problem.
type expander func(torpod.Reader) torpod.Family

func (f function) kind(name string, expand expander, kind krm.Kind) krm.Kind {
	kind.GroupKind = v1alpha2.GroupVersion.WithKind(name).GroupKind()
	kind.Expand = func(_ context.Context, run *krm.Run, parents []*krm.Object) (families []krm.Family) {
		f.checkImage("image", f.cfg.Onion.Image)
		f.checkImage("balancerImage", f.cfg.Onion.BalancerImage)
		parents = slices.DeleteFunc(parents, func(o *krm.Object) bool {
			return !run.Findings.On(o).RequireVersion(v1alpha2.GroupVersion)
		})
		reader := torpod.NewReader(run, f.cfg)
		for _, family := range parallel.Map(parents, func(o *krm.Object) torpod.Family { return expand(reader.For(o)) }) {
			f.claimIdentity(family, run.Findings.On(family.Parent))
			families = append(families, family.Family)
		}
		return families
	}
	return kind
}

func (f function) claimIdentity(family torpod.Family, report *krm.Report) {
	place := keyPlace{family.Parent.ID.Namespace, family.Key}
	if other := cmp.Or(f.byAddress[family.Address], f.byKey[place]); other != nil {
		report.Errorf(nil, "%s has the key of %s%s, so clients would reach whichever published last; "+
			"give each its own key", family.Parent.ID.Name, other.ID, other.SeeLocation())
	}
	if family.Key.Name != "" {
		f.byKey[place] = family.Parent
	}
	if family.Address != "" {
		f.byAddress[family.Address] = family.Parent
	}
}

func (f function) checkImage(setting, image string) {
	if strings.ContainsFunc(image, unicode.IsSpace) {
		f.cfg.Errorf(field.NewPath("spec", "onion", setting), "%q is not an image; remove the white space", image)
	}
}
