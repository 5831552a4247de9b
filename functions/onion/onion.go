// Package onion expands tor-controller's three kinds. Each has a folder of its own.
package onion

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/balanced"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/functions/onion/service"
	"github.com/precast-krm/precast/functions/onion/tor"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
)

// New returns the function, for one run.
func New(cfg *config.Config) krm.Function {
	claims := service.NewClaims()
	annotations := []string{api.OnionAddressAnnotation, api.PrivateAnnotation, api.OverlapAnnotation}
	children := []string{"ConfigMap", "Deployment", "Role", "RoleBinding", "Service", "ServiceAccount", "ServiceMonitor"}
	return krm.Function{Name: "onion", Kinds: krm.Kinds{
		{
			GroupKind:  groupKind(v1alpha2.TorKind),
			Children:   children,
			References: tor.References(),
			Expand:     expandEach(cfg, tor.Read, func(*tor.Tor) {}),
		},
		{
			GroupKind:   groupKind(v1alpha2.BalancedKind),
			Children:    append(slices.Clip(children), v1alpha2.Kind),
			Annotations: append(slices.Clip(annotations), api.BackendAddressesAnnotation),
			References:  balanced.References(),
			Expand:      expandEach(cfg, balanced.Read, func(b *balanced.Service) { claims.Add(b.Front) }),
		},
		{
			// This comes last, since a balanced service's backends are expanded with the others.
			GroupKind:   groupKind(v1alpha2.Kind),
			Children:    children,
			Annotations: annotations,
			References:  service.References(),
			Expand:      expandEach(cfg, service.Read, func(s *service.Service) { claims.Add(s.Identity) }),
		},
	}}
}

func groupKind(name string) schema.GroupKind {
	return schema.GroupKind{Group: v1alpha2.GroupVersion.Group, Kind: name}
}

// parent is a resource of any of the kinds, checked, with what it names looked up.
type parent interface {
	comparable
	Family() krm.Family
	Facts(children []krm.Child) []krm.Fact
}

// expandEach returns a kind's Expand. read returns nil for a parent that has no family
// because of its errors. inOrder then sees the others one by one, to compare them.
func expandEach[P parent](
	cfg *config.Config, read func(torpod.Reader) P, inOrder func(P),
) func(context.Context, *krm.Run, []*krm.Object) []krm.Family {
	return func(_ context.Context, run *krm.Run, objects []*krm.Object) []krm.Family {
		checkImages(cfg)
		reader := torpod.NewReader(run, cfg)
		parents := parallel.Map(objects, func(o *krm.Object) P { return read(reader.For(o)) })
		var failed P
		parents = slices.DeleteFunc(parents, func(p P) bool { return p == failed })
		for _, p := range parents {
			inOrder(p)
		}
		return parallel.Map(parents, func(p P) krm.Family {
			family := p.Family()
			family.LocalConfig, family.Facts = !cfg.WriterEnabled(), p.Facts
			return family
		})
	}
}

func checkImages(cfg *config.Config) {
	for name, image := range map[string]string{"image": cfg.Onion.Image, "balancerImage": cfg.Onion.BalancerImage} {
		path := field.NewPath("spec", "onion", name)
		if strings.ContainsFunc(image, unicode.IsSpace) {
			cfg.Errorf(path, "%q is not an image; remove the white space", image)
		}
	}
}
