// Package onion expands an OnionService into a tor daemon that either serves
// under the pinned address, to the listed clients, or does not start. If the
// settings say so, it expands OnionBalancedServices and Tors too.
package onion

import (
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
)

var (
	parentKind = schema.GroupKind{Group: v1alpha2.GroupVersion.Group, Kind: "OnionService"}
	specPath   = field.NewPath("spec")
)

// New returns the function.
func New(cfg *config.Config) krm.Function {
	return krm.Function{Name: "onion", Kinds: enabledKinds(cfg)}
}

func expand(cfg *config.Config, run *krm.Run, parents []*krm.Object) []krm.Family {
	in := newInput(run, cfg)
	services := parallel.Map(parents, func(parent *krm.Object) *service {
		return readService(parent, in, run.Findings.On(parent))
	})
	services = slices.DeleteFunc(services, func(s *service) bool { return s == nil })
	warnOfSharedAddresses(services)
	warnOfServicesAtFronts(services)
	if slices.ContainsFunc(services, func(s *service) bool { return len(s.immutable.secrets) > 0 }) {
		run.Edits = append(run.Edits, func(output []*krm.Object) { addClientHashes(services, in, output) })
	}
	return parallel.Map(services, func(s *service) krm.Family {
		family := krm.Family{Parent: s.parent, Children: s.children(cfg), LocalConfig: !cfg.WriterEnabled()}
		if run.Mode == krm.Describe {
			family.Facts = s.facts(in)
		}
		return family
	})
}

func checkSettings(cfg *config.Config, findings *krm.Findings) {
	for name, image := range map[string]string{"image": cfg.Onion.Image, "balancerImage": cfg.Onion.BalancerImage} {
		if path := specPath.Child("onion", name); strings.ContainsFunc(image, unicode.IsSpace) {
			findings.On(cfg.Source(path)).Errorf(path, "%q is not an image; remove the white space", image)
		}
	}
}
