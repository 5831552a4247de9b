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
)

var secretKind = schema.GroupKind{Kind: "Secret"}

// New returns the function.
func New(cfg *config.Config) krm.Function {
	return krm.Function{
		Name:   "ssm",
		Parent: secretKind,
		Expand: func(ctx context.Context, index *krm.Index, findings *krm.Findings) []krm.Family {
			r := run{cfg: cfg, settings: readSettings(cfg, findings), index: index, findings: findings}
			return r.expand(ctx)
		},
	}
}

// run is one pass over the input.
type run struct {
	cfg      *config.Config
	settings settings
	index    *krm.Index
	findings *krm.Findings
}

func (r *run) expand(ctx context.Context) []krm.Family {
	all := slices.DeleteFunc(parallel.Map(r.index.OfKind(secretKind), r.readSource), func(s *source) bool { return s == nil })
	r.checkStrayReferences()
	r.checkRenamed(all)
	if len(all) == 0 {
		return nil
	}
	sound := slices.DeleteFunc(slices.Clone(all), (*source).failed)
	switch {
	case r.cfg.Mask != nil:
		showReferences(sound, r.cfg.Mask)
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
