package kustomize

import (
	"slices"

	"github.com/precast-krm/precast/internal/yamltree"
)

// isBuiltin reports whether a document configures one of kustomize's own plugins.
func isBuiltin(tree *yamltree.Node) bool { return yamltree.Text(tree, "apiVersion") == "builtin" }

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
