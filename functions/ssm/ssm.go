// Package ssm turns Secrets that name Parameter Store's parameters into
// SealedSecrets.
package ssm

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/secret/seal"
)

var secretKind = schema.GroupKind{Kind: "Secret"}

// New returns the function.
func New(cfg *config.Config) krm.Function {
	return krm.Function{Name: "ssm", Kinds: krm.Kinds{{
		GroupKind: secretKind,
		// The ciphertext, and the scope that it opens in.
		Protected: [][]string{
			{"metadata", "annotations", seal.NamespaceWide.Annotation()},
			{"metadata", "annotations", seal.ClusterWide.Annotation()},
			{"spec", "encryptedData"},
		},
		Expand: func(ctx context.Context, shared *krm.Run, parents []*krm.Object) []krm.Family {
			r := run{Run: shared, cfg: cfg, settings: readSettings(cfg, shared.Findings)}
			return r.expand(ctx, parents)
		},
	}}}
}

// run is one pass over the input.
type run struct {
	*krm.Run

	cfg      *config.Config
	settings settings
}

func (r *run) expand(ctx context.Context, parents []*krm.Object) []krm.Family {
	all := slices.DeleteFunc(parallel.Map(parents, r.readSource), func(s *source) bool { return s == nil })
	r.checkStrayReferences()
	r.checkRenamed(all)
	if len(all) == 0 {
		return nil
	}
	sound := slices.DeleteFunc(slices.Clone(all), (*source).failed)
	switch {
	case r.Mode == krm.Describe:
		showReferences(sound, r.Mask)
	case r.cfg.SSM.Offline:
		r.keepSealed(sound)
	default:
		r.fetchAndSeal(ctx, sound)
	}
	return families(sound)
}

func families(sources []*source) []krm.Family {
	var families []krm.Family
	for _, s := range sources {
		if !s.failed() {
			families = append(families, krm.Family{Parent: s.object, Children: []krm.Child{s.sealed}, LocalConfig: true})
		}
	}
	return families
}
