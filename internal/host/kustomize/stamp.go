package kustomize

import (
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// A stamp is a top-level key that says which written object a resource is. Unlike
// an annotation, no patch to the metadata removes it and no replacement copies it.
// Its number is in the key, so that a merge gives two stamps, not a wrong one.
const stampPrefix = "precast.dev/source-"

// stamp returns the objects of a document, each with a stamp if it can take one.
func (f *buildFS) stamp(tree *yamltree.Node, file string) (stamped []*yamltree.Node) {
	if items, isList := krm.ListItems(tree); isList {
		for _, item := range items {
			stamped = append(stamped, f.stamp(item, file)...)
		}
		return stamped
	}
	if yamltree.Text(tree, "kind") == "" || isBuiltin(tree) {
		return []*yamltree.Node{tree}
	}
	written := krm.FromTree(tree, file)
	f.stamped = append(f.stamped, written)
	if needsHash(written) {
		f.referrers = f.kinds
		// kustomize hashes the whole of any other kind, so a stamp would change its name.
		if written.ID.Kind != "ConfigMap" && written.ID.Kind != "Secret" {
			return []*yamltree.Node{tree}
		}
	}
	return []*yamltree.Node{yamltree.With(tree, yamltree.NewString(""), stampPrefix+strconv.Itoa(len(f.stamped)-1))}
}

// unstamp takes a resource's stamps off. If it had just one, it returns that object.
func (f *buildFS) unstamp(res *resource.Resource) *krm.Object {
	var sources []*krm.Object
	for key := range yamltree.TextMap(res.YNode()) {
		number, isStamp := strings.CutPrefix(key, stampPrefix)
		if i, err := strconv.ParseUint(number, 10, 31); isStamp && err == nil && int(i) < len(f.stamped) {
			sources = append(sources, f.stamped[i])
			res.SetYNode(yamltree.With(res.YNode(), nil, key))
		}
	}
	if len(sources) != 1 {
		return nil
	}
	return sources[0]
}
