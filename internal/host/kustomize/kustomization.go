package kustomize

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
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
// may name a file of several documents, or hold such a file's text.
func patchesOf(kustomization *yamltree.Node) []string {
	entries := listed(kustomization, "patchesStrategicMerge", "transformers", "generators")
	if patches := yamltree.Get(kustomization, spelling(kustomization, "patches")); yamltree.IsList(patches) {
		for _, patch := range patches.Content {
			path, text := yamltree.Text(patch, spelling(patch, "path")), yamltree.Text(patch, spelling(patch, "patch"))
			entries = append(entries, cmp.Or(path, text))
		}
	}
	return entries
}

// inlinePatches returns the patches whose text is in the kustomization itself.
func inlinePatches(kustomization *yamltree.Node, file string) (patches []*krm.Object) {
	for _, entry := range patchesOf(kustomization) {
		for _, patch := range patchesIn([]byte(entry), file) {
			patch.Written = nil // its lines are not the file's
			patches = append(patches, patch)
		}
	}
	return patches
}

// patchesIn leaves it to the build to report what is wrong in the text.
func patchesIn(text []byte, file string) (patches []*krm.Object) {
	documents, _ := new(yamltree.Parser).Parse(text)
	for _, document := range documents {
		if yamltree.IsMapping(document.Tree) {
			patches = append(patches, krm.FromTree(document.Tree, file))
		}
	}
	return patches
}

// spelling returns a key as a mapping writes it, since kustomize takes it in any letter case.
func spelling(mapping *yamltree.Node, key string) string {
	for written := range yamltree.Pairs(mapping) {
		if strings.EqualFold(written.Value, key) {
			return written.Value
		}
	}
	return key
}

// listed returns the strings in some of a kustomization's lists.
func listed(kustomization *yamltree.Node, keys ...string) (all []string) {
	for _, key := range keys {
		var names []string
		yamltree.Decode(yamltree.Get(kustomization, spelling(kustomization, key)), &names)
		all = append(all, names...)
	}
	return all
}

func withListed(kustomization *yamltree.Node, key, name string) *yamltree.Node {
	key = spelling(kustomization, key)
	items := []*yamltree.Node{yamltree.NewString(name)}
	if list := yamltree.Get(kustomization, key); yamltree.IsList(list) {
		items = slices.Concat(list.Content, items)
	} else if !yamltree.IsNull(list) {
		return kustomization // kustomize will say what is wrong with it
	}
	return yamltree.With(kustomization, yamltree.NewList(items...), key)
}
