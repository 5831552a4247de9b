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
	if isFromKustomize(list) {
		source.TraceBack(append(slices.Clone(list.Items), list.Config))
		if original := list.Config.Original(); original != nil {
			list.Config.File = original.File // its paths are relative to this
		}
	}
	if isGeneratorInput(list) {
		findings.On(list.Config).Errorf(nil, "kustomize gives a generator no resources to expand; list this file under transformers:, not generators:")
	}
	cfg := config.Load(config.FromFunctionConfig(list.Config, findings), config.Flags{}, findings)
	r := newRun(cfg, findings)
	r.inPlace = true
	if len(names) > 0 {
		r.functions = slices.DeleteFunc(r.functions, func(f krm.Function) bool { return !slices.Contains(names, f.Name) })
	}
	result := r.expand(ctx, list.Items)
	if result.Failed {
		result.Objects = list.Items
	}
	return result
}

// isFromKustomize goes by the annotation that declares the function there. kpt
// declares it in the Kptfile, and says which file each item is in.
func isFromKustomize(list *resourcelist.List) bool {
	return list.Config != nil && list.Config.Annotations[krm.FunctionAnnotation] != "" &&
		!slices.ContainsFunc(list.Items, func(o *krm.Object) bool { return o.Path() != "" })
}

// isGeneratorInput recognises a list whose only item is the function's config.
func isGeneratorInput(list *resourcelist.List) bool {
	return isFromKustomize(list) && len(list.Items) == 1 && list.Items[0].ID == list.Config.ID
}
