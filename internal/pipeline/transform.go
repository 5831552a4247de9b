package pipeline

import (
	"context"
	"slices"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/resourcelist"
	"github.com/precast-krm/precast/internal/source"
)

// Transform runs the named functions, or all, as a KRM function. If that fails,
// the result's objects are the list's own items.
func Transform(ctx context.Context, list *resourcelist.List, names []string) Result {
	findings := new(krm.Findings)
	fromKustomize := list.IsForTransformer() || list.IsForGenerator()
	checkForHost := reportLostHashes
	if fromKustomize {
		traceToKustomization(list)
	} else {
		checkForHost = traceToPackage(list).ReportHiddenChildren
	}
	if list.IsForGenerator() {
		findings.On(list.Config).Errorf(nil, "kustomize gives a generator no resources to expand; list this file under transformers:, not generators:")
	}
	cfg := config.Load(config.FromFunctionConfig(list.Config, findings), config.Flags{}, findings)
	r := newRun(cfg, findings)
	r.inPlace, r.checkForHost = true, checkForHost
	if len(names) > 0 {
		r.functions = slices.DeleteFunc(r.functions, func(f krm.Function) bool { return !slices.Contains(names, f.Name) })
	}
	result := r.expand(ctx, list.Items)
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

func traceToKustomization(list *resourcelist.List) {
	source.TraceToKustomization(list.Items)
	if list.Config == nil {
		return
	}
	source.TraceToKustomization([]*krm.Object{list.Config})
	if original := list.Config.Original(); original != nil {
		list.Config.File = original.File // its paths are relative to this
	}
}

func traceToPackage(list *resourcelist.List) *source.Package {
	pkg := source.NewPackage(list.Items, list.Config)
	for _, o := range list.Items {
		pkg.Trace(o)
	}
	if list.Config != nil {
		pkg.Trace(list.Config)
		list.Config.File = pkg.SettingsFile(list.Config)
	}
	return pkg
}
