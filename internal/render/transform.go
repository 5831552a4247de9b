package render

import (
	"context"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host/kpt"
	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/source"
)

// Transform runs the named functions, or all, as a KRM function. If that fails,
// the result's objects are the list's own items.
func Transform(ctx context.Context, list *source.ResourceList, names []string) Result {
	findings := new(krm.Findings)
	var host keeper
	fromKustomize := kustomize.Sent(list.Items, list.Config)
	if fromKustomize {
		host = kustomize.NewTransformer(list.Items, list.Config, findings)
	} else {
		host = kpt.NewPackage(list.Items, list.Config, findings)
	}
	cfg := config.Load(config.FromFunctionConfig(list.Config, findings), config.Flags{}, hostSettings(), findings)
	m := newMerger(cfg, findings)
	m.Host, m.InPlace, m.Expanding = host, true, kindsOf(cfg, names...)
	result := expand(ctx, m, cfg, list.Items)
	if result.Failed {
		result.Objects = list.Items
	} else if !fromKustomize {
		// kpt is about to lay the files out anew, which moves their lines.
		for i := range result.Findings {
			result.Findings[i].Line = 0
		}
	}
	return result
}
