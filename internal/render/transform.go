package render

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/host/kpt"
	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/source"
)

// Transform runs the named functions, or all, as a KRM function. If that fails,
// the result's objects are the list's own items.
func Transform(ctx context.Context, list *source.ResourceList, names []string) Result {
	findings := new(krm.Findings)
	var keeps keeper
	fromKustomize := kustomize.Sent(list.Items, list.Config)
	if fromKustomize {
		keeps = kustomize.NewTransformer(list.Items, list.Config, findings)
	} else {
		keeps = kpt.NewPackage(list.Items, list.Config, findings)
	}
	cfg := config.Load(config.FromFunctionConfig(list.Config, findings), config.Flags{}, hostSettings(), findings)
	m := newMerger(cfg, findings)
	m.Host, m.InPlace, m.Expanding = keeps, true, kindsOf(cfg, names...)
	result := expand(ctx, m, cfg, list.Items)
	switch {
	case result.Failed:
		result.Objects = list.Items
	case !fromKustomize:
		// kpt is about to lay the files out anew, which moves their lines.
		for i := range result.Findings {
			result.Findings[i].Line = 0
		}
	case list.Config != nil && list.Config.Annotations[markerAnnotation] != "":
		result.Objects = append(result.Objects, marker(list.Config.Annotations[markerAnnotation]))
	}
	return result
}

// markerAnnotation, on a function config, names a Marker to add to the output. kustomize skips an exec
// function in silence without --enable-exec, but it fails if the patch that deletes the Marker finds none.
const markerAnnotation = "precast.dev/marker"

func marker(name string) *krm.Object {
	return krm.FromChild(&metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: settings.GroupVersion.String(), Kind: "Marker"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{host.LocalConfigAnnotation: "true"}},
	})
}
