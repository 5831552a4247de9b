package kustomize

import (
	"maps"
	"slices"

	"github.com/precast-krm/precast/internal/yamltree"
)

// isBuiltin reports whether a document configures one of kustomize's own plugins.
func isBuiltin(tree *yamltree.Node) bool { return yamltree.Text(tree, "apiVersion") == "builtin" }

// nameKeepingFields are those of a kustomization that change no object's name.
var nameKeepingFields = []string{
	"apiVersion", "kind", "metadata", "resources", "bases", "namespace", "labels", "commonLabels", "commonAnnotations",
	"images", "replicas", "sortOptions", "buildMetadata",
}

func mayRename(kustomization *yamltree.Node) bool {
	keys := slices.Collect(maps.Keys(yamltree.TextMap(kustomization)))
	return slices.ContainsFunc(keys, func(key string) bool { return !slices.Contains(nameKeepingFields, key) })
}

// patchesOf returns the entries of a kustomization, other than resources, that
// may name a file of several documents.
func patchesOf(kustomization *yamltree.Node) []string {
	names := listed(kustomization, "patchesStrategicMerge", "transformers", "generators")
	var patches []struct {
		Path string `json:"path"`
	}
	yamltree.Decode(yamltree.Get(kustomization, "patches"), &patches)
	for _, patch := range patches {
		names = append(names, patch.Path)
	}
	return names
}

// listed returns the strings in some of a kustomization's lists.
func listed(kustomization *yamltree.Node, keys ...string) (all []string) {
	for _, key := range keys {
		var names []string
		yamltree.Decode(yamltree.Get(kustomization, key), &names)
		all = append(all, names...)
	}
	return all
}

func withListed(kustomization *yamltree.Node, key, name string) *yamltree.Node {
	items := []*yamltree.Node{yamltree.NewString(name)}
	if list := yamltree.Get(kustomization, key); yamltree.IsList(list) {
		items = slices.Concat(list.Content, items)
	} else if !yamltree.IsNull(list) {
		return kustomization // kustomize will say what is wrong with it
	}
	return yamltree.With(kustomization, yamltree.NewList(items...), key)
}
