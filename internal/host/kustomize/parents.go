package kustomize

import (
	"encoding/json"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// This file holds what a build must be taught about parents.

// nameReferences returns the kinds' references as a kustomize configuration.
func nameReferences(kinds krm.Kinds) ([]byte, error) {
	type backReferences struct {
		resid.Gvk
		FieldSpecs []types.FieldSpec `json:"fieldSpecs"`
	}
	var configuration struct {
		NameReference []backReferences `json:"nameReference"`
	}
	for _, kind := range kinds {
		for _, reference := range kind.References {
			configuration.NameReference = append(configuration.NameReference, backReferences{
				Gvk:        resid.Gvk{Group: reference.Group, Version: versionOf(reference), Kind: reference.Kind},
				FieldSpecs: []types.FieldSpec{{Gvk: resid.Gvk{Group: kind.Group, Kind: kind.Kind}, Path: reference.Path}},
			})
		}
	}
	return json.Marshal(configuration)
}

// versionOf narrows a kind of the core group, as kustomize takes no group for any group.
func versionOf(reference krm.Reference) string {
	if reference.Group == "" {
		return "v1"
	}
	return ""
}

// hiddenLocalConfig stands in for a parent's local-config mark at the end of a
// build, where kustomize would drop the parent before it is expanded.
const hiddenLocalConfig = "precast.dev/hidden-local-config"

// localParentKeeper returns a transformer that hides those marks.
func localParentKeeper(kinds krm.Kinds) string {
	var names []string
	for _, kind := range kinds {
		names = append(names, kind.Kind)
	}
	pointer := func(annotation string) string {
		return "/metadata/annotations/" + strings.ReplaceAll(annotation, "/", "~1")
	}
	return fmt.Sprintf(`apiVersion: builtin
kind: PatchTransformer
metadata: {name: precast-local-parents}
target: {kind: %q, annotationSelector: %q}
patch: '[{"op": "move", "from": %q, "path": %q}]'
`, strings.Join(names, "|"), host.LocalConfigAnnotation,
		pointer(host.LocalConfigAnnotation), pointer(hiddenLocalConfig))
}

func restoreLocalConfig(res *resource.Resource) {
	if mark := yamltree.Get(res.YNode(), "metadata", "annotations", hiddenLocalConfig); mark != nil {
		marked := yamltree.With(res.YNode(), mark, "metadata", "annotations", host.LocalConfigAnnotation)
		res.SetYNode(yamltree.With(marked, nil, "metadata", "annotations", hiddenLocalConfig))
	}
}
